"""From a service's complaint about a request to the changes that may get it accepted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial

from segue.providers.openai_compat import attached_fields, message_order
from segue.providers.openai_compat.cache_hints import BREAKPOINTS
from segue.providers.openai_compat.message_order import Json
from segue.providers.tool_ids import plain_id

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_SAMPLING = ("temperature", "top_p", "top_k", "presence_penalty", "frequency_penalty")
_OPTIONAL = ("stream_options", "parallel_tool_calls", "prompt_cache_key")
_LIMITS = ("max_tokens", "max_completion_tokens")

_OUT_OF_RANGE = re.compile(
    r"range|between|maximum|minimum|(less|greater) than|at (most|least)|too (large|long)|must be in"
)
_ALLOWED_VALUES = re.compile(r"supported values|valid |expected|should be|one of")
_SYSTEM_REFUSED = re.compile(r"system (role|messages?) (is |are )?not supp|developer instruction")
_ORDER = re.compile(
    r"system (message|prompt|role)|role '?system|alternat|(last|first) (role|message)|prefill"
    r"|no user|(with|one|a) user (message|turn|role)|at least one message|contents is not specified"
    r"|(successive|consecutive) |unexpected role|ending with a model turn"
)
_AFTER_RESULT = re.compile(r"after (role )?'?tool")
_CALL_ID = re.compile(r"tool.?call.?id|tool_calls\W+\d+\W+id|tool_use.id")
_BLANK = re.compile(r"non-empty|non-whitespace|empty (text|content)|content.{0,20} empty")
_BREAKPOINT = re.compile(r"cache_control|cache_breakpoint|content.{0,60}\bstr(ing)?\b")
_MISSING = re.compile(r"missing|passed back|is required")
_BAD_SIGNATURE = re.compile(r"(invalid|corrupted).{0,20}signature|signature.{0,20}(not |in)valid")


class Step(IntEnum):
    """The order in which repairs are made, since one may undo or depend on another."""

    REMOVE = 0
    PARAMETERS = 1
    ALTERNATE = 2
    ADD_MESSAGES = 3
    FILL_IN = 4


@dataclass(frozen=True, slots=True)
class Repair:
    change: str
    """What it does, for the log. Repairs with the same words are the same."""
    apply: Callable[[Json], Json] = field(compare=False)
    step: Step = Step.PARAMETERS
    lasting: bool = True
    """False if the fault is in one call's history, and says nothing about the model."""


def candidates(complaint: str, body: Json, *, reorder: bool) -> Iterator[Repair]:
    """The likeliest first. `complaint` is in lower case."""
    yield from _for_attachments(complaint)
    if _BREAKPOINT.search(complaint):
        yield Repair("leaving out cache breakpoints", lambda each: _omit(each, BREAKPOINTS))
    if re.search(r"reasoning.effort|thinking.level|does not support thinking", complaint):
        yield from _for_effort(complaint, body)
    if "tool_choice" in complaint:
        yield from _for_tool_choice(body)
    yield from _for_parameters(complaint, body)
    yield from _for_messages(complaint, reorder=reorder)


def _on_messages(
    change: str, rewrite: Callable[[list[Json]], list[Json]], step: Step, *, lasting: bool = True
) -> Repair:
    return Repair(change, lambda b: b | {"messages": rewrite(b["messages"])}, step, lasting)


def _omit(body: Json, *keys: str) -> Json:
    return {key: value for key, value in body.items() if key not in keys}


def _set(
    key: str, value: str | None, case: str = "", holds: Callable[[Json], bool] = bool
) -> Repair:
    """Sets a parameter, or with None leaves it out, in the requests for which `holds`."""

    def apply(body: Json) -> Json:
        if not holds(body):
            return body
        return _omit(body, key) if value is None else body | {key: value}

    change = f"leaving out {key}" if value is None else f"setting {key} to '{value}'"
    # The effort decides whether sampling parameters are allowed, so it is settled first.
    step = Step.REMOVE if key == "reasoning_effort" else Step.PARAMETERS
    return Repair(f"{change} {case}".strip(), apply, step)


def _replace(key: str, refused: object, value: str | None = None) -> Repair:
    """Only for that value, so that one call's odd choice changes nothing for the others."""
    return _set(key, value, f"when it is {refused!r:.40}", lambda body: body.get(key) == refused)


def _for_effort(complaint: str, body: Json) -> Iterator[Repair]:
    key, asked = "reasoning_effort", body.get("reasoning_effort")
    if re.search(r"\btools\b", complaint):
        for value in ("none", None) if "'none'" in complaint else (None, "none"):
            yield _set(key, value, "when there are tools", lambda each: "tools" in each)
        return
    if asked in EFFORTS and (listing := _ALLOWED_VALUES.search(complaint)):
        words = re.findall(r"\w+", complaint[listing.end() :])
        if allowed := [effort for effort in EFFORTS if effort in words and effort != asked]:
            nearest = min(allowed, key=lambda e: abs(EFFORTS.index(e) - EFFORTS.index(asked)))
            yield _replace(key, asked, nearest)
    yield _replace(key, asked)


