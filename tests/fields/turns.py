"""A stage of each kind, and a short way to read a turn in one. Today is Wednesday 3 March 2027."""

from typing import Any

from segue.agent.fields import CollectedField
from segue.call.ports import FieldQuery, FieldReading
from segue.fields.reader import read

BOOKING = {
    "name": {"type": "name"},
    "day": {"type": "date", "description": "the day of the visit", "min": "today"},
    "time": {"type": "time", "min": "08:00", "max": "17:30"},
    "party": {"type": "number", "description": "how many people", "min": 1, "max": 8},
}
HELD = {"name": "Dana Whitfeld", "day": "2027-04-07", "time": "15:00", "party": 2}


def turn(fields: dict[str, Any], text: str, asked: str = "", **more: Any) -> FieldReading:
    parsed = {name: CollectedField.model_validate(each) for name, each in fields.items()}
    return read(FieldQuery(parsed, text, asked=tuple(asked.split()), today="2027-03-03", **more))


def answer(field: str | dict[str, Any], text: str, **more: Any) -> Any:
    """The value that answers one field, or else the reason that it is refused, or else None."""
    reading = turn({"it": field}, text, "it", **more)
    return reading.values.get("it", reading.rejected.get("it"))
