"""A tool's arguments and address, as native steps."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from keyword import iskeyword
from typing import Any
from urllib.parse import unquote

from segue.agent.templates import as_text, texts_in
from segue.formats.exports.builder import Builder, filled, within
from segue.formats.exports.part import Part
from segue.formats.exports.secrets import has_a_known_key, looks_like_a_key, names_a_key
from segue.formats.exports.variables import TOKEN, identifier
from segue.formats.translation import Native

MAX_TIMEOUT_S = 120
_TOOL_TIMEOUT_S = 60
_LONG_ID = re.compile(r"(?=(?:\D*\d){3})[\w-]{24,}")


@dataclass
class Arguments:
    schema: Native | None = None
    """What the model is asked for."""
    values: Native = field(default_factory=dict)
    """A template for each, by the name that the backend knows."""
    optional: list[str] = field(default_factory=list)

    def whole(self, tool: Part) -> tuple[list[Native], Any]:
        """Steps to run first, and the arguments as one object, less those that were not given."""
        if self.values and all(v == f"{{{{args.{n}}}}}" for n, v in self.values.items()):
            return [], "{{args}}"
        if not self.optional:
            return [], self.values
        if _only_in_a_request(self.values):
            tool.warn(
                "beside a key or the call's id, an argument that is not given is sent as null"
            )
            return [], self.values
        certain = {name: each for name, each in self.values.items() if name not in self.optional}
        steps: list[Native] = [{"set_variable": {"tooldata.args": certain}}]
        steps += [self._if_given(name, f"tooldata.args.{name}") for name in self.optional]
        return steps, "{{tooldata.args}}"

    def saved(self, builder: Builder) -> list[Native]:
        """Steps that keep each argument as a variable."""
        kept = {name: each for name, each in self.values.items() if not _only_in_a_request(each)}
        paths = {name: builder.variables.saved(name) for name in kept}
        certain = {paths[name]: each for name, each in kept.items() if name not in self.optional}
        steps: list[Native] = [{"set_variable": certain}] if certain else []
        return steps + [self._if_given(name, paths[name]) for name in self.optional]

    def _if_given(self, name: str, path: str) -> Native:
        then = [{"set_variable": {path: self.values[name]}}]
        return {"if": f"{expression('args.' + name)} != null", "then": then}


def _only_in_a_request(value: Any) -> bool:
    """Whether it holds a token that no variable can be set to."""
    return any("{{secrets." in text or "{{request." in text for text in texts_in(value))


def expression(path: str) -> str:
    """A template's path as a guard writes it."""
    root, *parts = re.findall(r"[^.\[\]]+", path)
    usable = (each.isidentifier() and not iskeyword(each) for each in parts)
    return str(root) + "".join(
        f".{p}" if ok else f'["{p}"]' for p, ok in zip(parts, usable, strict=True)
    )


def arguments(builder: Builder, part: Part, key: str) -> Arguments:
    """From the JSON Schema at `key`. A property with a fixed value is kept from the model."""
    schema, found = _tidy(part.mapping(key)), Arguments()
    holder = part.reading.part(schema, (*part.place, key))
    holder.dropped = True  # It is copied whole, so none of its keys is lost.
    properties, required, wanted = {}, [], holder.texts("required")
    for name, each in holder.mapping("properties").items():
        if (fixed := _fixed(name, each)) not in (None, ""):
            found.values[name] = value(builder, name, fixed, part, key)
            continue
        builder.secrets.unusable.update(_nested_keys(each))
        own = name if re.fullmatch(r"[\w-]+", name) else identifier(name)
        properties[own], found.values[name] = each, f"{{{{args.{own}}}}}"
        if name in wanted:
            required.append(own)
        elif own == name:
            found.optional.append(name)
    if properties:
        found.schema = filled(
            {"type": "object"} | schema | {"properties": properties, "required": required}
        )
    return found


def _fixed(name: str, schema: Any) -> Any:
    """A property's value, if it is not for the model to give. Nor is a key, however it is given."""
    if not isinstance(schema, Mapping):
        return None
    if (fixed := schema.get("const", schema.get("value"))) is not None:
        return fixed
    choices = schema.get("enum")
    only = choices[0] if isinstance(choices, list) and len(choices) == 1 else None
    if "{{" in str(default := schema.get("default")):
        return default
    given = only if default is None else default
    return given if isinstance(given, str) and _is_a_key(name, given) else None


