"""`segue route`, and the cases that it reads."""

import json

import pytest
import typer
from typer.testing import CliRunner

from segue.cli.route import route as command
from segue.errors import SegueError
from segue.formats import read_agent
from segue.routing.cases import read_cases
from tests.routing.helpers import EXAMPLES

BANK = EXAMPLES / "bank.yaml"
CASES = [
    {"text": "I lost my card at the café", "expect": "cards"},
    {
        "stage": "cards",
        "history": [{"role": "assistant", "text": "Which card?"}],
        "text": "The debit\u2028one.",
        "expect": "stay",
    },
    {"text": "[bold]Hello\x1b[2J", "expect": "payments"},
]
LINES = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in CASES)


def route(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(
        app, [str(each) for each in (BANK, *arguments)], catch_exceptions=False
    )


@pytest.fixture
def cases(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text(LINES, "utf-8")
    return path


def test_json_gives_one_line_for_each_case(cases):
    lines = [json.loads(line) for line in route("--cases", cases, "--json").stdout.splitlines()]
    assert [line["to"] for line in lines] == ["cards", None, None]
    assert all(set(line) == {"to", "ms"} for line in lines)


def test_labelled_cases_are_marked_and_their_text_stays_text(cases):
    shown = route("--cases", cases).stdout
    assert "Accuracy: 2 of 3" in shown
    assert "[bold]Hello" in shown
    assert "\x1b" not in shown


def test_one_turn_shows_every_score():
    shown = route("I want to pay a bill", "--stage", "cards").stdout
    assert shown.startswith("cards: hand off to payments")
    assert all(name in shown for name in ("(stay)", "accounts", "goodbye"))


def test_an_unknown_stage_is_named():
    with pytest.raises(SegueError, match="no stage 'crads'"):
        route("Hello", "--stage", "crads")


@pytest.mark.parametrize("saved", ["\ufeff" + LINES, LINES.replace("\n", "\r\n"), LINES + "\n \n"])
def test_cases_read_the_same_however_they_were_saved(cases, saved):
    agent = read_agent(BANK)
    clean = read_cases(cases, agent)
    cases.write_bytes(saved.encode())
    assert read_cases(cases, agent) == clean


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LINES.encode("utf-16"), "save the file as UTF-8"),
        (b'{"text": "a"}\n{"text": }', ":2: not valid JSON at column 10"),
        (b'["a"]', ":1: should be an object"),
        (b'{"txt": "a"}', ":1: text: Field required"),
        (b'{"text": "a", "history": [{"role": "bot", "text": "b"}]}', ":1: history.0.role"),
        (b'{"text": "a", "stage": "nowhere"}', ":1: no stage 'nowhere'"),
        (b"[" * 100_000, ":1: the JSON is nested too deeply"),
    ],
    ids=range(7),
)
def test_a_bad_case_is_reported_with_its_place_and_cause(cases, data, message):
    cases.write_bytes(data)
    with pytest.raises(SegueError, match=message):
        read_cases(cases, read_agent(BANK))
