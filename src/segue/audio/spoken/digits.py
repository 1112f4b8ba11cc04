"""Turns number words into digits, so that two ways to write a value can be compared."""

import re
from contextlib import suppress
from functools import lru_cache

from text_to_num import alpha2digit  # type: ignore[import-untyped,unused-ignore]

from segue.audio.spoken.finder import any_of
from segue.audio.spoken.language import Language

Rewrites = list[tuple[re.Pattern[str], str]]


def in_digits(text: str, language: Language, *, lone_one: bool) -> str:
    """Without `lone_one`, a "one" that stands alone stays a word, as in "this one"."""
    before, after = _rewrites(language)
    for pattern, replacement in before:
        text = pattern.sub(replacement, text)
    with suppress(ValueError):  # It knows only a few languages.
        valid = text.encode(errors="replace").decode()
        text = alpha2digit(valid, language.code, 0 if lone_one else 2)
    if re.search(r"\d", text):
        for pattern, replacement in after:
            text = pattern.sub(replacement, text)
    return text


@lru_cache(128)
def _rewrites(language: Language) -> tuple[Rewrites, Rewrites]:
    def compiled(rules: tuple[tuple[str, str], ...]) -> Rewrites:
        month = any_of(language.months)
        return [(re.compile(rule.replace("MONTH", month), re.IGNORECASE), to) for rule, to in rules]

    words = language.wording
    return (compiled(words.before_digits), compiled(words.after_digits)) if words else ([], [])
