"""Reads the tool calls in a piece of text that is known, or likely, to hold nothing else."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from segue.call.ports import ToolSpec
from segue.providers.machine_text.markers import MARKER

Tools = Mapping[str, ToolSpec]

MAX_CHARACTERS = 50_000
_NAME_KEYS = ("name", "tool", "tool_name", "function", "action", "recipient_name")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
_WRAPPER_KEYS = ("function", "function_call", "tool_call", "tool_calls", "tool_uses")
CALL_KEYS = frozenset((*_NAME_KEYS, *ARGUMENT_KEYS, *_WRAPPER_KEYS, "id", "type", "tool_call_id"))
"""An object with any other key is not a call."""

_FUNCTION = re.compile(r'<(?:function=|(?:｜DSML｜)?invoke name=")([\w.-]{1,80})"?>')
_PARAMETER = re.compile(
    r'<(?:parameter=|(?:｜DSML｜)?parameter name="|arg_key>)([\w.-]{1,80})'
    r"(?:</arg_key>\s*<arg_value>|[^<>]{0,40}>)"
)
_PARAMETER_END = re.compile(r"</(?:(?:｜DSML｜)?parameter|arg_value)>")
_FUNCTION_END = re.compile(r"</(?:function|(?:｜DSML｜)?invoke)>")
_WRAPPING = re.compile(rf"{MARKER.pattern}|```\w*|</s>", re.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "null": None}
_UNREADABLE = (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError)


@dataclass(frozen=True, slots=True)
class WrittenCall:
    name: str
    arguments: dict[str, Any]


def read_calls(text: str, tools: Tools) -> list[WrittenCall]:
    """Empty unless all of the text's calls are well formed. They may name any tool."""
    if len(text) <= MAX_CHARACTERS:
        for read in (_with_parameter_tags, _as_json, _as_code):
            with suppress(*_UNREADABLE):
                if calls := list(read(text, tools)):
                    json.dumps([call.arguments for call in calls], allow_nan=False)
                    return calls
    return []


def _with_parameter_tags(text: str, tools: Tools) -> Iterator[WrittenCall]:
    """Qwen's, Claude's, DeepSeek's and GLM's XML."""
    _, *parts = _FUNCTION.split(text)
    if not parts and (glm := re.match(r"<tool_call>\s*([\w.-]+)\s*(?=<arg_key>|</tool_c)", text)):
        parts = [glm[1], text[glm.end() :].replace("</tool_call>", "</function>")]
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        inside, _ = _FUNCTION_END.split(body, maxsplit=1)
        before, *pairs = _PARAMETER.split(inside)
        if before.strip():
            raise ValueError("The arguments are not in tags.")
        arguments = {}
        for key, rest in zip(pairs[::2], pairs[1::2], strict=True):
            value, _ = _PARAMETER_END.split(rest, maxsplit=1)
            arguments[key] = _typed(value.strip(), tools.get(name), key)
        yield WrittenCall(name, arguments)


def _typed(text: str, tool: ToolSpec | None, key: str) -> Any:
    """XML does not tell the string `12` from the number, so the schema does."""
    schema = tool.parameters.get("properties", {}).get(key) if tool else None
    if isinstance(schema, Mapping):
        kinds = [each.get("type") for each in (schema, *schema.get("anyOf", ())) if each]
        if "string" in str(kinds) or text in schema.get("enum", ()):
            return None if text == "null" else text
    with suppress(*_UNREADABLE):
        return _literal(ast.parse(text, mode="eval").body)
    return text


def _as_json(text: str, tools: Tools) -> Iterator[WrittenCall]:
    """Objects that each describe a call, or are the arguments of the tool named before them."""
    at = 0
    while (start := text.find("{", at)) >= 0:
        header = text[at:start]
        if "(" in header:
            raise ValueError("This is code.")
        value, at = json.JSONDecoder(strict=False).raw_decode(text, start)
        words = re.findall(r"[\w-]+", _WRAPPING.sub(" ", header))
        if words:
            yield WrittenCall(next((word for word in words if word in tools), words[0]), value)
        else:
            yield from _described(value, tools)


def _described(value: Any, tools: Tools) -> Iterator[WrittenCall]:
    if isinstance(value, list):
        for each in value:
            yield from _described(each, tools)
        return
    if not isinstance(value, dict) or not value.keys() <= CALL_KEYS:
        raise ValueError("This is other data.")
    if inner := [value[k] for k in _WRAPPER_KEYS if isinstance(value.get(k), dict | list)]:
        yield from _described(inner, tools)
        return
    names = [str(value[key]) for key in _NAME_KEYS if key in value]
    name = names[0].removeprefix("functions.") if names else ""
    given = [value[key] for key in ARGUMENT_KEYS if key in value]
    if not (name in tools or (name and given)):
        raise ValueError("This is other data with the same keys.")
    arguments = (given[0] if given else None) or {}
    arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    if not isinstance(arguments, dict):
        raise ValueError("The arguments are not an object.")
    yield WrittenCall(name, arguments)


def _as_code(text: str, tools: Tools) -> Iterator[WrittenCall]:
    """`name(key=value)`, `name({...})`, or a list of them. The text is parsed, and never run."""
    code = _WRAPPING.sub("", text).strip()
    for statement in ast.parse(code).body:
        if not isinstance(statement, ast.Expr):
            raise ValueError("This is a program.")
        value = statement.value
        for node in value.elts if isinstance(value, ast.List) else [value]:
            if isinstance(node, ast.Call):
                yield _call(node)
            else:
                yield from _described(_literal(node), tools)


def _call(node: ast.Call) -> WrittenCall:
    name = ast.unparse(node.func).rpartition(".")[2]
    if name == "print" and isinstance(inner := node.args[0], ast.Call):  # As Gemini writes it.
        return _call(inner)
    arguments = {each.arg: _literal(each.value) for each in node.keywords if each.arg}
    for value in map(_literal, node.args):
        if not isinstance(value, dict):
            raise ValueError("An argument has no name.")
        arguments |= value
    return WrittenCall(name, arguments)


def _literal(node: ast.expr) -> Any:
    """A Python or JavaScript literal."""
    match node:
        case ast.Name():
            return _CONSTANTS[node.id]
        case ast.List() | ast.Tuple():
            return list(map(_literal, node.elts))
        case ast.Dict():
            keys = (k.id if isinstance(k, ast.Name) else k and _literal(k) for k in node.keys)
            return dict(zip(map(str, keys), map(_literal, node.values), strict=True))
    return ast.literal_eval(node)
