import json

import pytest

from segue.agent.json_schema import argument_fault, completed_arguments, with_array_items
from tests.providers.fake_service import calls

TEXT = {"type": "string"}
ROW = {"type": "object", "properties": {"note": TEXT, "count": {"type": "integer", "default": 1}}}
SCHEMA = {
    "type": "object",
    "properties": {
        "name": TEXT,
        "note": TEXT,
        "unit": TEXT | {"default": "kg"},
        "owner": {"anyOf": [TEXT, {"type": "null"}], "default": None},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/row"}},
    },
    "required": ["name"],
    "$defs": {"row": ROW},
}


@pytest.mark.parametrize(
    ("given", "completed"),
    [
        ({}, {"unit": "kg"}),
        ({"note": None, "unit": None}, {"unit": "kg"}),
        ({"note": "", "unit": "", "owner": None}, {"note": "", "unit": "", "owner": None}),
        (
            {"rows": [{"note": None}, {"count": 0}]},
            {"unit": "kg", "rows": [{"count": 1}, {"count": 0}]},
        ),
    ],
)
def test_nulls_and_defaults(given, completed):
    assert completed_arguments(SCHEMA, {"name": "a"} | given) == {"name": "a"} | completed


def test_a_required_null_is_still_a_fault():
    assert "name" in argument_fault(SCHEMA, completed_arguments(SCHEMA, {"name": None}))


def test_a_default_that_does_not_fit_is_not_applied():
    schema = {"properties": {"count": {"type": "integer", "default": "all"}}}
    assert completed_arguments(schema, {"count": None}) == {}


@pytest.mark.parametrize("inner", [{"$ref": "#/properties/a"}, {"$ref": "#/no/such"}, True])
def test_an_odd_schema_changes_nothing(inner):
    assert completed_arguments({"properties": {"a": inner}}, {"a": {"b": None}}) == {
        "a": {"b": None}
    }


def test_every_array_gets_items_and_data_is_left_alone():
    def schema(array):
        inner = {"anyOf": [array, {"type": "array", "items": array}], "default": {"type": "array"}}
        return {"properties": {"default": array, "items": inner}, "$defs": {"list": array}}

    bare = {"type": ["array", "null"]}
    assert with_array_items(schema(bare)) == schema(bare | {"items": {}})


async def test_a_tool_gets_the_completed_arguments(serve, fake):
    fake.chat.append(calls("weigh", {"name": "a", "note": None}))
    client = await (
        await serve({"channel": "text", "tools": {"weigh": {"parameters": SCHEMA}}})
    ).call()
    await client.write("Weigh it.")
    event = await client.until("response.function_call_arguments.done")
    assert json.loads(event["arguments"]) == {"name": "a", "unit": "kg"}
