"""Recognises the start of a tool call that has no tag around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

LOOKAHEAD = 128
_RECIPIENT = "to=functions."

Found = Literal["yes", "maybe"] | None
"""`maybe` if the text ends before it shows."""


@dataclass(frozen=True, slots=True)
class _Start:
    whole: re.Pattern[str]
    part: re.Pattern[str]

    def test(self, text: str, at: int = 0) -> Found:
        if self.whole.match(text, at):
            return "yes"
        return "maybe" if len(text) < LOOKAHEAD and self.part.fullmatch(text, at) else None


JSON = _Start(re.compile(r"""(\[\s*)?\{\s*["']"""), re.compile(r"(\[\s*)?(\{\s*)?"))
_ARGUMENTS = _Start(
    re.compile(r"""\(\s*([{)"'\d]|\w+\s*[=:])| ?\{"""), re.compile(r"(\(\s*\w*\s*| )?")
)


def named(text: str, names: Sequence[str]) -> Found:
    """Whether the text starts with a tool's name and arguments, alone or in a list."""
    if text.startswith(_RECIPIENT):
        return "yes"
    text = text.removeprefix("[")
    for name in names:
        if text.startswith(name) and (found := _ARGUMENTS.test(text, len(name))):
            return found
    return "maybe" if any(name.startswith(text) for name in (*names, _RECIPIENT)) else None


def name_before(text: str, before: str, names: Sequence[str]) -> str | None:
    """The last word of `before`, if a call may have begun with it."""
    if text[0] not in "(=":
        return None
    word = re.split(r"[^\w.-]", before)[-1]
    return word if word in (("to",) if text[0] == "=" else names) else None
