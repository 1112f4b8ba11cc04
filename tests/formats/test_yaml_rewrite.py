import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.formats.document import parse_document
from segue.formats.yaml_rewrite import rewrite
from segue.registry.definition import merge
from tests.server.client import DATA

TEXT = """\
# The desk.
name: desk   # dialled
greeting: "Hello."
stages:
    # First
    front: &base   # answers
        voice: &calm {name: amy,  speed: 0.9}
        instructions: |  # long
            One.
            Two.

        routes:
        # Money
        - to: back  # why
          when: A bill.
        - {to: 2, when: Other.}

    # Second
    back:
        <<: *base
        instructions: >-
            Folded
            text.
    2:   # empty
    last:
        voice: *calm
        tools: [a,
                b]  # both
        pairs: [a: 1, {b}]
        lists: &a-list
          - - x
            - y
          -
          - &named
            k: v
# The end.
"""
DEEP = "\n" + " " * 10


def read(text):
    return json.loads(json.dumps(parse_document(text, "text").data))


def stage(name, **values):
    return {"stages": {name: values}}


@pytest.mark.parametrize(
    ("patch", "old", "new"),
    [
        ({}, "", ""),
        ({"name": "a: b"}, "name: desk ", "name: 'a: b' "),
        ({"greeting": "Hi."}, '"Hello."', '"Hi."'),
        ({"greeting": None}, 'greeting: "Hello."\n', ""),
        ({"name": "A\nB"}, "desk   # dialled\n", "|-   # dialled\n  A\n  B\n"),
        ({"model": "m"}, "# The end.", "model: m\n# The end."),
        (stage("2", model="m"), "# empty\n", "# empty\n      model: m\n"),
        (stage("last", tools=["a", "b", "c"]), "b]", "b,\n                c]"),
        (stage("last", voice={"name": "bo"}), " *calm", f"{DEEP}name: bo{DEEP}speed: 0.9"),
        (
            stage("back", voice={"speed": 1}),
            "text.",
            f"text.\n        voice:{DEEP}name: amy{DEEP}speed: 1",
        ),
    ],
)
def test_only_what_changes_is_written_again(patch, old, new):
    assert rewrite(TEXT, merge(read(TEXT), patch)) == TEXT.replace(old, new)


def test_a_stage_takes_its_comments_along_when_it_is_renamed_and_moved():
    data = read(TEXT)
    data["stages"] = {"bills": data["stages"].pop("back"), **data["stages"]}
    written = rewrite(TEXT, data)
    assert "    # Second\n    bills:\n" in written
    assert "    # First\n    front: &base   # answers\n" in written


def test_an_alias_keeps_its_value_when_the_anchored_one_changes():
    written = rewrite(TEXT, merge(read(TEXT), stage("front", voice={"name": "bo"})))
    assert "&calm {name: bo,  speed: 0.9}" in written and "<<: *base" in written
    assert read(written)["stages"]["last"]["voice"]["name"] == "amy"


def test_a_block_with_no_last_line_break_can_be_followed():
    assert rewrite("a: |\n  x\n  y", {"a": "x\ny", "b": 1}) == "a: |-\n  x\n  y\nb: 1"


def test_json_stays_json():
    text = json.dumps({"name": "a", "stages": {"b": {"tools": []}}}, indent="\t")
    data = {"name": "é\n", "stages": {"b": {"tools": ["c"]}, "d": {}}}
    written = rewrite(text, data)
    assert json.loads(written) == data and written.startswith('{\n\t"name": "é')


FILES = [*DATA.glob("*.yaml"), DATA / "library.agent.json"]
TEXTS = [TEXT, TEXT, TEXT.rstrip(), *(Path(each).read_text() for each in sorted(FILES))]
WORDS = st.text("ab :#-\n'\"{,*&é\t", max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def collections(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from collections(each)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(TEXTS), st.data())
def test_any_change_can_be_written(text, draw):
    data = read(text)
    for _ in range(draw.draw(st.integers(0, 2))):
        holder = draw.draw(st.sampled_from(list(collections(data))))
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        action = draw.draw(st.sampled_from(["add", "set", "drop", "move"] if keys else ["add"]))
        key = None if action == "add" else draw.draw(st.sampled_from(keys))
        value = holder.pop(key) if action in ("drop", "move") else copy.deepcopy(draw.draw(VALUES))
        if action == "set":
            holder[key] = value
        elif action != "drop" and isinstance(holder, list):
            holder.append(value)
        elif action != "drop":
            holder[draw.draw(WORDS) if key is None else key] = value
    assert json.dumps(read(rewrite(text, data))) == json.dumps(data)


def test_a_mapping_of_one_key_can_be_added_between_braces():
    data = {"http": {"url": "u", "headers": {"Accept": "text"}}}
    assert rewrite("http: {url: u}\n", data) == "http: {url: u, headers: {Accept: text}}\n"
