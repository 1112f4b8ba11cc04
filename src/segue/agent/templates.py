"""`{{root.path}}` tokens in an author's text. What is filled in is never scanned again."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from segue.agent.lines import in_language, versions
from segue.agent.problems import near_miss

PROMPT_ROOTS = ("userdata", "vars", "system_vars", "collected", "hours", "remembered")
STEP_ROOTS = (*PROMPT_ROOTS, "args", "tooldata")
REQUEST_ROOTS = (*STEP_ROOTS, "secrets", "request")
REQUEST_VALUES = ("id", "call_id")
SYSTEM_VARS = (
    "human_phone_number",
    "agent_phone_number",
    "direction",
    "now",
    "date",
    "time",
    "language",
)

Scope = Mapping[str, Any]

_TOKEN = re.compile(r"\\\{\{|\{\{([^{}]{0,200})\}\}")
_PATH = re.compile(r"[\w-]+(\.[\w-]+|\[\d{1,9}\])*")
# Liquid's form is the documented one. Those of Jinja, JavaScript and Python mean the same.
_FILTER = r"\|\s*(?:default|fallback)\b\s*"
_QUOTED = r"""(?P<quoted>"[^"]*"|'[^']*'|“[^”]*”)"""
_JSON = r"(?P<json>-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|true|false)"
_DEFAULTS = (
    re.compile(rf"(?:{_FILTER}[:=]?|\|\|?|\?\?|or\b)\s*(?:{_QUOTED}|{_JSON})"),
    re.compile(rf"{_FILTER}\(\s*(?:{_QUOTED}|{_JSON})\s*(?:,\s*[Tt]rue\s*)?\)"),
    re.compile(rf"{_FILTER}[:=]\s*(?P<words>\w[\w -]*)"),
)
_AFTER_PATH = re.compile(r"\||\?\?|(?<=\s)or\s")


class TokenPath(str):
    """A token's path. It carries the token's default, so that `lookup` agrees with `render`."""

    default: Any = None
    unread: str = ""
    """What follows the path, if that is not a default."""


def escape(text: str) -> str:
    """A template that renders as exactly `text`."""
    return text.replace("{{", "\\{{")


def paths(template: str) -> Iterator[TokenPath]:
    tokens = (match for text in versions(template) for match in _TOKEN.finditer(text))
    return (_read(match[1]) for match in tokens if match[1] is not None)


def first_value(template: str, wanted: Callable[[TokenPath], bool] = bool) -> re.Match[str] | None:
    """The first token whose path is `wanted`."""
    tokens = (match for match in _TOKEN.finditer(template) if match[1] is not None)
    return next((match for match in tokens if wanted(_read(match[1]))), None)


def lone_path(template: str) -> TokenPath | None:
    """The path, if the template is one token and nothing else."""
    lone = _TOKEN.fullmatch(template)
    return _read(lone[1]) if lone and lone[1] else None


def _read(inside: str) -> TokenPath:
    after = _AFTER_PATH.search(inside)
    cut = after.start() if after else len(inside)
    path, rest = TokenPath(inside[:cut].strip()), inside[cut:].strip()
    found = next(filter(None, (form.fullmatch(rest) for form in _DEFAULTS)), None)
    if found is None:
        path.unread = rest
    elif found.lastgroup == "quoted":
        path.default = found["quoted"][1:-1]
    else:
        path.default = json.loads(found["json"]) if found.lastgroup == "json" else found["words"]
    return path


def faults(template: str, roots: Collection[str] = PROMPT_ROOTS) -> Iterator[str]:
    for path in paths(template):
        root, _, rest = path.partition(".")
        token = "{{" + path + "}}"
        if root not in roots:
            hint = near_miss(root, roots) or f"; use one of {', '.join(roots)}"
            yield f"{token} has the unknown root '{root}'{hint}"
        elif not (rest or path == "args") or not _PATH.fullmatch(path):
            yield f"{token} should name a value, as in {{{{{root}.name}}}}"
        elif root == "system_vars" and rest not in SYSTEM_VARS:
            yield f"{token} is not a system variable{near_miss(rest, SYSTEM_VARS)}"
        elif root == "request" and rest not in REQUEST_VALUES:
            yield f"{token} is not known; use request.id or request.call_id"
        elif path.unread:
            yield (
                f"{token} cannot take `{path.unread[:60]}`; only a default can follow a name, "
                f'as in {{{{{path} | default: "text"}}}}'
            )
        elif root == "secrets" and path.default is not None:
            yield f"{token} cannot have a default: a secret belongs in the operator's settings"


def lookup(scope: Any, path: str) -> Any:
    """The value at a dotted path, or None. A token's default replaces one that is empty."""
    value = descend(scope, split(path))
    default = path.default if isinstance(path, TokenPath) else None
    return default if default is not None and _is_empty(value) else value


def _is_empty(value: Any) -> bool:
    # 0 and false are answers, so they are kept.
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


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
    """Fill in the tokens, passing each value through `encode`. A missing value is empty.

    Of a line that is given per language, the one for `system_vars.language` is used.
    """

    def fill(match: re.Match[str]) -> str:
        return "{{" if match[1] is None else encode(as_text(lookup(scope, _read(match[1]))))

    return _TOKEN.sub(fill, in_language(template, descend(scope, ("system_vars", "language"))))


def fill(value: Any, scope: Scope) -> Any:
    """Render each text inside a JSON value. A token that stands alone keeps its JSON type."""
    if isinstance(value, Mapping):
        return {key: fill(each, scope) for key, each in value.items()}
    if isinstance(value, list):
        return [fill(each, scope) for each in value]
    if not isinstance(value, str):
        return value
    path = lone_path(value)
    return render(value, scope) if path is None else lookup(scope, path)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)
