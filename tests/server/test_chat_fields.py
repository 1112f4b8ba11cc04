"""A chat collects fields, also when its window closes between messages."""

from uuid import uuid4

import pytest

STAGE = {
    "collect": {
        "guests": {"type": "number", "ask": "How many?"},
        "time": {"type": "time", "ask": "What time?"},
    },
    "confirm": "{{collected.guests}} at {{collected.time}}?",
    "hooks": {"on_collected": [{"say": "Booked."}]},
}


@pytest.mark.parametrize("idle_s", [0.05, 600])
async def test_a_chat_books_with_no_model(serve, fake, idle_s):
    agent = {"name": "desk", "channel": "text", "stages": {"table": STAGE}}
    server = await serve(agent, chat_idle_s=idle_s)
    id = (await server.api("POST", "/v1/chats", {"agent_id": "desk"}))["id"]
    answers = []
    for line in ("Hello", "Four of us", "7 pm", "No, 8 pm", "Yes"):
        message = {"message": line, "client_message_id": str(uuid4())}
        turn = await server.api("POST", f"/v1/chats/{id}/messages", message)
        answers.append([item["text"] for item in turn["items"] if item["direction"] == "outbound"])
        if idle_s < 1 and (window := server.hosted.runtime.chats.live.get(id)):
            await window.task
    assert answers == [["How many?"], ["What time?"], ["4 at 7 PM?"], ["4 at 8 PM?"], ["Booked."]]
    assert fake.requests == []
