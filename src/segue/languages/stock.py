"""Loads a language's file. `language_data("es-MX").yes` holds "sí", "vale" and the like."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

_FOLDER = files("segue.languages") / "data"
SHIPPED = tuple(sorted(each.name[:-5] for each in _FOLDER.iterdir() if each.name.endswith(".toml")))


class LanguageData(BaseModel):
    """One language's file. Words and phrases are in lower case, with their accents."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    """In English, as a model is told it."""
    yes: tuple[str, ...]
    no: tuple[str, ...]
    murmurs: tuple[str, ...]
    """What a listener says to show that they are following."""


def code_of(tag: str | None) -> str:
    """`es` for `es-MX`. A call with no language is taken to be in English."""
    return re.split("[-_]", tag or "en")[0].lower()


def language_data(tag: str | None) -> LanguageData | None:
    """None for a language that has no file."""
    code = code_of(tag)
    return _load(code) if code in SHIPPED else None


@cache
def _load(code: str) -> LanguageData:
    return LanguageData.model_validate(tomllib.loads((_FOLDER / f"{code}.toml").read_text("utf-8")))
