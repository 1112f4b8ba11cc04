"""The operator's secrets: filled into requests, and masked in whatever comes back."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import SecretStr
from pydantic_core import to_json

from segue.agent import templates
from segue.errors import SegueError

MASK = "[secret]"


def secrets_in(value: Any) -> list[str]:
    """The names that the templates inside a JSON value use."""
    paths = (path for text in templates.texts_in(value) for path in templates.paths(text))
    split = map(templates.split, paths)
    return list(dict.fromkeys(p[1] for p in split if len(p) > 1 and p[0] == "secrets"))


class Secrets:
    """Holds the secrets and patterns for their encoded forms. Names are case-insensitive."""

    def __init__(self, secrets: Mapping[str, SecretStr]) -> None:
        self._values = {name.lower(): each.get_secret_value() for name, each in secrets.items()}
        # Longest first, since one secret may begin with another.
        values = sorted({each.get_secret_value().strip() for each in secrets.values()}, key=len)
        forms = [form for value in reversed(values) if value for form in _forms(value)]
        self._forms = [(_anchor(form), "".join(map(_spellings, form))) for form in forms]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._values

    def scope(self, value: Any) -> dict[str, Any]:
        """A template scope with only the secrets that `value` uses."""
        names = secrets_in(value)
        if missing := [name for name in names if name not in self]:
            raise SegueError(f"The secret '{missing[0]}' is not set on this server.")
        return {"secrets": {name: self._values[name.lower()] for name in names}}

    def shown_in(self, text: str) -> bool:
        return self.strike(text) != text

    def strike(self, text: str) -> str:
        pattern = self._pattern(text)
        return pattern.sub(MASK, text) if pattern else text

    def clean(self, value: Any) -> Any:
        """A JSON value with no secret in it, and no number that JSON cannot hold."""
        text = to_json(value, inf_nan_mode="null").decode()
        pattern, value = self._pattern(text), json.loads(text)
        return _struck(value, pattern) if pattern else value

    def _pattern(self, text: str) -> re.Pattern[str] | None:
        """For the forms that `text` may hold. Searching for all of them would stall the loop."""
        lower = text.lower()
        likely = [pattern for anchor, pattern in self._forms if anchor in lower]
        return re.compile("|".join(likely), re.IGNORECASE) if likely else None


def _struck(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return pattern.sub(MASK, value)
    if isinstance(value, dict):
        return {_struck(key, pattern): _struck(each, pattern) for key, each in value.items()}
    if isinstance(value, list):
        return [_struck(each, pattern) for each in value]
    return MASK if type(value) in (int, float) and pattern.search(str(value)) else value


def _anchor(form: str) -> str:
    """The longest part that no escaping changes."""
    return max(re.split(r"[^A-Za-z0-9]", form), key=len).lower()


def _forms(secret: str) -> Iterator[str]:
    yield secret
    # Basic authentication puts it in base 64, at any of three offsets.
    for offset in range(3):
        data = bytes(offset) + secret.encode(errors="replace")
        own = base64.b64encode(data).decode()[-(-offset * 4 // 3) : len(data) * 4 // 3]
        if len(own) >= 6:
            yield own


def _spellings(character: str) -> str:
    """Services escape different characters, so each one may come back in any form."""
    if character.isascii() and character.isalnum():
        return character
    data = character.encode(errors="replace")
    literals = {character, data.decode("latin-1"), html.escape(character)}
    literals |= {"+", "%2B"} if character == " " else set()
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in data)
    entity = f"&#(?:0*{ord(character)}|x0*{ord(character):x});"
    # JSON inside JSON doubles each backslash.
    escapes = (json.dumps(character)[1:-1], f"\\u{ord(character):04x}", f"\\{character}")
    nested = (re.escape(each).replace("\\\\", r"\\{1,7}") for each in dict.fromkeys(escapes))
    plain = map(re.escape, sorted(literals, key=lambda each: (-len(each), each)))
    return f"(?:{'|'.join([percent, entity, *nested, *plain])})"
