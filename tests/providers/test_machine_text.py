import json
import sys

import pytest

from segue.providers import Finish, Message, ToolCall, ToolSpec, View
from segue.providers.machine_text.filter import MachineTextFilter
from segue.testing import ScriptedModel
from tests.providers.fake_service import Answer, calls, delta, says

PROPERTIES = {"number": {"type": "string"}, "count": {"type": "integer"}}
TOOLS = (
    ToolSpec("find", "", {"type": "object", "properties": PROPERTIES}),
    ToolSpec("end_call", "", {"type": "object"}),
)
ASKED = View("", (Message("user", "Hello"),), TOOLS)
ARGUMENTS = '{"number": "12", "count": 2}'
CALL = f'{{"name": "find", "arguments": {ARGUMENTS}}}'


def filtered(text, tools=TOOLS, **options):
    """The words and calls, which must be the same wherever the text is cut."""
    results = []
    for pieces in (list(text), *([text[:at], text[at:]] for at in range(len(text)))):
        words = MachineTextFilter(tools, **options)
        said = "".join(map(words.push, pieces)) + words.end(whole=True)
        results.append((said, [(call.name, call.arguments) for call in words.calls]))
        assert results[-1] == results[0], pieces
    return results[0]


async def run(providers, view=ASKED):
    return [chunk async for chunk in providers.generate(view)][:-1]


