"""Checks a value against an author's JSON Schema, and fills in what either leaves out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from operator import getitem
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import ValidationError, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from segue.agent.string_formats import FORMATS, fits

_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_NAMED_SUBSCHEMAS = ("properties", "patternProperties", "$defs", "definitions")

# Not the library's own checks, which depend on what else happens to be installed.
_FORMATS = FormatChecker(formats=())
for _name in FORMATS:
    _FORMATS.checks(_name)(partial(fits, _name))


def value_fault(schema: Mapping[str, Any], value: Any) -> str | None:
    # The empty registry stops a `$ref` from being fetched over the network.
    validator = Draft202012Validator(dict(schema), registry=Registry(), format_checker=_FORMATS)
    try:
        error = best_match(validator.iter_errors(value))
    except (Unresolvable, RecursionError):
        return "its schema has a $ref that cannot be resolved"
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {_message(error)}" if place else _message(error)


def _message(error: ValidationError) -> str:
    # Where a value may also be null, the format is the more useful of the two complaints.
    for each in (error, *(error.context or ())):
        if each.validator == "format":
            return f"{str(each.instance)[:80]!r} is not {FORMATS[str(each.validator_value)].wanted}"
    return error.message[:200]


def argument_fault(schema: Mapping[str, Any], arguments: Mapping[str, Any] | None) -> str | None:
    if arguments is None:
        return "the arguments are not a JSON object."
    fault = value_fault(schema, arguments)
    return fault and f"the arguments do not fit the tool's schema: {fault}."


def completed_arguments(schema: Mapping[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Without the optional arguments that are null, and with the schema's defaults.

    Models write null for an argument that they mean to leave out. It stays where the schema names
    null as a value, since there it may mean "clear this".
    """
    try:
        filled: dict[str, Any] = _completed(schema, arguments, schema, defaults=True)
        # A default may not fit its own schema, and that must not fail a call that is right.
        if filled != arguments and value_fault(schema, filled):
            filled = _completed(schema, arguments, schema, defaults=False)
    except RecursionError:
        return arguments
    return filled


def _completed(schema: Any, value: Any, root: Mapping[str, Any], *, defaults: bool) -> Any:
    forms = list(_forms(schema, root))
    if isinstance(value, list):
        items = [form["items"] for form in forms if "items" in form]
        if len(items) == 1:
            return [_completed(items[0], each, root, defaults=defaults) for each in value]
    objects = [form for form in forms if isinstance(form.get("properties"), Mapping)]
    if not isinstance(value, dict) or len(objects) != 1:  # Of several, none is known to apply.
        return value
    required = [
        k for form in forms if isinstance(form.get("required"), list) for k in form["required"]
    ]
    result = dict(value)
    for key, inner in objects[0]["properties"].items():
        own = list(_forms(inner, root))
        if result.get(key) is not None:
            result[key] = _completed(inner, result[key], root, defaults=defaults)
        elif key not in required and not any(map(_names_null, own)):
            result.pop(key, None)
        if defaults and key not in result and own and own[0].get("default") is not None:
            result[key] = own[0]["default"]
    return result


def _forms(schema: Any, root: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The schema, and those that it refers to or combines."""
    waiting, seen = [schema], set()
    while waiting:
        if not isinstance(form := waiting.pop(), Mapping) or id(form) in seen:
            continue
        seen.add(id(form))
        yield form
        if str(form.get("$ref")).startswith("#"):
            with suppress(LookupError, TypeError):
                waiting.append(reduce(getitem, form["$ref"].split("/")[1:], root))
        for key in ("anyOf", "oneOf", "allOf"):
            waiting += form.get(key) or ()


def _names_null(schema: Mapping[str, Any]) -> bool:
    return _has_type(schema, "null") or None in (schema.get("enum") or ())


def _has_type(schema: Mapping[str, Any], name: str) -> bool:
    kind = schema.get("type")
    return kind == name or (isinstance(kind, list) and name in kind)


def with_array_items(schema: Any) -> Any:
    """The same schema, with `items` spelled out for every array, as some services demand."""
    if isinstance(schema, list):
        return list(map(with_array_items, schema))
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    for key in schema.keys() & _SUBSCHEMAS:
        result[key] = with_array_items(schema[key])
    for key in schema.keys() & _NAMED_SUBSCHEMAS:
        if isinstance(schema[key], dict):
            result[key] = {name: with_array_items(each) for name, each in schema[key].items()}
    if _has_type(schema, "array"):
        result.setdefault("items", {})
    return result
