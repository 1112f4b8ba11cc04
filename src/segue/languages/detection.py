"""Tells from a caller's words which of an agent's languages they are in."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, Literal

from segue.languages.stock import SHIPPED, language_data
from segue.languages.tags import closest, code_of

Standing = Literal["opening", "unsettled", "settled"]
"""Whether this is the caller's first turn, and if not, whether the call's language is known."""

_NEEDED: dict[Standing, tuple[int, float]] = {
    "opening": (2, 0.7),
    "unsettled": (2, 0.8),
    "settled": (3, 0.9),
}
"""The fewest telling words, and the lowest confidence."""
_SENTENCE_WORDS = 6
"""So many words are no name, even with no everyday word among them."""
_OTHER_LANGUAGE = 4.0
"""A language that nobody listed is taken for the turn's if its score is this far ahead."""
_MAX_CHARACTERS = 400
_WORD = re.compile(r"[^\W\d_]+")
_CODE = re.compile(r"\[[^\]]*\]|\S*(?:[\d@/_]|\w\.\w)\S*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def detect(text: str, among: Sequence[str], current: str, standing: Standing) -> str | None:
    """One of `among`, or None if the words do not show it, like "ok", a name or a number."""
    text = _CODE.sub(" ", text[:_MAX_CHARACTERS].replace("’", "'"))
    codes = tuple(dict.fromkeys(map(code_of, among)))
    code = asked_for(text, codes)
    if code is None and standing != "settled":
        code = _greeted_in(text, codes, code_of(current))
    code = code or _classified(text, codes, code_of(current), standing)
    return current if code == code_of(current) else closest(code, among)


def named(name: str, among: Sequence[str]) -> str | None:
    """The one of `among` that has this name in any of them, as "Spanish" or "español"."""
    codes = tuple(dict.fromkeys(map(code_of, among)))
    return closest(_names(codes).get(name.strip().lower()), among)


def load(among: Sequence[str]) -> None:
    """It blocks for most of a second, the first time."""
    detect("This is only to load the data.", among, among[0], "opening")


def asked_for(text: str, among: Sequence[str]) -> str | None:
    """The code of a language that the turn only asks for, as "Spanish, please" does."""
    codes = tuple(dict.fromkeys(map(code_of, among)))
    around = {w for data in filter(None, map(language_data, codes)) for w in data.detection.request}
    words = _WORD.findall(text[:_MAX_CHARACTERS].lower())
    rest = [word for word in words if word not in around]
    code = _names(codes).get(rest[0]) if len(rest) == 1 else None
    # Alone, "French" may be a surname or a dressing. "Français" is a request.
    return code if code and (len(words) > 1 or rest[0] in _names((code,), english=False)) else None


def _greeted_in(text: str, codes: tuple[str, ...], current: str) -> str | None:
    """People say "hello" to an English line whatever they speak, so that shows nothing."""
    words = " ".join(_WORD.findall(text.lower()))
    found = [c for c in codes if (data := language_data(c)) and words in data.detection.greetings]
    return found[0] if len(found) == 1 and found[0] != current else None


def _classified(text: str, codes: tuple[str, ...], current: str, standing: Standing) -> str | None:
    fewest, least = _NEEDED[standing]
    sample = _telling(text, codes, current)
    words = [word for word in _WORD.findall(sample) if len(word) > 1 or not word.isascii()]
    count = len(words) + len(_UNSPACED.findall(sample)) // 2
    if count < fewest:
        return None
    # The library's own scale for its scores, which keeps them comparable across lengths.
    scale = math.sqrt(len(sample.encode(errors="replace")))
    scores = {code: score / scale for code, score in _classifier().rank(sample)}
    # With the common languages as rivals, French is not taken for the nearest one listed.
    rivals = {code: scores[code] for code in (*codes, *SHIPPED) if code in scores}
    best = max(rivals, key=rivals.__getitem__)
    confidence = 1 / sum(math.exp(score - rivals[best]) for score in rivals.values())
    if confidence < least or max(scores.values()) - rivals[best] > _OTHER_LANGUAGE:
        return None
    data = language_data(best)
    everyday = data is None or not set(words).isdisjoint(data.detection.common)
    return best if everyday or standing == "opening" or count >= _SENTENCE_WORDS else None


def _telling(text: str, codes: tuple[str, ...], current: str) -> str:
    """The text in lower case, without names, numbers and murmurs."""
    from text_to_num import alpha2digit  # type: ignore[import-untyped,unused-ignore]

    words = text.encode(errors="replace").decode().split()
    # A capital shows a name, unless it opens a sentence or is a German noun's.
    capitals = [word.lstrip("¿¡\"'(")[:1].isupper() and not text.isupper() for word in words]
    common = {w for data in filter(None, map(language_data, codes)) for w in data.detection.common}
    kept = []
    for i, word in enumerate(words):
        opens = i == 0 or words[i - 1][-1] in ".?!"
        paired = any(capitals[i + 1 : i + 2]) and word[-1].isalpha()
        everyday = not common.isdisjoint(_WORD.findall(word.lower()))
        if not capitals[i] or everyday or (opens and not paired):
            kept.append(word.lower())
    sample = " ".join(kept)
    for code in codes:
        with suppress(ValueError):  # It knows only a few languages.
            sample = alpha2digit(sample, code, 2)
    return " ".join(_murmurs(current).sub(" ", _CODE.sub(" ", sample)).split())


@lru_cache(128)
def _murmurs(current: str) -> re.Pattern[str]:
    """The call's own, and English ones, which speakers of every language use."""
    files = filter(None, map(language_data, (current, "en")))
    phrases = {phrase for data in files for phrase in data.murmurs}
    longest_first = sorted(phrases, key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b[,.!]?")


@lru_cache(128)
def _names(codes: tuple[str, ...], *, english: bool = True) -> dict[str, str]:
    from babel import Locale, localedata

    spoken = [code for code in (*codes, *["en"] * english) if localedata.exists(code)]
    names = ((Locale(each).languages.get(code), code) for each in spoken for code in codes)
    return {name.lower(): code for name, code in names if name}


@cache
def _classifier() -> Any:
    from py3langid import langid  # type: ignore[import-untyped,unused-ignore]

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
