import json

import pytest
from typer.testing import CliRunner

from segue.cli.main import app
from segue.errors import SegueError
from tests.fields.turns import BOOKING


@pytest.fixture
def run(tmp_path):
    agent = tmp_path / "agent.json"
    agent.write_text(json.dumps({"name": "a", "stages": {"book": {"collect": BOOKING}}}))

    def run(*arguments, cases=None):
        if cases is not None:
            (tmp_path / "cases.jsonl").write_text(cases)
            arguments = (*arguments, "--cases", str(tmp_path / "cases.jsonl"))
        command = ["collect", str(agent), *arguments]
        return CliRunner().invoke(app, command, catch_exceptions=False).output

    return run


def test_each_case_gives_one_line(run):
    cases = (
        '{"stage": "book", "text": "Friday at 3", "today": "2027-03-03"}\n\n'
        '{"stage": "book", "text": "four", "asked": ["party"], "prompt": "How many?"}\n'
    )
    lines = [json.loads(line) for line in run("--json", cases=cases).splitlines()]
    assert [line["values"] for line in lines] == [
        {"day": "2027-03-05", "time": "15:00"},
        {"party": 4},
    ]
    assert all(line.keys() == {"values", "ms"} for line in lines)


def test_a_person_sees_values_and_refusals(run):
    output = run("Dana Lee, at 9 pm", "--asked", "name")
    assert output == 'name: "Dana Lee"\ntime is refused: above its max\n'


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not valid JSON"),
        ('{"stage": "book"}', "text: Field required"),
        ('{"stage": "pay", "text": ""}', "no stage 'pay'"),
        ('{"text": "", "asked": ["age"]}', "no field 'age'"),
        ('{"text": "", "today": "3/4/27"}', "should be a date"),
    ],
)
def test_a_bad_case_is_named_by_its_line(run, line, message):
    with pytest.raises(SegueError, match=f"cases.jsonl:2: .*{message}"):
        run("--json", cases=f'{{"text": "hi"}}\n{line}\n')
