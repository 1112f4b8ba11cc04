import random

import pytest
import typer
from typer.testing import CliRunner

from segue.agent.model import Agent
from segue.cli.convert import convert
from segue.formats import check_file, read_agent, to_yaml
from tests.formats.samples import SAMPLES


def run(path):
    app = typer.Typer()
    app.command()(convert)
    return CliRunner().invoke(app, [str(path)])


def reread(text, tmp_path):
    (tmp_path / "out.yaml").write_text(text, "utf-8")
    file = check_file(tmp_path / "out.yaml").valid()
    assert file.format == "native"
    return file.agent


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_the_output_is_the_same_agent(sample, tmp_path):
    agent, again = read_agent(sample), reread(run(sample).stdout, tmp_path)
    assert (again, again.stage_names) == (agent, agent.stage_names)


def test_any_text_survives(tmp_path):
    pick = random.Random(0)
    pieces = [
        *" \n\t\r:#-'\"\\|>&*é\x85\u2028\x00\ufeff",
        "\n",
        "yes",
        "null",
        "1e3",
        "a",
        "---",
        "=",
        "<<",
    ]
    texts = ["".join(pick.choices(pieces, k=pick.randint(1, 5))) for _ in range(600)] + pieces
    agent = Agent.model_validate({"name": "a", "vars": {t: {"description": t} for t in texts}})
    assert reread(to_yaml.as_yaml(agent), tmp_path) == agent


def test_a_value_that_only_looks_like_a_default_is_kept(tmp_path):
    http = {"url": "https://a.example/", "method": "GET", "body": {"q": 1}}
    data = {"name": "a", "audio": {"turn_detection": None}, "tools": {"t": {"http": http}}}
    agent = Agent.model_validate(data)
    assert reread(to_yaml.as_yaml(agent), tmp_path) == agent


def test_warnings_stay_out_of_the_output(tmp_path):
    (tmp_path / "a.yaml").write_text("prompt: Hi\nelapsed_time: true\n")
    result = run(tmp_path / "a.yaml")
    assert "a.yaml:2: warning: elapsed_time" in result.stderr
    assert "elapsed_time" not in result.stdout


def test_a_stored_tool_is_not_dropped(tmp_path):
    (tmp_path / "a.yaml").write_text("prompt: Hi\ntools: [{tool_id: t1}]\n")
    assert "a.yaml:2: error: tools[0].tool_id" in str(run(tmp_path / "a.yaml").exception)
