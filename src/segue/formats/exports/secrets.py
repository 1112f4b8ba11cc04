"""Takes the keys out of an export, and names a secret for each."""

import re
from typing import Any

from segue.agent.model import slug
from segue.formats.exports.part import Part

REMOVED = "[key removed]"

_NAME = re.compile(
    r"(^|_)(key|pass|passwd|pwd|auth|authentication|signature|sig|cookie|credentials?|jwt|bearer)$"
    r"|^appid$|token$|api_?key|secret($|_)|password|(^|_)authorization$"
)
_NOT_A_KEY = re.compile(r"(idempotency|sort|cache|partition)_key")
_KNOWN_FORM = re.compile(
    r"\b(?:sk-|[sr]k_(?:live|test)_|cal_(?:live|test)_|key_(?=[0-9a-f]{20})|xox[abp]-|gh[po]_|pit-"
    r"|AIza|eyJ|bot\d{6,12}:)(?=[\w.-]{0,200}\d)[\w.-]{19,}\w"
)
_LABELLED = re.compile(
    r"(?i)(\bbearer +|(?:api[ _-]?key|token|secret)[\"'`]? ?[:=] ?[\"'`]?)"
    r"(?=[\w+/.-]{0,200}\d)[\w+/.-]{19,}\w=*"
)
"""A key in prose, of any form, after the word that says what it is."""
_RANDOM = re.compile(r"(?=[^\d]*\d)(?=[^a-zA-Z]*[a-zA-Z])[A-Za-z0-9+/_=]{32,}")
_SCHEME = re.compile(r"(?i)(bearer|basic|token) +")
_SHORTEST_SOUGHT = 12


def names_a_key(name: str) -> bool:
    words = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
    return bool(_NAME.search(words)) and not _NOT_A_KEY.search(words)


def has_a_known_key(text: str) -> bool:
    return bool(_KNOWN_FORM.search(text))


def looks_like_a_key(value: str) -> bool:
    return has_a_known_key(value) or value.startswith("Bearer ") or bool(_RANDOM.fullmatch(value))


class Secrets:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        """By value, so that tools which share a key share its secret."""
        self._taken: set[str] = set()
        self.unusable: set[str] = set()
        """Keys in a place where no secret can stand, which are only removed."""

    def take(self, value: str, name: str, part: Part, *keys: str) -> str:
        """The template that stands for `value`. A scheme such as `Bearer` stays in front."""
        scheme = match[0] if (match := _SCHEME.match(value)) else ""
        value = value.removeprefix(scheme)
        if value not in self._names:
            name = slug(name).upper()[:60] or "KEY"
            name += f"_{len(self._taken) + 1}" if name in self._taken else ""
            self._names[value] = name
            self._taken.add(name)
            part.warn(f"is now the secret {name}; set SEGUE_SECRETS_{name} to its value", *keys)
        return f"{scheme}{{{{secrets.{self._names[value]}}}}}"

    def strike(self, value: Any) -> Any:
        """`value` without the keys that its texts still hold, as a prompt may."""
        if isinstance(value, dict):
            return {key: self.strike(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.strike(each) for each in value]
        if not isinstance(value, str) or len(value) < _SHORTEST_SOUGHT:
            return value
        for key in (*self._names, *self.unusable):
            # A placeholder such as YOUR_API_KEY may also be the name of its secret.
            if len(key) >= _SHORTEST_SOUGHT and key not in self._taken:
                value = value.replace(key, REMOVED)
        return _LABELLED.sub(rf"\1{REMOVED}", _KNOWN_FORM.sub(REMOVED, value))
