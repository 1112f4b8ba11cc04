"""Guesses from a transcript whether a speaker has finished, or only paused."""

import re
from functools import lru_cache
from typing import Literal

from segue.languages.stock import code_of, data_or_english

_DIGIT = r"(?:\d|\b(?:{})\b)".format("|".join(data_or_english("en").endings.digits))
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


@lru_cache(128)
def _patterns(code: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A request for time, and dictated digits, each at the end of a text."""
    words = data_or_english(code).endings
    waits, digits = ("|".join(map(re.escape, each)) for each in (words.asks_for_time, words.digits))
    return (
        re.compile(rf"\b(?:{waits})\W*$"),
        re.compile(rf"(?:(?:\d|\b(?:{digits})\b)[ ,.-]*){{3}}$"),
    )


def ending_of(
    text: str, language: str | None = None
) -> Literal["finished", "number", "unfinished"]:
    """`number` is anything dictated that may or may not be complete: digits, letters, a code."""
    text = text.strip().lower().replace("’", "'")[-200:]
    words = data_or_english(language).endings
    asks_for_time, digits = _patterns(code_of(language))
    last = next(reversed(re.findall(r"[\w']+", text)), "")
    if text.endswith("?") or _WHOLE_EMAIL.search(text):
        return "finished"
    if (
        text.endswith(("...", "…", ",", "-", "—"))
        or last in words.never_final
        or asks_for_time.search(text)
        or _EMAIL_CUT_SHORT.search(text)
    ):
        return "unfinished"
    if last in words.rarely_final and (not text.endswith((".", "!")) or last in ("is", "that's")):
        return "finished" if re.search(r"\b(?:it|that) is\W*$", text) else "unfinished"
    spelled = _SPELLED.search(text) and not _ABBREVIATION.search(text)
    dictated = spelled or digits.search(text) or _EMAIL_SO_FAR.search(text)
    return "number" if dictated else "finished"