def _for_tool_choice(body: Json) -> Iterator[Repair]:
    def narrowed(choice: str, body: Json) -> Json:
        if not isinstance(named := body.get("tool_choice"), dict):
            return body
        name = named["function"]["name"]
        tools = [tool for tool in body["tools"] if tool["function"]["name"] == name]
        return body | {"tools": tools, "tool_choice": choice}

    def without_tools(body: Json) -> Json:
        refused = body.get("tool_choice") == "none"
        return _omit(body, "tools", "tool_choice", "parallel_tool_calls") if refused else body

    for choice in ("required", "auto"):
        change = f"offering only the chosen tool, with tool_choice '{choice}'"
        yield Repair(change, partial(narrowed, choice), Step.REMOVE)
    yield Repair("leaving out the tools when none may be called", without_tools, Step.REMOVE)
    if body.get("tool_choice") in ("required", "auto"):
        yield _replace("tool_choice", body["tool_choice"])


def _for_parameters(complaint: str, body: Json) -> Iterator[Repair]:
    def renamed(old: str, new: str, body: Json) -> Json:
        return _omit(body, old) | {new: body[old]} if old in body else body

    def reasons(body: Json) -> bool:
        return body.get("reasoning_effort") != "none"

    out_of_range = _OUT_OF_RANGE.search(complaint)
    # Ollama knows only `max_tokens`, and OpenAI's reasoning models only its successor.
    # Ollama would ignore the wrong one, whereas OpenAI says so: the old one goes first.
    if "max_completion_tokens" in complaint and not out_of_range:
        for old, new in (_LIMITS, _LIMITS[::-1]):
            yield Repair(f"sending {old} as {new}", partial(renamed, old, new))
    for key in (*_OPTIONAL, *_SAMPLING):
        if key not in body or key not in complaint.replace("include_usage", "stream_options"):
            continue
        if key in _SAMPLING and out_of_range:
            yield _replace(key, body[key])
        elif key in _SAMPLING and reasons(body):
            yield _set(key, None, "unless reasoning_effort is 'none'", reasons)
        else:
            yield _set(key, None)


def _for_attachments(complaint: str) -> Iterator[Repair]:
    if _BAD_SIGNATURE.search(complaint):
        change = "leaving out signatures"
        yield _on_messages(change, attached_fields.without, Step.REMOVE, lasting=False)
    elif "redacted_thinking" in complaint:
        # Claude has no stand-in for a signed block, but asks for none while it does not think.
        keys = ("thinking", "reasoning", "reasoning_effort")
        yield Repair("turning thinking off", lambda body: _omit(body, *keys), lasting=False)
    elif not _MISSING.search(complaint):
        for key in (key for key in attached_fields.FIELDS if key in complaint):
            stripped = partial(attached_fields.without, fields=(key,))
            yield _on_messages(f"not sending {key} back", stripped, Step.REMOVE)
    elif re.search("thought.?signature", complaint):
        change = "marking unsigned tool calls as another model's"
        yield _on_messages(change, attached_fields.with_blank_signatures, Step.FILL_IN)
    elif "reasoning_content" in complaint:
        change = "sending blank reasoning_content where there is none"
        yield _on_messages(change, attached_fields.with_blank_reasoning, Step.FILL_IN)


def _for_messages(complaint: str, *, reorder: bool) -> Iterator[Repair]:
    if _CALL_ID.search(complaint):
        yield _on_messages("sending tool call ids of nine characters", _plain_ids, Step.FILL_IN)
    if _BLANK.search(complaint):
        yield _on_messages("sending no empty text", _no_blanks, Step.FILL_IN)
    if "content or tool_calls" in complaint:
        change = "sending words and tool calls apart"
        yield _on_messages(change, message_order.with_calls_apart, Step.ADD_MESSAGES)
    if not reorder:
        return
    if _SYSTEM_REFUSED.search(complaint):
        change = "sending the instructions as a user note"
        yield _on_messages(change, message_order.alternating, Step.ALTERNATE)
    if _ORDER.search(complaint) and not _AFTER_RESULT.search(complaint):
        change = "sending one system message, then user and assistant in turn"
        yield _on_messages(change, message_order.alternating_after_instructions, Step.ALTERNATE)
    if _AFTER_RESULT.search(complaint) or "alternat" in complaint:
        change = "sending user and assistant in turn, and the assistant after each tool result"
        yield _on_messages(change, message_order.with_results_answered, Step.ALTERNATE)


def _plain_ids(messages: list[Json]) -> list[Json]:
    def rewritten(message: Json) -> Json:
        if "tool_call_id" in message:
            return message | {"tool_call_id": plain_id(message["tool_call_id"])}
        calls = [call | {"id": plain_id(call["id"])} for call in message.get("tool_calls", ())]
        return message | {"tool_calls": calls} if calls else message

    return list(map(rewritten, messages))


def _no_blanks(messages: list[Json]) -> list[Json]:
    return [
        m if m["content"].strip() else m | {"content": None if "tool_calls" in m else "(Empty.)"}
        for m in messages
    ]
