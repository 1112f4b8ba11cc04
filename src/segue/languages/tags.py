"""Language tags, such as `es` and `pt-BR`."""

import re
from collections.abc import Iterable

AUTO = "auto"
"""In place of a tag, it leaves the language to be detected."""
TAG = re.compile(r"[a-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,3}")
_VOICE = re.compile(r"[a-z]{2}[-_][A-Z]{2}(?=-)(?!.*Multilingual)")


def in_voice_name(voice: str | None) -> str | None:
    """`de_DE` for `de_DE-eva`. A multilingual voice's name does not count."""
    named = _VOICE.match(voice or "")
    return named[0] if named else None


def code_of(tag: str | None) -> str:
    """`es` for `es-MX`. A call with no language is taken to be in English."""
    return re.split("[-_]", tag or "en")[0].lower()


def closest(tag: str | None, among: Iterable[str]) -> str | None:
    """The same tag, or else the bare language, or else the language in another country."""
    if not tag:
        return None
    code, wanted = code_of(tag), tag.lower().replace("_", "-")
    same = [each for each in among if code_of(each) == code]
    return min(
        same,
        key=lambda each: (each.lower().replace("_", "-") != wanted, each != code),
        default=None,
    )
