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

_NATO = (
    r"(?:alpha|alfa|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliett?|kilo|lima|mike"
    r"|november|oscar|papa|quebec|romeo|sierra|tango|uniform|victor|whiske?y|x-?ray|yankee|zulu)"
)
_LETTER = rf"(?<![\w'])(?:[a-z]|{_NATO})(?![\w'])"
_GAP = r"[ ,.-]+"
_SPELLED = re.compile(
    # "A hotel" and "a B" are no spelling.
    rf"(?:(?!a )(?:{_LETTER}|\bdouble){_GAP}{_LETTER}|{_LETTER}{_GAP}a {_LETTER}"
    rf"|(?<![\w'])([a-z]),? (?:for|as in|like) \1\w+"
    # A code, such as a postcode, mixes letters with digits.
    rf"|{_LETTER}{_GAP}(?:{_DIGIT}[ ,.-]*){{1,2}}{_LETTER}"
    rf"|{_LETTER}{_GAP}{_LETTER}(?:[ ,.-]*{_DIGIT}){{1,2}})\.?$"
)
_ABBREVIATION = re.compile(r"(?:(?<![a-z])[ap][. ]m|(?<![\w.])[a-z]\.[a-z]|u\.s\.a)\.?$")

_WHOLE_EMAIL = re.compile(
    r"(?:@|\bat )[\w .-]*\w(?:\.| dot )(?:(?!(?:co|ac|dot|um|uh|erm?)\b)[a-z]{2,}|c o m)[.!]?$"
)
_EMAIL_CUT_SHORT = re.compile(r"@ ?[\w-]*\.?$|\b(?:underscore|hyphen|at sign)\.?$")
# "At" is also an everyday word, so something else has to suggest an address.
_EMAIL_SO_FAR = re.compile(
    r"(?:\be-?mail(?: address)?(?: is|'s|:),? (?:[\w.-]+ ){1,8}"
    r"|\w(?: dot | underscore |[._])[a-z]\w+ )at(?: [a-z][\w-]*)?\.?$"
    r"|\bat (?:gmail|hotmail|outlook|yahoo|icloud)\.?$|(?:@|\bat )[\w-]+(?:\.| dot )(?:co|ac)\.?$"
    r"|^(?:(?:yes|yeah|sure|okay|it's|it is|that's),? )*\w+ at\.$"
)


def ending_of(text: str) -> Literal["finished", "number", "unfinished"]:
    """`number` is anything dictated that may or may not be complete: digits, letters, a code."""
    text = text.strip().lower().replace("’", "'")[-200:]
    last = next(reversed(re.findall(r"[\w']+", text)), "")
    if text.endswith("?") or _WHOLE_EMAIL.search(text):
        return "finished"
    if (
        text.endswith(("...", "…", ",", "-", "—"))
        or last in _NEVER_FINAL
        or _ASKS_FOR_TIME.search(text)
        or _EMAIL_CUT_SHORT.search(text)
    ):
        return "unfinished"
    if last in _RARELY_FINAL and (not text.endswith((".", "!")) or last in ("is", "that's")):
        return "finished" if re.search(r"\b(?:it|that) is\W*$", text) else "unfinished"
    spelled = _SPELLED.search(text) and not _ABBREVIATION.search(text)
    dictated = spelled or _DICTATED.search(text) or _EMAIL_SO_FAR.search(text)
    return "number" if dictated else "finished"
