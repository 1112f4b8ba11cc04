import asyncio
from uuid import uuid4

import pytest
from talqing import TalqingAPIError
from talqing.gen import types

from segue.server.api.chats import routes
from segue.server.chats import status
from tests.providers.fake_service import DONE, STALL, Answer, calls_each, delta, fails
from tests.vendors.conftest import edge, operation
from tests.vendors.helpers import pair


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110 - it has no event
            await asyncio.sleep(0.01)


async def plain_chat(talker, **config):
    return await talker.api.chats.create(agent_id=await talker.publish("Desk", **config))


def held(gate):
    return Answer([delta(content="Let me "), gate, delta(content="see."), delta("stop"), DONE])


def marks(key):
    """A hook that adds a mark to `userdata.KEY` each time that it runs."""
    step = operation("set_variable", store="userdata", key=key, value=f"{{{{userdata.{key}}}}}x")
    return {"tool": {"name": key, "operations": [step]}}


async def status_of(awaitable):
    with pytest.raises(TalqingAPIError) as refused:
        await awaitable
    return refused.value.status_code


async def test_replies_have_every_key_of_the_clients_types(talker):
    chat = await plain_chat(talker)
    turn = await talker.send(chat, "hello")
    conversation = await talker.api.conversations.get(chat["conversation_id"])
    for reply, shape in (
        (chat, types.ChatResponse),
        (turn, types.ChatTurnResponse),
        (turn["items"][0], types.ConversationItemResponse),
        (conversation, types.ConversationResponse),
    ):
        assert set(shape.__annotations__) <= set(reply)
    assert turn["items"][0]["trigger_item_id"] == turn["input"]["id"]
    assert conversation["last_message_text"] == "Desk here."


async def test_after_the_idle_window_the_opening_agent_answers_again(worker, model):
    talker = await worker(chat_idle_s=0.3)
    desk, _ = await pair(talker, on_exit=marks("left"))
    await talker.republish(desk, on_enter=marks("came"))
    chat = await talker.api.chats.create(agent_id=desk)
    assert await talker.say(chat, "use billing") == ["Billing here."]
    await until(lambda: not talker.server.hosted.runtime.chats.live)
    assert (await talker.api.chats.get(chat["id"]))["status"] == "open"
    await talker.republish(desk, prompt="New desk")
    assert await talker.say(chat, "again") == ["New desk here."]
    assert [text for _, text in model.seen] == ["New desk", "use billing", "Billing here.", "again"]
    assert (await talker.api.chats.get(chat["id"]))["userdata"] == {"came": "xx", "left": "x"}


async def test_any_worker_goes_on_where_the_last_left_off(two_workers, model):
    first, second = two_workers
    desk, _ = await pair(first, on_enter=marks("came"), on_exit=marks("left"))
    chat = await first.api.chats.create(agent_id=desk)
    await second.say(chat, "use billing")
    for talker in (first, second, second, first):
        assert await talker.say(chat, "more") == ["Billing here."]
    assert len(model.seen) == 10
    ended = await second.api.chats.end(chat["id"])
    assert (ended["status"], ended["userdata"]) == ("ended", {"came": "x", "left": "x"})
    assert await status_of(first.send(chat, "more")) == 409


async def test_a_repeated_message_is_answered_once(two_workers, fake):
    talkers, id = two_workers, str(uuid4())
    chat = await plain_chat(talkers[0])
    turns = await asyncio.gather(*(talker.send(chat, "hello", id) for talker in talkers * 2))
    await talkers[0].say(chat, "more")
    turns.append(await talkers[1].send(chat, "hello", id))
    assert all(turn == turns[0] for turn in turns)
    assert (turns[0]["status"], len(fake.requests)) == ("done", 2)


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_a_newer_message_supersedes(worker, fake, model, elsewhere):
    first = await worker()
    second = await worker() if elsewhere else first
    chat = await plain_chat(first)
    fake.chat.append(Answer([delta(content="Well"), STALL]))
    older = asyncio.create_task(first.send(chat, "one"))
    await until(lambda: fake.requests)
    newer = await second.send(chat, "two")
    assert (newer["status"], [item["text"] for item in newer["items"]]) == ("done", ["Desk here."])
    assert [text for role, text in model.seen if role == "user"] == ["one", "two"]
    older = await older
    assert (older["status"], older["superseded_by_item_id"]) == ("canceled", newer["input"]["id"])


