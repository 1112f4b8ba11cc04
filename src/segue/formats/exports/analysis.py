"""The fields that both vendors fill in once a call has ended."""

import re

from segue.formats.exports.builder import filled, unique
from segue.formats.exports.part import Part
from segue.formats.translation import Native

SUCCEEDED = "Did the caller get what they called for?"
MAX_FIELDS = 50
MAX_OPTIONS = MAX_OPTION_LENGTH = 200
_TYPES = {
    "string": "text",
    "enum": "text",
    "number": "number",
    "integer": "integer",
    "boolean": "yes_no",
}


def add_field(fields: Native, part: Part, name: str, options_key: str) -> None:
    kind = part.raw("type") or "string"
    if not isinstance(kind, str) or kind not in _TYPES:
        part.drop("an analysis field holds one text, number, choice, or yes or no")
        return
    if len(fields) == MAX_FIELDS:
        part.drop(f"an analysis has at most {MAX_FIELDS} fields")
        return
    key = unique(re.sub(r"[^\w-]+", "_", name)[:60].strip("_") or "field", fields)
    description, options = part.text("description"), part.texts(options_key)
    if key != name:
        part.warn(f"the field is now named {key}")
    if len(options) > MAX_OPTIONS or any(len(each) > MAX_OPTION_LENGTH for each in options):
        part.warn("has too many or too long options, so the field is free text", options_key)
        options = []
    fields[key] = filled(
        {
            "type": "choice" if options else _TYPES[kind],
            "description": description or (name if key != name else ""),
            "options": options,
        }
    )
