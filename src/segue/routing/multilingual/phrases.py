"""The patterns of `phrases.toml`. Each covers every language, since a text names none."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path

_TABLES: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text("utf-8")
)
COMMON = {code: frozenset(table["common"].split()) for code, table in _TABLES.items()}


def fold(text: str) -> str:
    """Lower case, with one kind of apostrophe and of space."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())


@cache
def pattern(key: str, code: str | None = None) -> re.Pattern[str]:
    """The key's phrases as whole words, in one language or in all."""
    tables = [_TABLES[code]] if code else _TABLES.values()
    phrases = "|".join(table[key] for table in tables if key in table)
    return re.compile(rf"(?<!\w)(?:{phrases})(?:(?<=')|(?!\w))")
