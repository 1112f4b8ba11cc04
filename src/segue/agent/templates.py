"""`{{root.path}}` tokens in an author's text. What is filled in is never scanned again."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from segue.agent.problems import near_miss

PROMPT_ROOTS = ("userdata", "vars", "system_vars", "collected")
STEP_ROOTS = (*PROMPT_ROOTS, "args", "tooldata")
REQUEST_ROOTS = (*STEP_ROOTS, "secrets")
SYSTEM_VARS = ("human_phone_number", "agent_phone_number", "direction", "now", "date", "time")

Scope = Mapping[str, Any]

_TOKEN = re.compile(r"\\\{\{|\{\{([^{}]{0,200})\}\}")
_PATH = re.compile(r"[\w-]+(\.[\w-]+|\[\d{1,9}\])*")


def escape(text: str) -> str:
    """A template that renders as exactly `text`."""
    return text.replace("{{", "\\{{")


def paths(template: str) -> Iterator[str]:
    return (match[1].strip() for match in _TOKEN.finditer(template) if match[1] is not None)


def faults(template: str, roots: Collection[str] = PROMPT_ROOTS) -> Iterator[str]:
    for path in paths(template):
        root, _, rest = path.partition(".")
        token = "{{" + path + "}}"
        if root not in roots:
            hint = near_miss(root, roots) or f"; use one of {', '.join(roots)}"
            yield f"{token} has the unknown root '{root}'{hint}"
        elif not rest or not _PATH.fullmatch(path):
            yield f"{token} should name a value, as in {{{{{root}.name}}}}"
        elif root == "system_vars" and rest not in SYSTEM_VARS:
            yield f"{token} is not a system variable{near_miss(rest, SYSTEM_VARS)}"


def lookup(scope: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    return descend(scope, split(path))


def split(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path)


def descend(scope: Any, parts: Iterable[str]) -> Any:
    for part in parts:
        if isinstance(scope, Mapping):
            scope = scope.get(part)
        elif isinstance(scope, list) and re.fullmatch(r"[0-9]{1,9}", part):
            scope = scope[int(part)] if int(part) < len(scope) else None
        else:
            return None
    return scope


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def render(template: str, scope: Scope, encode: Callable[[str], str] = str) -> str:
    """Fill in the tokens, passing each value through `encode`. A missing value is empty."""

    def fill(match: re.Match[str]) -> str:
        return "{{" if match[1] is None else encode(as_text(lookup(scope, match[1].strip())))

    return _TOKEN.sub(fill, template)


def fill(value: Any, scope: Scope) -> Any:
    """Render each text inside a JSON value. A token that stands alone keeps its JSON type."""
    if isinstance(value, Mapping):
        return {key: fill(each, scope) for key, each in value.items()}
    if isinstance(value, list):
        return [fill(each, scope) for each in value]
    if not isinstance(value, str):
        return value
    lone = _TOKEN.fullmatch(value)
    return lookup(scope, lone[1].strip()) if lone and lone[1] else render(value, scope)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)