@pytest.mark.parametrize(
    "text",
    [
        "<think>Is a < b? `Yes.</think>Hello.",
        "<Thinking>\nHm.\n</Thinking>Hello.",
        "Hel<thought>Hm.</thought>lo.<reasoning>Never closed",
        "[THINK]Hm.[/THINK]Hello.",
        "◁think▷Hm.◁/think▷Hello.",
        "<seed:think>Hm.</seed:think>Hello.<|im_end|>",
        "<|channel>thought\nHm.<channel|>Hello.",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Hello.<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Hm.<|end|>"
        "<|start|>assistant<|channel|>final<|message|>Hello.<|return|>",
        f"<think>Should I <tool_call>{CALL}</tool_call>?</think>Hello.",
        "<think>Hm.</think>Hello.</think>",
    ],
)
def test_reasoning_is_taken_out(text):
    assert filtered(text) == ("Hello.", [])


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]",
        "<tool_call>\n<function=find>\n<parameter=number>\n12\n</parameter>\n"
        "<parameter=count>\n2\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>find\n<arg_key>number</arg_key><arg_value>12</arg_value>"
        "<arg_key>count</arg_key>\n<arg_value>2</arg_value></tool_call>",
        '<function_calls><invoke name="find"><parameter name="number">12</parameter>'
        '<parameter name="count">2</parameter></invoke></function_calls>',
        '<｜DSML｜tool_calls><｜DSML｜invoke name="find">'
        '<｜DSML｜parameter name="number" string="true">12</｜DSML｜parameter>'
        '<｜DSML｜parameter name="count" string="false">2</｜DSML｜parameter>'
        "</｜DSML｜invoke></｜DSML｜tool_calls>",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>find\n```json\n"
        f"{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        f"<|tool_calls_section_begin|><|tool_call_begin|>functions.find:0"
        f"<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
        f"<function=find>{ARGUMENTS}</function>",
        f'<|python_tag|>{{"name": "find", "parameters": {ARGUMENTS}}}',
        f"[TOOL_CALLS][{CALL}]",
        f"[TOOL_CALLS]find[ARGS]{ARGUMENTS}",
        f"<|channel|>commentary to=functions.find <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
        f"to=functions.find json\n{ARGUMENTS}",
        CALL,
        f"[ {CALL} ]",
        f"```json\n{CALL}\n```",
        json.dumps({"type": "function", "function": {"name": "find", "arguments": ARGUMENTS}}),
        f'{{"tool_uses": [{{"recipient_name": "functions.find", "parameters": {ARGUMENTS}}}]}}',
        "{'name': 'find', 'arguments': {'number': '12', 'count': 2}}",
        f"find({ARGUMENTS})",
        f"find{ARGUMENTS}",
        'functions.find({number: "12", count: 2})',
        '[find(number="12", count=2)]',
        '```tool_code\nprint(default_api.find(number="12", count=2))\n```',
    ],
)
@pytest.mark.parametrize("before", ["", "One moment. "])
def test_a_written_call_is_read_and_not_said(before, text):
    assert filtered(before + text) == (before, [("find", {"number": "12", "count": 2})])


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "find", "arguments": {"number": </tool_call>',
        '<tool_call>{"name": "find", "arguments": {"count": NaN}}</tool_call>',
        "<tool_call><function=find><parameter=number>12",
        '{"name": "find", "arguments": {"number": "1',
        '{"name": "find", "arguments": [1]}',
        'find("12")',
        "find(number=open('x').read())",
        "<tool_call>" + "[" * 300,
    ],
)
def test_a_broken_call_is_neither_read_nor_said(text):
    assert filtered(text) == ("", [])


@pytest.mark.parametrize(
    ("name", "rest"), [("find", f"({ARGUMENTS})"), ("to", f"=functions.find {ARGUMENTS}")]
)
def test_in_mid_sentence_at_most_the_name_is_said(name, rest):
    for pieces, said in (([f"Sure, {name}{rest}"], ""), (f"Sure, {name}{rest}", name)):
        words = MachineTextFilter(TOOLS)
        assert "".join(map(words.push, pieces)) + words.end(whole=True) == f"Sure, {said}"
        assert [call.arguments for call in words.calls] == [json.loads(ARGUMENTS)]


def test_a_call_that_is_only_proposed_is_not_read():
    words = MachineTextFilter(TOOLS)
    words.push('I would use find(number="12") if you agree.')
    words.end(whole=True)
    assert not words.calls


def test_a_call_without_arguments_counts_unless_it_is_talked_about():
    assert filtered("Goodbye. end_call()") == ("Goodbye. ", [("end_call", {})])
    assert filtered("end_call() would hang up.")[1] == []


@pytest.mark.parametrize(
    "text",
    [
        "If a < b and b <c, see [1], <b>this</b>, {that} or a <| b. Is 3 <",
        "find it (or not). find (it). finding\nend_call is a tool. I can find(x) for you. [find]",
        'Here: {"name": "Ada", "age": 3, "steps": [' + CALL + '], "note": "<think>"} Done.',
        '[{"id": 1, "name": "Ada"}, {"id": 2, "name": "Bo"}]',
        '```json\n{"name": "build", "parameters": {"fast": true}}\n```\nThat is all.',
        '```xml\n<reasoning>Because.</reasoning>\n```\nThe `<think>` tag and `find(number="1")`.',
        '```python\nfind(number="12")\n```',
        '{"name": "Ada',
        "Ça va? 你好。 ``",
    ],
)
@pytest.mark.parametrize("tools", [TOOLS, ()])
def test_other_text_survives(text, tools):
    assert filtered(text, tools) == (text, [])


def test_ordinary_text_is_not_held():
    words = MachineTextFilter(TOOLS)
    pieces = ["I", " can", " find", " that", ".", " Fine", ",", " a < b", " to", " f", "\n", "[1"]
    pieces += ['] {"total":', " 3", "}"]
    assert [words.push(piece) for piece in pieces] == pieces


def test_a_stray_backtick_hides_nothing_after_its_line():
    assert filtered("It`s so.\n<think>Hm.</think>Yes.") == ("It`s so.\nYes.", [])


@pytest.mark.parametrize(
    "unit", ["<", "[{", "a. ", "`", "<think>", '{"name"', "find(", "a=", " ", "\n"]
)
@pytest.mark.parametrize("size", [3, 10**6])
def test_the_work_is_linear(unit, size):
    def steps(repeats):
        text, words, count = unit * repeats, MachineTextFilter(TOOLS), 0

        def on_call(frame, event, _):
            nonlocal count
            count += len(frame.f_locals.get("text", "")) + 1 if event == "call" else 0

        sys.setprofile(on_call)
        try:
            for at in range(0, len(text), size):
                words.push(text[at : at + size])
            words.end(whole=True)
        finally:
            sys.setprofile(None)
        return count

    assert steps(2048) < 5 * steps(512)


