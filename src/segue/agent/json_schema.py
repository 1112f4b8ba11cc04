"""Checks a value against an author's JSON Schema."""

from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable


def value_fault(schema: Mapping[str, Any], value: Any) -> str | None:
    # The empty registry stops a `$ref` from being fetched over the network.
    validator = Draft202012Validator(dict(schema), registry=Registry())
    try:
        error = best_match(validator.iter_errors(value))
    except (Unresolvable, RecursionError):
        return "its schema has a $ref that cannot be resolved"
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message[:200]}" if place else error.message[:200]


def argument_fault(schema: Mapping[str, Any], arguments: Mapping[str, Any] | None) -> str | None:
    if arguments is None:
        return "the arguments are not a JSON object."
    fault = value_fault(schema, arguments)
    return fault and f"the arguments do not fit the tool's schema: {fault}."
