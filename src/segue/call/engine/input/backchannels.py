"""Tells a murmur such as "mm-hm" or "vale" from words that interrupt."""

import re
from functools import lru_cache

from segue.languages.stock import data_or_english

_HUM = r"m+(?:h+m*)?|h+m+|u+h+|u+m+|a+h+a?|o+h+|huh"


def words_in(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def is_more_than_backchannel(text: str, language: str | None) -> bool:
    words = words_in(text)
    return bool(words) and not _patterns(language)[0].fullmatch(words)


def may_become_backchannel(text: str, language: str | None) -> bool:
    """Whether the words so far end part-way into one, as "all" does in "all right"."""
    return bool(_patterns(language)[1].fullmatch(words_in(text)))


@lru_cache(128)
def _patterns(language: str | None) -> tuple[re.Pattern[str], re.Pattern[str]]:
    listed = (*data_or_english(language).murmurs, *data_or_english("en").murmurs)
    murmurs = sorted(set(map(words_in, listed)))
    whole = rf"(?:(?:{_HUM}|{'|'.join(murmurs)})(?: |$)){{1,3}}"
    starts = {murmur.split()[0] for murmur in murmurs}.difference(murmurs)
    starts = {word for word in starts if not re.fullmatch(_HUM, word)}
    return re.compile(whole), re.compile(rf"(?:{whole})?(?:{'|'.join(starts)})")
