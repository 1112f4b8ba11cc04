"""Guesses from a transcript whether an English speaker has finished, or only paused."""

import re
from typing import Literal

_NEVER_FINAL = frozenset(
    "and but or because if when while although unless whether than the a an my your our their "  # noqa: SIM905
    "um uh er erm of into from i i'm i'd i'll i've we're it's dot dash".split()
)
# These also end whole sentences ("what is it for?"), so final punctuation overrides them.
_RARELY_FINAL = frozenset(
    "to for with at on in about so is are was were like want need have that's number".split()  # noqa: SIM905
)
_DIGIT = r"(?:\d|\b(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)\b)"
_DICTATED = re.compile(rf"(?:{_DIGIT}[ ,.-]*){{3}}$")
_ASKS_FOR_TIME = re.compile(
    r"\b(?:let me (?:see|think|check)|hold on|hang on|one (?:second|moment))\W*$"
)


def ending_of(text: str) -> Literal["finished", "number", "unfinished"]:
    text = text.strip().lower().replace("’", "'")[-200:]
    last = next(reversed(re.findall(r"[\w']+", text)), "")
    if text.endswith("?"):
        return "finished"
    if (
        text.endswith(("...", "…", ",", "-", "—"))
        or last in _NEVER_FINAL
        or _ASKS_FOR_TIME.search(text)
    ):
        return "unfinished"
    if last in _RARELY_FINAL and (not text.endswith((".", "!")) or last in ("is", "that's")):
        return "finished" if re.search(r"\b(?:it|that) is\W*$", text) else "unfinished"
    return "number" if _DICTATED.search(text) else "finished"
