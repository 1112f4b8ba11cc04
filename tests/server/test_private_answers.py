"""An early or a late answer to a private stage's question stays in that stage."""

import asyncio
from uuid import uuid4

import pytest

from segue.call.runner import jobs
from tests.call.sim import desk
from tests.providers.fake_service import calls, says


@pytest.mark.parametrize("in_memory", [True, False])
async def test_a_window_does_not_close_in_a_private_stage(serve, fake, monkeypatch, in_memory):
    if not in_memory:
        monkeypatch.setattr("segue.server.chats.live_chat.PRIVATE_IDLE_S", 0)
    agent = desk(channel="text")
    del agent["voice"], agent["stages"]["billing"]["voice"]
    agent["stages"]["billing"]["private"] = True
    server = await serve(agent, chat_idle_s=0.05, predict=False)
    id = (await server.api("POST", "/v1/chats", {"agent_id": "desk"}))["id"]

    async def say(text):
        message = {"message": text, "client_message_id": str(uuid4())}
        await server.api("POST", f"/v1/chats/{id}/messages", message)

    fake.chat += [calls("handoff_to_billing"), says("Your card number?")]
    await say("To pay.")
    window = server.hosted.runtime.chats.live.get(id)
    await (asyncio.sleep(0.3) if in_memory or not window else window.task)
    await say("It is 4111 1111.")
    prompt = repr(fake.requests[-1].body["messages"])
    assert "BILLING" in prompt and ("Your card number?" in prompt) is in_memory
    assert "4111 1111" not in repr(await server.api("GET", f"/v1/calls/{id}"))


async def test_words_are_private_while_another_agents_models_load(serve, fake, monkeypatch):
    loading, loaded, prepare = asyncio.Event(), asyncio.Event(), jobs.prepare_stage

    async def slowly(providers, tools, version, *args, **options):
        if version.agent.name == "pay":
            loading.set()
            await loaded.wait()
        return await prepare(providers, tools, version, *args, **options)

    monkeypatch.setattr(jobs, "prepare_stage", slowly)
    step = {"to": "agent:pay", "announce": "Your card, please.", "cancel_on_interruption": False}
    front = {"name": "desk", "hooks": {"on_user_turn_completed": [{"handoff": step}]}}
    pay = {"name": "pay", "stages": {"card": {"private": True}}}
    server = await serve(front, pay, predict=False)
    call = await server.call(text=True)
    await call.write("To pay.")
    await call.answer()
    await loading.wait()
    content = [{"type": "input_text", "text": "It is 4111 1111."}]
    item = {"type": "message", "role": "user", "content": content}
    await call.send("conversation.item.create", item=item)
    await call.until("conversation.item.done")
    loaded.set()
    await call.answer()
    assert "4111 1111" in repr(fake.requests[-1].body["messages"])
    detail = await server.api("GET", f"/v1/calls/{await server.hang_up(call)}")
    assert "To pay." in repr(detail) and "4111 1111" not in repr(detail)
