"""Checks a value against an author's JSON Schema."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import ValidationError, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from segue.agent.string_formats import FORMATS, fits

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
