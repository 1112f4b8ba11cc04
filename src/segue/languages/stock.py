"""Loads a language's file. `language_data("es-MX").yes` holds "sí", "vale" and the like."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path

from segue.languages.schema import LanguageData, Lines
from segue.languages.tags import code_of

__all__ = ["SHIPPED", "code_of", "data_or_english", "language_data", "name_of", "stock_lines"]

_FOLDER = Path(__file__).with_name("data")
SHIPPED = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def language_data(tag: str | None) -> LanguageData | None:
    """None for a language that has no file."""
    code = code_of(tag)
    return _load(code) if code in SHIPPED else None


def data_or_english(tag: str | None) -> LanguageData:
    return language_data(tag) or _load("en")


def stock_lines(tag: str | None) -> Lines:
    return data_or_english(tag).lines


@lru_cache(128)
def name_of(tag: str) -> str | None:
    """The language's name in English. None if the tag names no language."""
    if data := language_data(tag):
        return data.name
    from babel import Locale  # Slow to import.

    name: str | None = Locale("en").languages.get(code_of(tag))
    return name


@cache
def _load(code: str) -> LanguageData:
    return LanguageData.model_validate(tomllib.loads((_FOLDER / f"{code}.toml").read_text("utf-8")))
