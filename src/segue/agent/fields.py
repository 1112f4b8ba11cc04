"""The typed values that a stage collects from the caller."""

from typing import Annotated, Any, Literal

from pydantic import Field

from segue.agent.lines import Line, LineOrEmpty
from segue.agent.schema import Number, Schema, Text, Whole

FieldType = Literal[
    "date",
    "time",
    "number",
    "money",
    "digits",
    "phone",
    "email",
    "postcode",
    "name",
    "address",
    "text",
    "choice",
    "yes_no",
]
Value = str | int | float | bool

FREE_TEXT: tuple[FieldType, ...] = ("name", "address", "text")
"""Almost any words could be one of these."""
DICTATED: tuple[FieldType, ...] = ("digits", "phone", "email", "postcode")
"""These are said a few characters at a time, with pauses between."""
TODAY = "today"
RECORD_TOOL = "record_fields"


class CollectedField(Schema):
    type: FieldType
    description: LineOrEmpty = ""
    """What it is, as in "the day of the visit". It tells two fields of one type apart."""
    ask: Line | None = None
    required: bool = True
    attempts: Whole = Field(3, ge=1, le=20)
    min: Number | str | None = None
    max: Number | str | None = None
    length: Annotated[Whole, Field(ge=1, le=64)] | None = None
    pattern: Annotated[Text, Field(max_length=200)] | None = None
    options: tuple[Line, ...] = Field((), max_length=200)

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str) else data
