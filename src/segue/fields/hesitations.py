"""Takes "um" and "er" out of a transcript, so that they do not cut a value in two."""

import regex

from segue.fields import english

# Inside a sentence, a capital shows a name or a code: "Mr Um", "the ER".
_SOUND = (
    rf"(?<![\w'@-]|\w\.)(?:(?!\p{{Lu}})|(?<=^\W*|[.?!] )(?!.\p{{Lu}}))(?i:{english.HESITATION})"
    rf"(?![\w'@-]|\.\w)|(?i:[\[(](?:{english.NOISE_TAGS})[\])])"
)
_GAP = r"[ ,.…]{0,6}"
_HESITATION = regex.compile(rf"(?P<gap>{_GAP})(?:(?:{_SOUND})(?P<gap>{_GAP}))+")
_MID_VALUE = regex.compile(rf"(?i)\b(?:{english.MID_VALUE})")
_MID_NAME = regex.compile(r"\b(\p{Lu}\p{Ll}+)\|(?!\1)\p{Lu}\p{Ll}")


def without_hesitations(text: str) -> str:
    return _HESITATION.sub(_replacement, text)


def _replacement(match: regex.Match[str]) -> str:
    """The break that is left, which is none if the words on both sides belong together."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if not (before and after):
        return ""
    around = f"{before[-20:]}|{after[:20]}"
    gaps = match.captures("gap")
    if _MID_VALUE.search(around) or before[-1] in "?!" or not "".join(gaps).strip():
        return " "
    if gaps[0].strip() == ".":
        return ". "
    first = regex.split(r"\W", before)[-1].lower()
    return " " if _MID_NAME.search(around) and first not in english.NOT_NAMES else ", "
