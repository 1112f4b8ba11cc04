import json

import pytest

from segue.providers import Finish, Message, ProviderError, ToolCall, ToolSpec, Usage, View
from segue.providers.openai_compat import chat
from segue.providers.openai_compat.attempts import MAX_REMEMBERED, MAX_TRIED
from tests.providers.fake_service import Answer, delta, fails, says, usage
from tests.providers.strict_services import ANSWER, OpenAI

HELLO = (Message("user", "Hello"),)
TOOLS = tuple(ToolSpec(name, "", {"type": "object", "properties": {}}) for name in ("find", "pay"))
CALLED = (
    Message("assistant", "Wait.", (ToolCall("call:1", "find", "{}"),)),
    Message("tool", "", id="call:1"),
)
FULL = View(
    "Be brief.",
    (Message("assistant", "Hi."), *HELLO, *CALLED, Message("system", "Go."), *HELLO),
    TOOLS,
    "find",
    temperature=0.7,
    max_output_tokens=50,
    reasoning_effort="minimal",
)
GONE = object()


async def run(providers, view=FULL):
    return [chunk async for chunk in providers.generate(view)]


async def repaired(fake, providers, *complaints, status=400):
    """The body that was accepted, which the next request must have at once."""
    fake.chat += [fails(status, complaint) for complaint in complaints]
    assert [(await run(providers))[0] for _ in range(2)] == ["Okay."] * 2
    *refused, accepted, again = (request.body for request in fake.requests)
    assert len(refused) == len(complaints) and again == accepted
    return accepted


@pytest.mark.parametrize(
    ("complaint", "changes"),
    [
        ("Unrecognized request argument supplied: stream_options", {"stream_options": GONE}),
        ("Unsupported parameter: 'parallel_tool_calls'.", {"parallel_tool_calls": GONE}),
        ("`temperature` and `top_p` cannot both be specified.", {"temperature": GONE}),
        ("Use 'max_completion_tokens'.", {"max_tokens": GONE, "max_completion_tokens": 50}),
        ('"llama3.1" does not support thinking', {"reasoning_effort": GONE}),
        (
            "'reasoning_effort' does not support 'minimal'. Supported values are: 'low', 'high'.",
            {"reasoning_effort": "low"},
        ),
        (
            "Function tools with reasoning_effort are not supported for gpt-5.4 in "
            "/v1/chat/completions. Please use /v1/responses instead.",
            {"reasoning_effort": GONE},
        ),
    ],
)
async def test_a_parameter_is_repaired_once(fake, hosted, caplog, complaint, changes):
    accepted = await repaired(fake, hosted(), complaint)
    expected = fake.requests[0].body | changes
    assert accepted == {key: value for key, value in expected.items() if value is not GONE}
    assert caplog.text.count("refused a request") == 1 and next(iter(changes)) in caplog.text


@pytest.mark.parametrize(
    ("complaints", "roles"),
    [
        (["Please ensure that multiturn requests alternate."], "suauatu"),
        (["Conversation roles must alternate", "After one, roles must alternate"], "suauatau"),
        (["Unexpected role 'user' after role 'tool'"], "suauatau"),
        (["Assistant message must have either content or tool_calls, but not both."], "sauaatuu"),
        (["System role not supported"], "uauatu"),
    ],
)
@pytest.mark.parametrize("status", [400, 500])
async def test_an_order_is_repaired_once(fake, hosted, complaints, roles, status):
    sent = (await repaired(fake, hosted(), *complaints, status=status))["messages"]
    assert "".join(message["role"][0] for message in sent) == roles
    assert all(text in str(sent) for text in ("Be brief.", "Hi.", "Wait.", "Go."))


async def test_two_repairs_for_one_complaint(fake, hosted):
    def answer(request):
        roles = "".join(message["role"][0] for message in request.body["messages"])
        return says("Okay.") if roles == "suauatau" else fails(400, "Roles must alternate")

    fake.defaults["chat"] = answer
    assert (await run(hosted()))[0] == "Okay."


async def test_ids_and_empty_text_are_repaired(fake, hosted):
    complaints = (
        "messages.1.content.1.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'",
        "messages: text content blocks must be non-empty",
    )
    call, result = (await repaired(fake, hosted(), *complaints))["messages"][3:5]
    assert call["tool_calls"][0]["id"] == result["tool_call_id"]
    assert result["tool_call_id"].isalnum() and result["content"]


async def test_a_refused_choice_leaves_only_that_tool(fake, hosted):
    body = await repaired(fake, hosted(), *["Thinking mode does not support this tool_choice"] * 2)
    assert [tool["function"]["name"] for tool in body["tools"]] == ["find"]
    assert body["tool_choice"] == "auto"


async def test_a_refusal_inside_the_stream_is_repaired(fake, hosted):
    fake.chat.append(Answer([{"error": {"message": "temperature is not supported"}}]))
    assert (await run(hosted()))[0] == "Okay." and "temperature" not in fake.requests[1].body


async def test_strict_roles_false_is_never_reordered(fake, hosted):
    fake.chat.append(fails(400, "System message must be at the beginning."))
    with pytest.raises(ProviderError, match="System message"):
        await run(hosted(strict_roles=False))
    assert len(fake.requests) == 1