async def test_a_burst_across_workers_loses_no_message(two_workers):
    talkers = two_workers
    chat = await plain_chat(talkers[0])
    turns = await asyncio.gather(*(talkers[n % 2].send(chat, f"m{n}") for n in range(8)))
    assert {turn["status"] for turn in turns} <= {"done", "canceled"}
    items = (await talkers[0].api.chats.items.list(chat["id"]))["items"]
    assert sorted(i["text"] for i in items if i["role"] == "user") == [f"m{n}" for n in range(8)]
    assert items[-1]["text"] == "Desk here."


async def test_a_slow_turn_is_running_and_can_be_asked_for_again(talker, fake, monkeypatch):
    chat, gate, id = await plain_chat(talker), asyncio.Event(), str(uuid4())
    fake.chat.append(held(gate))
    with monkeypatch.context() as patch:
        patch.setattr(routes, "WAIT_S", 0)
        assert (await talker.send(chat, "hello", id))["status"] == "running"
    gate.set()
    turn = await talker.send(chat, "hello", id)
    assert (turn["status"], turn["items"][0]["text"]) == ("done", "Let me see.")


async def test_a_turn_whose_worker_stops_is_an_error(worker, fake, monkeypatch):
    first, second = await worker(), await worker()
    chat, id = await plain_chat(first), str(uuid4())
    fake.chat.append(Answer([STALL]))
    waiting = asyncio.create_task(first.send(chat, "hello", id))
    await until(lambda: fake.requests)
    await first.server.hosted.runtime.chats.aclose()
    assert (
        (await waiting)["error"]
        == (await second.send(chat, "hello", id))["error"]
        == status.CUT_OFF
    )
    assert await second.say(chat, "again") == ["Desk here."]


async def test_a_failed_model_gives_an_error_and_an_apology(talker, fake):
    chat = await plain_chat(talker)
    fake.chat.append(fails(400))
    turn = await talker.send(chat, "hello")
    assert (turn["status"], turn["items"][0]["text"][:5]) == ("error", "Sorry")
    assert await talker.say(chat, "again") == ["Desk here."]


@pytest.mark.parametrize("moves", [False, True])
async def test_after_end_call_a_talqing_chat_starts_again_from_the_opening_agent(worker, moves):
    first = await worker()
    second = await worker() if moves else first
    bye = {"name": "bye", "operations": [operation("say", text="Bye."), operation("end_call")]}
    billing = await first.publish("Billing", tools=[{"tool": bye}], on_exit=marks("left"))
    chat = await plain_chat(first, handoffs=[edge("Billing", billing)], on_enter=marks("entered"))
    for _ in range(2):
        assert await second.say(chat, "use handoff_to_billing") == ["Billing here."]
        turn = await first.send(chat, "use bye")
        assert (turn["status"], turn["chat_status"]) == ("done", "open")
        assert "Bye." in [item["text"] for item in turn["items"]]
    assert await second.say(chat, "wait") == ["Desk here."]
    ended = await first.api.chats.end(chat["id"])
    assert ended["userdata"] == {"entered": "xxx", "left": "xx"}
    assert await status_of(first.send(chat, "wait")) == 409


