"""Lines per language in a definition, and what `segue check` says that a language lacks."""

import copy

import pytest
from typer.testing import CliRunner

from segue.agent.model import Agent
from segue.cli.main import app
from segue.formats.translation import read_native
from segue.review.languages import lacks

LINE = {"en": "Hello.", "es": "Hola."}
EVERYWHERE = {
    "name": "desk",
    "languages": ["en", "es"],
    "greeting": LINE,
    "voice": {"en": "ann", "es": "ana"},
    "apology": LINE,
    "holding_line": {"en": "", "es": "Un momento."},
    "tools": {"look": {"interim": LINE}},
    "hooks": {"on_silence": {"say": LINE}, "on_failure": {"say": LINE}},
    "stages": {
        "front": {
            "greeting": {"text": LINE, "interruptible": False},
            "tools": ["look"],
            "routes": [{"to": "back", "when": "Bills.", "announce": LINE}],
        },
        "back": {
            "collect": {"size": {"type": "choice", "ask": LINE, "options": [LINE, "2"]}},
            "confirm": LINE,
            "routes": [{"to": "front", "language": "en"}],
            "hooks": {"on_enter": [{"say": LINE}, {"say": {"text": LINE, "interruptible": False}}]},
        },
    },
}


def test_a_definition_reads_back_whole_and_its_lines_are_still_text():
    agent, problems = read_native(EVERYWHERE)
    assert problems == list(lacks(agent)) == []
    assert Agent.model_validate(agent.document()) == agent == copy.deepcopy(agent)
    assert agent.document()["stages"]["back"]["confirm"] == LINE
    assert agent.greeting.text == "Hello." and agent.voice.name.upper() == "ANN"
    assert agent != read_native({**EVERYWHERE, "apology": {**LINE, "es": "Vaya."}})[0]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"languages": ["English"]}, "languages[0]: 'English' is not a language's tag"),
        ({"languages": ["en-US", "en-GB"]}, "languages[1]: is listed twice"),
        ({"apology": {"en": "Oh.", "Spanish": "Ay."}}, "'Spanish' is not a language's tag"),
        ({"apology": {"en": "Oh.", "es": " "}}, "apology: must not be blank"),
        ({"apology": {"en": "Oh.", "es": None}}, "apology: should have text for 'es'"),
        ({"apology": {}}, "apology: should be text, or have a text for"),
        ({"greeting": {"txt": "Hi."}}, "unknown key; did you mean 'text'?"),
        ({"greeting": {"en": "Hi.", "es": "{{usrdata.a}}"}}, "has the unknown root 'usrdata'"),
        ({"hooks": {"on_enter": [{"set_language": "fr"}]}}, "'fr' is not among the agent's"),
        ({"routes": [{"to": "back", "language": "zz"}]}, "'zz' is not a language's tag"),
    ],
)
def test_a_mistake_is_named(change, problem):
    problems = read_native({**EVERYWHERE, **change})[1]
    assert problem in "\n".join(str(each) for each in problems if each.level == "error")


def test_a_stages_voice_gives_way_only_if_it_is_for_another_language():
    voices = {"own": "bob", "english": "en_US-john-medium", "both": {"en": "bob", "es": "beto"}}
    stages = {name: {"voice": voice} for name, voice in voices.items()}
    agent = Agent.model_validate(
        {"name": "a", "voice": {"en": "ann", "es": "ana"}, "stages": stages}
    )
    assert [agent.voice_in(name, "es-MX").name for name in stages] == ["bob", "ana", "beto"]
    assert agent.voice_in("english", "en").name == "en_US-john-medium"


def test_check_says_what_each_language_lacks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEGUE_STT_MODEL", "Systran/faster-whisper-base.en")
    (tmp_path / "a.yaml").write_text(
        "languages:\n  - en\n  - es\n  - nl\n"
        "greeting: {en: Hello., es: Hola.}\n"
        "voice: {en: en_US-john-medium, nl: nl_NL-pim-medium}\n"
        "stages:\n  main: {collect: {day: {type: date, ask: 'Which day?'}}}\n"
    )
    result = CliRunner().invoke(app, ["check", "a.yaml"])
    assert result.exit_code == 0
    for expected in (
        "a.yaml:3: warning: languages[1]: there is no Spanish for stages.main.collect.day.ask\n",
        "a.yaml:3: warning: languages[1]: there is no Spanish voice, so en_US-john-medium speaks",
        "knows only English, not Spanish",
        "a.yaml:4: warning: languages[2]: Segue has no stock data for Dutch",
        "there is no Dutch for greeting, apology, holding_line, stages.main.collect.day.ask\n",
    ):
        assert expected in result.output
    assert "languages[0]" not in result.output and "no Dutch voice" not in result.output
