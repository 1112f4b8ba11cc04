"""An agent as a person would write it in the native format: no defaults, and short forms."""

import io
import sys
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from segue.agent.lines import PerLanguage
from segue.agent.model import Agent
from segue.agent.schema import Schema

_FIRST = ("name", "to", "when", "url", "channel", "pipeline", "description", "instructions")
_LAST = ("tools", "hooks", "routes", "stages")


def as_yaml(agent: Agent | dict[str, Any]) -> str:
    return _dump(_plain(agent), flow=False)


def as_flow_yaml(value: Any) -> str:
    """One line that can stand anywhere, even between brackets."""
    # Inside a list, a mapping of one key would be written without its braces.
    return _dump({"k": _plain(value, blocks=False)}, flow=True).strip()[len("{k: ") : -1]


def _dump(value: Any, *, flow: bool) -> str:
    yaml, text = YAML(), io.StringIO()
    if not flow:
        yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.default_flow_style = flow
    yaml.width = sys.maxsize  # Folding a line can change the spaces in it.
    yaml.dump(value, text)
    return text.getvalue()


def _plain(value: Any, blocks: bool = True) -> Any:
    if isinstance(value, Schema):
        return _short(value, _changed(value))
    if isinstance(value, PerLanguage):
        return _plain(dict(value.texts))
    if isinstance(value, dict):
        return {_line(key): _plain(each, blocks) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, blocks) for each in value]
    if isinstance(value, str):
        return LiteralScalarString(value) if blocks and _suits_a_block(value) else _line(value)
    return value


def _line(text: str) -> str:
    # Only double quotes keep every kind of line break as it is.
    return text if text.isprintable() else DoubleQuotedScalarString(text)


def _changed(model: BaseModel) -> dict[str, Any]:
    fields = type(model).model_fields
    names = [name for name in _FIRST if name in fields]
    names += [name for name in fields if name not in _FIRST + _LAST]
    names += [name for name in _LAST if name in fields]
    # A default can depend on another key: a request with a body is a POST.
    implied = type(model).model_validate
    kept = {
        name: getattr(model, name)
        for name in names
        if getattr(model, name) != fields[name].get_default(call_default_factory=True)
        or isinstance(getattr(model, name), PerLanguage)
    }
    if implied({fields[name].alias or name: each for name, each in kept.items()}) != model:
        kept = {name: getattr(model, name) for name in names}
    whole = {name: int(n) for name, n in kept.items() if _is_whole(n, fields[name].annotation)}
    return {fields[name].alias or name: _plain(each) for name, each in (kept | whole).items()}


def _is_whole(value: Any, annotation: Any) -> bool:
    return annotation is float and value == int(value)


def _short(model: Schema, full: dict[str, Any]) -> Any:
    """The short form, which is its only key's value, if that reads back as the same model."""
    if len(full) == 1 and isinstance(only := next(iter(full.values())), str):
        try:
            return only if type(model).model_validate(only) == model else full
        except ValidationError:
            return full
    return full


def _suits_a_block(text: str) -> bool:
    lines = text.split("\n")
    plain = all(line.isprintable() and line == line.rstrip() for line in lines)
    return len(lines) > 1 and plain and text[0].strip() != "" and not text.endswith("\n\n")