def test_a_closing_tag_alone():
    words = MachineTextFilter(())
    assert words.push("Hm, so.</think>Hello.") == "Hello." and words.closed_unopened
    assert filtered("Hm, so.</think>Hello.", unopened=True) == ("Hello.", [])
    assert filtered("Hello.", unopened=True) == ("Hello.", [])


async def test_a_model_that_leaves_out_the_opening_tag_is_remembered(fake, hosted):
    providers, pieces = hosted(), ("Hm.", "</thi", "nk>\n\n", "Hi", ".")
    fake.chat += [says(*pieces), says(*pieces), says("Hi", "."), says("Hi", ".")]
    await run(providers)
    # Once it stops, one reply is held to its end, and the next streams again.
    assert [await run(providers) for _ in range(3)] == [["Hi", "."], ["Hi."], ["Hi", "."]]


async def test_some_models_are_known_to_leave_it_out(fake, hosted):
    fake.chat.append(says("Hm.", "</think>", "Hi", "."))
    fake.chat.append(Answer([delta(reasoning="Hm."), *says("Hi", ".").parts]))
    providers = hosted(model="deepseek-ai/DeepSeek-R1")
    assert [await run(providers), await run(providers)] == [["Hi", "."]] * 2


async def test_a_written_call_is_run_once(fake, hosted):
    fake.chat.append(says("Sure. ", CALL, f"<tool_call>{CALL}</tool_call>"))
    said, call = await run(hosted())
    assert (said, call) == ("Sure. ", ToolCall("", "find", ARGUMENTS)) and call.id


async def test_a_written_call_beside_the_real_one_is_dropped(fake, hosted):
    fake.chat.append(Answer([delta(content=CALL), *calls("find", {"number": "012"}).parts]))
    assert await run(hosted()) == [ToolCall("", "find", '{"number": "012"}')]


MADE = (Message("assistant", "", (ToolCall("c", "find", ARGUMENTS),)), Message("tool", "", id="c"))


@pytest.mark.parametrize(
    ("view", "runs"),
    [
        (View("", ASKED.messages), False),
        (View("", ASKED.messages, TOOLS[1:]), False),
        (View("", ASKED.messages, TOOLS, "none"), False),
        (View("", ASKED.messages, TOOLS, "end_call"), False),
        (View("", (*ASKED.messages, *MADE), TOOLS), False),
        (View("", (*MADE, *ASKED.messages), TOOLS), True),
    ],
    ids=["no tools", "not offered", "none allowed", "another chosen", "just made", "earlier turn"],
)
async def test_which_written_calls_are_run(fake, hosted, view, runs):
    fake.chat.append(says(CALL))
    assert await run(hosted(), view) == [ToolCall("", "find", ARGUMENTS)] * runs


async def test_a_reply_that_was_cut_runs_no_written_call(fake, hosted):
    fake.chat.append(Answer([delta(content=CALL + " <thi"), delta("length")]))
    chunks = [chunk async for chunk in hosted().generate(ASKED)]
    assert chunks == [Finish(reason="max_output_tokens")]


def scripted(text):
    return ScriptedModel(text)


async def test_a_provider_of_your_own_is_filtered_too(catalog):
    options = {"text": f"<think>Hm.</think>\nSure.{CALL}"}
    made = catalog(llm={"factory": f"{__name__}:scripted", "options": options})
    assert await run(made.for_call(lambda *_: None)) == ["Sure.", ToolCall("", "find", ARGUMENTS)]