ECHO = {"detail": [{"msg": "Too long", "input": "my temperature is not supported"}]}


@pytest.mark.parametrize(
    ("answer", "requests"),
    [
        (fails(400, "The content was filtered."), 1),
        (fails(400, "'max_tokens' or 'max_completion_tokens' is too large: 50."), 1),
        (fails(403, "temperature"), 1),
        (Answer([json.dumps(ECHO).encode()], 422, "application/json"), 1),
        (fails(400, "Invalid schema: In context=('properties', 'temperature')"), 2),
        (
            fails(
                400,
                "tool_choice stream_options temperature parallel_tool_calls alternate "
                "reasoning_effort max_completion_tokens tool_call_id non-empty",
            ),
            1 + MAX_TRIED,
        ),
    ],
)
async def test_another_cause_ends_and_is_not_remembered(fake, hosted, answer, requests):
    providers, healthy = hosted(), fake.defaults["chat"]
    fake.defaults["chat"] = lambda _: answer
    with pytest.raises(ProviderError, match="HTTP 4"):
        await run(providers)
    assert len(fake.requests) == requests
    fake.defaults["chat"] = healthy
    await run(providers)
    assert fake.requests[-1].body == fake.requests[0].body


async def test_a_repair_that_did_not_help_is_not_kept(fake, hosted):
    body = await repaired(fake, hosted(), *["Unknown stream_options or temperature"] * 2)
    assert "stream_options" in body and "temperature" not in body


async def test_a_repair_applies_only_where_it_is_needed(fake, hosted):
    fake.defaults["chat"] = service = OpenAI()
    providers = hosted()
    for tools in ((), TOOLS, (), TOOLS):
        await run(providers, View("", HELLO, tools, temperature=0.2, reasoning_effort="high"))
    sent = [(body["reasoning_effort"], body.get("temperature")) for body in service.accepted]
    assert sent == [("high", None), ("none", 0.2)] * 2 and len(service.refusals) == 2


async def test_one_bad_value_or_model_changes_no_other(fake, hosted):
    providers = hosted()
    fake.chat += [fails(400, "Invalid 'temperature': decimal above maximum value."), says("Okay.")]
    fake.chat += [fails(400, "temperature is deprecated")]
    for model, temperature in (("a", 5), ("b", 1), ("a", 1)):
        await run(providers, View("", HELLO, model=model, temperature=temperature))
    assert [each.body.get("temperature") for each in fake.requests] == [5, None, 1, None, 1]


async def test_what_is_remembered_is_bounded(fake, hosted, monkeypatch):
    monkeypatch.setattr(chat, "MAX_MODELS", 2)
    providers, refusal = hosted(), fails(400, "Invalid reasoning_effort")
    fake.defaults["chat"] = lambda r: refusal if "reasoning_effort" in r.body else says("Okay.")

    async def requests(model, effort):
        fake.requests.clear()
        await run(providers, View("", HELLO, model=model, reasoning_effort=str(effort)))
        return len(fake.requests)

    for effort in range(MAX_REMEMBERED + 1):
        await requests("a", effort)
    assert [await requests("a", 1), await requests("a", 0)] == [1, 2]
    assert [await requests(model, 0) for model in "abca"] == [1, 2, 2, 2]


@pytest.mark.parametrize(
    "used_up",
    [
        Answer([delta("length")]),
        Answer([delta(content="<think>Hm"), delta("length")]),
        fails(
            400,
            "Could not finish the message because max_tokens or model output limit was reached.",
        ),
    ],
)
async def test_reasoning_gets_room_beyond_the_limit(fake, hosted, used_up):
    providers, view = hosted(), View("", HELLO, max_output_tokens=300)
    fake.chat.append(used_up)
    assert [(await run(providers, view))[0] for _ in range(2)] == ["Okay."] * 2
    assert [request.body["max_tokens"] for request in fake.requests] == [300, 4396, 4396]


async def test_room_is_given_once_within_the_context_and_both_tries_are_counted(fake, hosted):
    fake.chat += [Answer([delta("length"), usage(10, 300)])] * 2
    finish = await run(hosted(context_tokens=1000), View("", HELLO, max_output_tokens=300))
    assert finish == [Finish(Usage(20, 600), "max_output_tokens")]
    assert 300 < fake.requests[1].body["max_tokens"] < 1000


async def test_the_room_is_not_for_words(fake, hosted):
    fake.chat += [Answer([delta("length")]), says(*["word "] * 100)]
    *words, finish = await run(hosted(), View("", HELLO, max_output_tokens=10))
    assert len(words) == 11 and finish.reason == "max_output_tokens"


@pytest.mark.parametrize(("words", "next_limit"), [(1, 4196), (100, 100)])
async def test_an_answer_cut_very_early_earns_room_next_time(fake, hosted, words, next_limit):
    providers, view = hosted(), View("", HELLO, max_output_tokens=100)
    fake.chat.append(Answer([delta(content=ANSWER * words), delta("length")]))
    await run(providers, view)
    await run(providers, view)
    assert [request.body["max_tokens"] for request in fake.requests] == [100, next_limit]
