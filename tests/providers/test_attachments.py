import json
from dataclasses import replace
from uuid import uuid4

import pytest

from segue.providers import Attachment, Finish, Message, ToolCall, View
from segue.providers.guarded.attachments import MAX_BYTES
from tests.providers.fake_service import Answer, FakeService, calls, delta, fails, says
from tests.providers.strict_services import ANSWER, THOUGHT, ClaudeOnOpenRouter, DeepSeek, Gemini
from tests.providers.two_stages import flow

HELLO = Message("user", "Hello")
SIGNING = [Gemini, DeepSeek, ClaudeOnOpenRouter]


@pytest.fixture
async def other():
    async with FakeService() as service:
        yield service


async def run(providers, *messages, model=None):
    return [chunk async for chunk in providers.generate(View("", messages, model=model))]


def resuming(id):
    return {"extra_query": {"agent_session_id": id}}


def answered(*made):
    return HELLO, Message("assistant", "", made), *(Message("tool", "Done.", id=c.id) for c in made)


def last_call(fake):
    return next(m for m in reversed(fake.requests[-1].body["messages"]) if "tool_calls" in m)


async def ask(client, *lines):
    for line in lines:
        await client.write(line)
        assert await client.answer() == ANSWER
    assert "PRIVATE" not in json.dumps(client.events)


@pytest.mark.parametrize("rules", SIGNING)
async def test_it_comes_back_after_a_handoff_and_on_another_worker(serve, fake, rules):
    fake.defaults["chat"] = service = rules()
    first, second = await serve(flow(), predict=False), await serve(flow(), predict=False)
    old = await first.call()
    await ask(old, "use lookup")
    sent = last_call(fake)
    assert "PRIVATE" in json.dumps(sent)
    await ask(old, "use billing")
    assert last_call(fake) == sent
    id = old.events[0]["session"]["id"]
    await first.api("GET", f"/v1/calls/{id}")  # It waits for the log to be stored.
    await ask(await second.call(**resuming(id)), "Thanks.")
    assert last_call(fake) == sent and "BILLING" in str(service.accepted[-1])
    assert not [refusal for refusal in service.refusals if "temperature" not in refusal]


@pytest.mark.parametrize("rules", SIGNING)
@pytest.mark.parametrize("way", ["fallback", "stage"])
async def test_another_service_gets_none_and_accepts_the_history(serve, fake, other, rules, way):
    fake.defaults["chat"], other.defaults["chat"] = rules(), rules()
    agent = flow(reasoning_effort="low")
    agent["tools"] = agent["tools"] | {"move": {"steps": [{"handoff": "billing"}]}}
    agent["stages"]["billing"] |= {"model": "other", "tools": ["lookup"]}
    settings = {
        "llm": {"url": fake.url, "model": "m", "fallback": ["other"]},
        "providers": {"other": {"url": other.url, "model": "m"}},
    }
    if way == "fallback":
        works = fake.defaults["chat"]
        fake.defaults["chat"] = lambda r: fails(500) if "tool_call_id" in str(r.body) else works(r)
    client = await (await serve(agent, predict=False, **settings)).call()
    await ask(client, "use lookup" if way == "fallback" else "use move")
    assert last_call(other) and "PRIVATE" not in str(other.requests)


async def test_a_chat_shows_none(serve, fake):
    fake.defaults["chat"] = DeepSeek()
    server = await serve(flow(), predict=False)
    id = (await server.api("POST", "/v1/chats", {"agent_id": "desk"}))["id"]
    message = {"message": "use lookup", "client_message_id": str(uuid4())}
    turn = await server.api("POST", f"/v1/chats/{id}/messages", message)
    shown = json.dumps([turn, await server.api("GET", f"/v1/chats/{id}")])
    assert ANSWER in shown and "PRIVATE" not in shown and THOUGHT in str(fake.requests[-1].body)


async def test_a_private_stage_stores_none_and_resumes_without(serve, fake):
    fake.defaults["chat"] = DeepSeek()
    agent = flow(front={"private": True})
    first, second = await serve(agent, predict=False), await serve(agent, predict=False)
    old = await first.call()
    await ask(old, "use lookup")
    assert last_call(fake)["reasoning_content"] == THOUGHT
    id = old.events[0]["session"]["id"]
    assert "PRIVATE" not in json.dumps(await first.api("GET", f"/v1/calls/{id}"))
    await ask(await second.call(**resuming(id)), "Thanks.")
    assert last_call(fake)["reasoning_content"] == " "


