"""The variables of an extraction node, as fields."""

import re

from segue.agent.model import slug
from segue.formats.exports.builder import filled
from segue.formats.exports.part import Part
from segue.formats.translation import Native

_PERSON = "first|last|full|caller|customer|patient|user|client|contact|guest"
_BY_NAME: dict[str, Native] = {
    r"(.*_)?(dob|date_of_birth|birth_?date|birthday)": {"type": "date", "max": "today"},
    r"(.*_)?date": {"type": "date"},
    r"(.*_)?time(?<!date_time)": {"type": "time"},
    r"(.*_)?(phone|phone_number|mobile|callback_number)": {"type": "phone"},
    r"(.*_)?email(_address)?": {"type": "email"},
    r"(.*_)?(zip|zip_?code|post_?code|postal_code)": {"type": "postcode"},
    r"(.*_)?address": {"type": "address"},
    rf"((.*_)?({_PERSON})_)?name": {"type": "name"},
}
"""Retell calls all of these strings, so only the variable's name shows what to listen for."""


def read_field(variable: Part) -> Native:
    kind, choices = variable.text("type"), variable.texts("choices")
    words = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", variable.text("name")[:100]))
    field: Native
    if len({each.casefold() for each in choices}) > 1:
        field = {"type": "choice", "options": choices}
    elif kind in ("number", "boolean"):
        field = {"type": "number" if kind == "number" else "yes_no"}
    else:
        named = (each for form, each in _BY_NAME.items() if re.fullmatch(form, words))
        field = next(named, {"type": "text"})
    return filled(field | {"description": variable.text("description")})
