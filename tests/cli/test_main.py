import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from segue.cli.common.transcript import Transcript
from segue.cli.main import COMMANDS, app
from segue.testing.turn_tracker import TurnTracker


def segue(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("arguments", [["--help"], ["init"], ["convert", "--help"]])
def test_a_light_command_loads_no_server(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "segue", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " typer\n" in imports
    assert not [name for name in ("sqlalchemy", "fastapi", "openai") if f" {name}\n" in imports]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_command_has_arguments_of_its_own(name):
    shown = segue(name, "--help").output
    assert any(part in shown for part in ("Arguments", "Commands")), shown


def test_the_demo_takes_only_an_example_that_has_a_caller():
    result = segue("demo", "orders")
    assert (result.exit_code, "bank" in result.output) == (2, True)


def test_check_knows_a_speech_to_speech_models_context(monkeypatch):
    Path("a.yaml").write_text("pipeline: realtime\ninstructions: " + "word " * 3000)
    assert "too little of the model's 4,096" in segue("check", "a.yaml").output
    monkeypatch.setenv("SEGUE_REALTIME_URL", "http://127.0.0.1:1/v1")
    assert "warning" not in segue("check", "a.yaml").output


def test_a_transcript_sends_a_terminal_only_text(capsys):
    progress = TurnTracker()
    progress.stage = "a\x1b[2J"
    event = {"type": "response.output_text.delta", "delta": "b\x1b[2J\ud800\nc"}
    Transcript(progress, lambda: None).note(event)
    assert capsys.readouterr().out.strip() == "a [2J  b [2J \nc"


def test_check_warns_of_a_provider_that_the_settings_lack(monkeypatch):
    Path("a.yaml").write_text("prompt: Help.\nstt: {provider: deepgram, model: nova-3}")
    assert "no transcription provider 'deepgram'" in segue("check", "a.yaml").output
    monkeypatch.setenv("SEGUE_STT_PLUGIN", "deepgram")
    assert "warning" not in segue("check", "a.yaml").output