async def test_end_call_ends_the_chat_of_a_native_agent(talker):
    bye = {"description": "Leave.", "steps": [{"say": "Bye."}, "end_call"]}
    agent = {"name": "Desk", "channel": "text", "instructions": "Desk", "tools": {"bye": bye}}
    chat = await talker.api.chats.create(agent=agent)
    turn = await talker.send(chat, "use bye")
    assert (turn["status"], turn["chat_status"]) == ("done", "ended")
    assert "Bye." in [item["text"] for item in turn["items"]]
    assert await status_of(talker.send(chat, "wait")) == 409
    await talker.api.chats.delete(chat["id"])
    assert await status_of(talker.api.chats.get(chat["id"])) == 404


async def test_an_on_enter_hook_that_hands_off_or_ends(talker):
    billing = await talker.publish("Billing")
    hook = {"name": "go", "operations": [operation("handoff", target_agent_id=billing)]}
    chat = await plain_chat(talker, on_enter={"tool": hook})
    assert await talker.say(chat, "hello") == ["Billing here."]
    shut = await talker.publish(
        "Shut", on_enter={"tool": {"name": "go", "operations": [operation("end_call")]}}
    )
    assert (
        await status_of(talker.send(await talker.api.chats.create(agent_id=shut), "hello")) == 409
    )


async def test_lists_and_a_contacts_one_open_chat(talker, monkeypatch):
    desk, chats = await talker.publish("Desk"), talker.api.chats
    made = [await chats.create(agent_id=desk, contact_key=key) for key in "aab"]
    ids = lambda page: [each["id"] for each in page["items"]]  # noqa: E731
    assert ids(await chats.list(status="ended")) == [made[0]["id"]]
    assert ids(await chats.list(status="open", limit=1, offset=1)) == [made[1]["id"]]
    for ref, count in ((desk, 3), ("Desk", 3), ("nobody", 0)):
        assert len(ids(await chats.list(agent_id=ref))) == count
        assert len(ids(await talker.api.conversations.list(agent_id=ref))) == count
    for text in ("one", "two"):
        await talker.say(made[2], text)
    page = await chats.items.list(made[2]["id"], limit=2, order="desc")
    assert ([item["text"] for item in page["items"]], page["has_more"]) == (
        ["two", "Desk here."],
        True,
    )
    assert await status_of(chats.items.list(made[2]["id"], limit=501)) == 422
    assert await status_of(chats.delete(made[2]["id"])) == 409
    monkeypatch.setattr(status, "EXPIRY_S", 0)
    assert (await chats.get(made[2]["id"]))["close_reason"] == "expired"


async def test_what_is_refused(talker):
    chats = talker.api.chats
    voice = await talker.publish("Voice", channel="voice")
    needy = await talker.publish("Needy", vars=[{"name": "plan", "required": True}])
    for request in (
        {"agent_id": voice},
        {"agent_id": needy},
        {"agent_id": needy, "secrets": {"a": "b"}},
    ):
        assert await status_of(chats.create(**request)) == 400
    chat = await chats.create(agent_id=needy, vars={"plan": "gold"})
    assert await status_of(talker.send(chat, "hello", "not-a-uuid")) == 422
    assert await status_of(talker.send(chat, " ")) == 422


async def test_an_opening_agent_that_is_no_longer_a_text_agent(talker):
    chat = await plain_chat(talker)
    await talker.republish(chat["agent"]["agent_id"], channel="voice")
    assert await status_of(talker.send(chat, "hello")) == 409


async def test_a_call_key_reaches_only_its_own_chats(talker):
    chat, http = await plain_chat(talker), talker.server.http
    keys = {}
    for scope in ("call", "read"):
        _, keys[scope] = await talker.server.hosted.runtime.store.keys.create(scope, scope)
    path, message = f"/v1/chats/{chat['id']}", {"client_message_id": str(uuid4()), "message": "hi"}
    assert (await http("GET", path, keys["call"])).status_code == 404
    assert (await http("GET", path, keys["read"])).status_code == 200
    assert (await http("POST", f"{path}/messages", keys["read"], json=message)).status_code == 403
    own = (await http("POST", "/v1/chats", keys["call"], json={"agent_id": "Desk"})).json()
    listed = (await http("GET", "/v1/chats", keys["call"])).json()["items"]
    assert [each["id"] for each in listed] == [own["id"]]