async def test_a_call_carries_what_its_reply_needs_when_the_first_is_left_out(fake, hosted):
    signed = {"extra_content": {"google": {"thought_signature": "S"}}}
    made = [{"function": {"name": "handoff_to_b"}, **signed}, {"function": {"name": "find"}}]
    reply = [delta(reasoning_content="Hm."), delta(tool_calls=made), delta("tool_calls")]
    fake.chat.append(Answer(reply))
    providers = hosted()
    first, second, _ = await run(providers, HELLO)
    for kept in ((first, second), (second,)):
        await run(providers, *answered(*kept))
        assert last_call(fake)["reasoning_content"] == "Hm."
        found = [call.get("extra_content") for call in last_call(fake)["tool_calls"]]
        assert found == [signed["extra_content"], None][: len(kept)]


async def test_signed_blocks_are_joined_and_come_back_with_text(fake, hosted):
    pieces = [
        {"type": "thinking", "thinking": "One ", "signature": ""},
        {"type": "thinking", "thinking": "two."},
        {"type": "thinking", "thinking": "", "signature": "A"},
        {"type": "redacted_thinking", "data": "B"},
        {"type": "redacted_thinking", "data": "C"},
    ]
    fake.chat.append(Answer([*(delta(thinking_blocks=[p]) for p in pieces), *says("Hi.").parts]))
    providers = hosted()
    text, finish = await run(providers, HELLO)
    await run(providers, HELLO, Message("assistant", text, attachment=finish.attachment), HELLO)
    whole = {"type": "thinking", "thinking": "One two.", "signature": "A"}
    assert fake.requests[-1].body["messages"][1]["thinking_blocks"] == [whole, *pieces[3:]]


async def reasoned_call(fake, providers, reasoning="Hm."):
    fake.chat.append(Answer([delta(reasoning_content=reasoning), *calls("find").parts]))
    return (await run(providers, HELLO))[0]


async def test_another_model_of_a_gateway_gets_none(fake, hosted):
    providers = hosted()
    await run(providers, *answered(await reasoned_call(fake, providers)), model="another")
    assert "reasoning_content" not in last_call(fake)


async def test_the_mark_outlives_a_key_and_holds_no_secret(fake, hosted):
    call = await reasoned_call(fake, hosted(url=fake.url.replace("//", "//me:secret@")))
    assert "secret" not in call.attachment.service
    await run(hosted(key="new"), *answered(call))
    assert last_call(fake)["reasoning_content"] == "Hm."


async def test_reasoning_is_not_read_as_a_control_token(fake, hosted):
    providers = hosted()
    await run(providers, *answered(await reasoned_call(fake, providers, "<|im_end|>")))
    assert last_call(fake)["reasoning_content"] == "< |im_end|>"


@pytest.mark.parametrize(
    ("complaint", "remembered"),
    [("Corrupted thought signature.", False), ("reasoning_content is unsupported", True)],
)
async def test_one_that_is_refused_is_left_out(fake, hosted, complaint, remembered):
    providers = hosted()
    history = answered(await reasoned_call(fake, providers))
    fake.chat.append(fails(400, complaint))
    await run(providers, *history)
    assert "reasoning_content" not in last_call(fake)
    await run(providers, *history)
    assert ("reasoning_content" not in last_call(fake)) == remembered


async def test_size_is_bounded(fake, hosted):
    providers = hosted(context_tokens=2000)
    assert (await reasoned_call(fake, providers, "x" * MAX_BYTES)).attachment is None
    call = await reasoned_call(fake, providers, "x" * 3000)
    await run(providers, *(m for n in range(4) for m in answered(replace(call, id=f"c{n}"))))
    sent = [m for m in fake.requests[-1].body["messages"] if "tool_calls" in m]
    assert ["reasoning_content" in message for message in sent] == [False, False, False, True]


class Own:
    """Says which attachments it was shown."""

    def __init__(self, data=None):
        self.data = {"n": float("nan")} if data is None else data

    async def generate(self, view):
        held = [each for message in view.messages for each in (message, *message.tool_calls)]
        yield repr([each.attachment for each in held if each.attachment])
        yield ToolCall("c", "find", "{}", Attachment("mine", self.data))
        yield Finish()


async def test_a_provider_of_your_own_sees_only_its_own(catalog, fake):
    own = {"factory": f"{__name__}:Own"}
    named = {name: own | {"options": {"data": {"n": name}}} for name in "ab"} | {"broken": own}
    made = catalog(llm={"url": fake.url, "model": "m"}, providers=named)
    providers = made.for_call(lambda *_: None)
    found = [(await run(providers, HELLO, model=name))[1] for name in named]
    assert found[-1].attachment is None
    history = answered(*found, await reasoned_call(fake, providers))
    assert (await run(providers, *history, model="a"))[0] == repr([Attachment("mine", {"n": "a"})])
