"""Compares what happened in one turn with what was expected."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from segue.agent.templates import as_text
from segue.call.log import Position
from segue.call.log.end_reasons import EndReason
from segue.languages.tags import code_of
from segue.scenarios.schema import Turn

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese mark no word breaks, so each character counts as a word."""
_WORD = re.compile(rf"(?=\w)[{_UNSPACED}]|[^\W{_UNSPACED}]+")


@dataclass
class Happened:
    """What happened in one turn. The scenario's run adds to it as the call's events arrive."""

    said: list[str] = field(default_factory=list)
    handoffs: list[Position] = field(default_factory=list)
    tools: list[tuple[str, Mapping[str, Any]]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    aborted: list[str] = field(default_factory=list)
    """Why each handoff that failed did so."""
    rung: list[str] = field(default_factory=list)
    briefs: list[str] = field(default_factory=list)
    keys: str = ""


def misses(
    turn: Turn, happened: Happened, at: Position, userdata: Mapping[str, Any], ended: bool
) -> Iterator[str]:
    yield from happened.errors
    if turn.stage and not _is(at, turn.stage):
        yield f"expected to be in '{turn.stage}', but the call is in '{at.stage}'"
    went = happened.handoffs
    if turn.handoff is not None and not (
        len(went) == len(turn.handoff) and all(map(_is, went, turn.handoff))
    ):
        yield f"expected {_path(turn.handoff)}, but there was {_path([to.stage for to in went])}"
        yield from happened.aborted
    calls = "; ".join(f"{name}({json.dumps(args)})" for name, args in happened.tools) or "none"
    if turn.tool == () and happened.tools:
        yield f"expected no tool call, but there was {calls}"
    for tool in turn.tool or ():
        if not any(name == tool.name and fits(tool.args, args) for name, args in happened.tools):
            yield f"expected {tool.name}({json.dumps(tool.args)}); the calls were: {calls}"
    said = " ".join(happened.said)
    for phrase in (phrase for phrase in turn.says if not _contains(said, phrase)):
        yield f"expected to hear '{phrase}' in: {said or '(nothing)'}"
    for phrase in (phrase for phrase in turn.never_says if _contains(said, phrase)):
        yield f"expected not to hear '{phrase}' in: {said}"
    for name, value in turn.userdata.items():
        if not fits(value, actual := userdata.get(name)):
            yield f"expected userdata.{name} to be {json.dumps(value)}, not {json.dumps(actual)}"
    if turn.ended not in (None, ended):
        yield "expected the call to go on, but it ended" if ended else "expected the call to end"


def phone_misses(turn: Turn, happened: Happened, end_reason: str | None) -> Iterator[str]:
    if turn.transfer is not None and list(turn.transfer) != happened.rung:
        yield f"expected {_transfers(turn.transfer)}, but there was {_transfers(happened.rung)}"
    briefs = " ".join(happened.briefs)
    for phrase in (phrase for phrase in turn.brief if not _contains(briefs, phrase)):
        yield f"expected '{phrase}' in the brief: {briefs or '(nothing)'}"
    if turn.send_dtmf is not None and (keys := turn.send_dtmf or "") != happened.keys:
        yield f"expected the keys {keys or '(none)'}, but they were {happened.keys or '(none)'}"
    if turn.voicemail not in (None, end_reason == EndReason.VOICEMAIL):
        yield f"expected the call {'' if turn.voicemail else 'not '}to end as voicemail"


def _transfers(numbers: Sequence[str]) -> str:
    return "a transfer to " + ", then ".join(numbers) if numbers else "no transfer"


def language_misses(expected: str | None, actual: str | None) -> Iterator[str]:
    if expected and expected not in (actual, code_of(actual)):
        yield f"expected the language to be '{expected}', but it is '{actual or 'en'}'"


def fits(expected: Any, actual: Any) -> bool:
    """A mapping may have more keys than were expected, and 42 is the same as "42"."""
    if isinstance(expected, Mapping):
        return isinstance(actual, Mapping) and all(
            fits(v, actual.get(k)) for k, v in expected.items()
        )
    return expected == actual or as_text(expected).casefold() == as_text(actual).casefold()


def _is(position: Position, name: str) -> bool:
    return name in (position.stage, position.agent)


def _path(names: Sequence[str]) -> str:
    return (
        "a handoff to " + ", then ".join(f"'{name}'" for name in names) if names else "no handoff"
    )


def _contains(text: str, phrase: str) -> bool:
    """Whole words, in any case and with any punctuation. `a|b` is either."""

    # An accent can be typed in two ways, and `never_says` would then pass wrongly.
    text, phrase = (unicodedata.normalize("NFKC", each) for each in (text, phrase))

    def words(each: str) -> str:
        return " " + " ".join(_WORD.findall(each.casefold())) + " "

    return any(
        words(option) in words(text) if words(option).strip() else option.strip() in text
        for option in phrase.split("|")
        if option.strip()
    )
