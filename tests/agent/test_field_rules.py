"""What `segue check` refuses in a stage's fields."""

import pytest

from segue.formats.translation import read_native

DAY = {"day": "date"}


def errors(**stage):
    _, problems = read_native({"name": "desk", "stages": {"one": stage, "two": {}}})
    return [
        (".".join(map(str, problem.place[2:])), problem.message)
        for problem in problems
        if problem.level == "error"
    ]


@pytest.mark.parametrize(
    ("field", "key", "message"),
    [
        ({"type": "time", "min": "17:00", "max": "9:00"}, "max", "no value can be accepted"),
        ({"type": "date", "min": "today", "max": "2020-01-01"}, "max", "no value can be accepted"),
        ({"type": "number", "min": 5, "max": 2}, "max", "no value can be accepted"),
        ({"type": "date", "min": "2027-02-30"}, "min", "should be a date"),
        ({"type": "time", "max": "25:00"}, "max", "should be a time"),
        ({"type": "name", "length": 4}, "length", "only to a field of type digits"),
        ({"type": "choice", "options": ["Red", "red"]}, "options", "two or more"),
        ({"type": "text", "pattern": "("}, "pattern", "regular expression"),
    ],
)
def test_a_field_that_cannot_work(field, key, message):
    ((place, found),) = errors(collect={"x": field})
    assert place == f"collect.x.{key}" and message in found


@pytest.mark.parametrize(
    ("stage", "place"),
    [
        ({"confirm": "On {{collected.dya}}?"}, "confirm"),
        ({"routes": [{"to": "two", "when": "Go.", "requires": "collected.dya"}]}, "routes.0.req"),
        ({"hooks": {"on_collected": [{"clear": ["dya"]}]}}, "hooks.on_collected.0.clear"),
    ],
)
def test_an_unknown_field_is_named_with_the_nearest(stage, place):
    ((at, message),) = errors(collect=DAY, **stage)
    assert at.startswith(place) and "'dya'" in message and "'day'" in message


def test_a_read_back_needs_fields():
    assert errors(confirm="Right?") == [("confirm", "applies only to a stage with `collect`")]