def _is_a_key(name: str, given: str) -> bool:
    return names_a_key(name) or looks_like_a_key(given)


def _nested_keys(schema: Any) -> Iterator[str]:
    properties = schema.get("properties") if isinstance(schema, Mapping) else None
    for name, each in properties.items() if isinstance(properties, Mapping) else ():
        fixed = _fixed(str(name), each)
        if isinstance(fixed, str) and "{{" not in fixed and _is_a_key(str(name), fixed):
            yield fixed
        yield from _nested_keys(each)


def _tidy(schema: Any) -> Any:
    """Without the blanks that a dashboard's form leaves. An empty `enum` would refuse any value."""
    if not isinstance(schema, Mapping):
        return schema
    blank: tuple[tuple[str, Any], ...] = (
        ("enum", []),
        ("default", ""),
        ("description", ""),
        ("value", ""),
    )
    return {key: _tidy(each) for key, each in schema.items() if (key, each) not in blank}


def value(builder: Builder, name: str, given: Any, part: Part, key: str) -> Any:
    """A value in a request, as a template. A key becomes a secret."""
    if isinstance(given, Mapping):
        return {str(n): value(builder, str(n), each, part, key) for n, each in given.items()}
    if isinstance(given, list):
        return [value(builder, name, each, part, key) for each in given]
    if not isinstance(given, str) or not given.strip():
        return given
    variables = builder.variables
    if _is_a_key(name, given):
        if not (token := TOKEN.search(given)):
            return builder.secrets.take(given.strip(), name, part, key)
        inside = token[1].strip()
        if inside.isupper() and identifier(inside) not in variables.secrets:
            # A name in capitals is filled in by the owner's deployment script, not by a call.
            variables.secrets[identifier(inside)] = builder.secrets.take(
                token[0], inside, part, key
            )
    return variables.template(given, part, key, request=True)


def values(builder: Builder, part: Part, key: str) -> dict[str, str]:
    """Headers, or a query."""
    given = part.mapping(key).items()
    return {
        n.strip(): value(builder, n, as_text(each), part, key) for n, each in given if n.strip()
    }


def address(builder: Builder, part: Part, key: str, *, mcp: bool = False) -> str:
    """Hosted MCP servers put the account's key in the path, so there any long id is one."""

    def in_path(match: re.Match[str]) -> str:
        text = match[2]
        if has_a_known_key(match[0]) or (mcp and _LONG_ID.fullmatch(text)):
            return match[1] + builder.secrets.take(text, "mcp_key" if mcp else "path", part, key)
        return match[0]

    def secret(match: re.Match[str], name: str) -> str:
        text = unquote(match[2])
        if "{{" in text or not _is_a_key(name, text):
            return match[0]
        return match[1] + builder.secrets.take(text, name, part, key)

    written = part.text(key)
    if not re.match(r"https?://|\{\{", written):
        # Shared files often have a placeholder, which the owner fills in when deploying.
        start, slash, rest = written.partition("/")
        name = identifier(start).lower() if start else "base_url"
        part.warn(
            f"is not a web address, so it now starts with vars.{name}; give that a default", key
        )
        written = f"{{{{{name}}}}}{slash}{rest}"
    url = builder.variables.template(written, part, key, request=True)
    url = re.sub(r"(?<=://)([^/:@?#]*:)([^/@?#]+)(?=@)", lambda m: secret(m, "password"), url)
    url = re.sub(r"(?<=[?&])([^=&#?]+=)([^&#]+)", lambda m: secret(m, m[1]), url)
    return re.sub(r"(?<!/)(/(?:bot\d+:)?)([\w.-]{20,})", in_path, url)


def timeout(part: Part, key: str, per_second: int = 1) -> float | None:
    given = part.number(key)
    return within(given / per_second, 1, MAX_TIMEOUT_S, part, key) if given else None


def running(steps: list[Native]) -> Native:
    """A tool's keys for these steps: the short form if it fits, and time for its request."""
    longest = max((step["http"].get("timeout_s", 0) for step in steps if "http" in step), default=0)
    own = {"timeout_s": longest + 5} if longest >= _TOOL_TIMEOUT_S else {}
    return own | (steps[0] if [list(step) for step in steps] == [["http"]] else {"steps": steps})


def result_path(written: str) -> str:
    return re.sub(r"""\[["']([^"']*)["']\]""", r".\1", written).removeprefix("$").strip(".") or "."