NATIVE = {
    "name": "shop",
    "channel": "text",
    "greeting": "Welcome.",
    "tools": {"locate": {}},
    "stages": {
        "front": {
            "instructions": "Front",
            "tools": ["locate"],
            "routes": [{"to": "pay", "when": "Paying"}],
        },
        "pay": {"instructions": "Vault", "private": True},
    },
}


async def test_a_greeting_and_a_client_tool_do_not_hold_a_chat_up(worker, model):
    talker = await worker(NATIVE)
    chat = await talker.api.chats.create(agent_id="shop")
    assert await talker.say(chat, "use locate") == ["Welcome.", "Front here."]
    assert "this call has none" in model.seen[-1][1]


@pytest.mark.parametrize("silent", [False, True])
async def test_a_client_tool_beside_a_server_tool(worker, fake, silent):
    note = {"steps": [{"set_variable": {"userdata.seen": True}}], "silent": silent}
    tools = {"locate": {}, "note": note}
    talker = await worker(
        {"name": "shop", "channel": "text", "instructions": "Shop", "tools": tools}
    )
    fake.chat.append(calls_each(*tools))
    chat = await talker.api.chats.create(agent_id="shop")
    assert await talker.say(chat, "hello") == ["Shop here."]


async def test_a_private_stage_answers_the_sender_and_nobody_else(worker, tmp_path):
    talker = await worker(NATIVE)
    chat = await talker.api.chats.create(agent_id="shop")
    await talker.say(chat, "use pay")
    async with talker.api.conversations.events(chat["conversation_id"]) as stream:
        frames = aiter(stream)
        seen = [await anext(frames)]
        assert await talker.say(chat, "card 4242-4242") == ["Vault here."]
        await talker.api.chats.end(chat["id"])
        seen += [frame async for frame in frames]
    seen.append(await talker.api.chats.items.list(chat["id"]))
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("segue.db*"))
    for words in ("4242-4242", "Vault here"):
        assert words not in str(seen) and words.encode() not in stored


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_the_event_stream(worker, fake, elsewhere):
    talker, gate = await worker(), asyncio.Event()
    watcher = await worker() if elsewhere else talker
    billing = await talker.publish("Billing")
    chat = await plain_chat(talker, handoffs=[edge("Billing", billing)])
    await talker.say(chat, "use billing")
    fake.chat.append(held(gate))
    frames = []
    async with watcher.api.conversations.events(chat["conversation_id"]) as stream:
        async for frame in stream:
            frames.append(frame)
            if frame["event"] == "conversation.snapshot":
                sending = asyncio.create_task(talker.send(chat, "more"))
            elif frame["event"] == ("turn" if elsewhere else "assistant.delta"):
                gate.set()
            if frame.get("status") == "done":
                await talker.api.chats.end(chat["id"])
    turn = await sending
    assert "agent_handoff" in [item["type"] for item in frames[0]["items"]]
    deltas = ["Let me see."] if elsewhere else ["Let me ", "see."]
    assert [(each["event"], each.get("text") or each.get("status")) for each in frames[1:]] == [
        ("item.created", "more"),
        ("turn", "running"),
        ("assistant.started", None),
        *(("assistant.delta", text) for text in deltas),
        ("item.created", "Let me see."),
        ("assistant.completed", "Let me see."),
        ("turn", "done"),
    ]
    assert frames[-1]["item_ids"] == [item["id"] for item in turn["items"]]


async def test_a_streamed_message_ends_with_the_result(talker):
    chat = await plain_chat(talker)
    message = {"client_message_id": str(uuid4()), "message": "hi", "stream": True}
    text = (await talker.server.http("POST", f"/v1/chats/{chat['id']}/messages", json=message)).text
    *_, result, _ = text.split("\n\n")
    assert result.startswith("event: turn.result") and '"Desk here."' in result
    assert "event: assistant.delta" in text
