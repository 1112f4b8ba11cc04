import pytest

from segue.agent.model import Agent
from segue.errors import SegueError
from segue.providers.catalog import Catalog
from segue.providers.local.sources import DEFAULTS, STARTERS, VOICES
from segue.providers.selection.call_models import CallModels
from segue.providers.selection.targets import TargetResolver
from segue.settings import Settings

URL = "http://127.0.0.1:1/v1"  # Never contacted.
HOSTED = {
    "llm": {"url": URL, "model": "house"},
    "stt": {"url": URL, "model": "ears"},
    "providers": {"fast": {"url": URL, "model": "small"}},
    "aliases": {"models": {"cheap": "fast/mini", "own": "local//m/x.gguf", "gemini": "gemini"}},
}


def call_models(**settings):
    warnings = []
    return CallModels(
        TargetResolver(Settings(**settings)), lambda *said: warnings.append(said)
    ), warnings


def agent(*voices, **fields):
    stages = {f"s{i}": {"voice": voice} if voice else {} for i, voice in enumerate(voices)}
    return Agent.model_validate({"name": "a", "stages": stages, **fields})


@pytest.mark.parametrize(
    ("role", "asked", "provider", "name", "warned"),
    [
        ("llm", None, "llm", "house", False),
        ("llm", "gpt-4.1", "llm", "gpt-4.1", False),
        ("llm", "meta-llama/Llama-3", "llm", "meta-llama/Llama-3", False),
        ("llm", "gemini-2.5-flash", "llm", "gemini-2.5-flash", False),
        ("llm", "gemini", "llm", "gemini", False),
        ("llm", "gpt-realtime", "llm", "house", True),
        ("llm", "gpt_4o_mini", "llm", "house", True),
        ("stt", "azure-speech", "stt", "ears", True),
        ("llm", "fast", "fast", "small", False),
        ("llm", "fast/a/b", "fast", "a/b", False),
        ("llm", "cheap", "fast", "mini", False),
        ("llm", "own", "local", "/m/x.gguf", False),
        ("llm", "local", "local", STARTERS[0], False),
        ("llm", f"local/{STARTERS[2]}", "local", STARTERS[2], False),
    ],
)
def test_model_names(role, asked, provider, name, warned):
    models, warnings = call_models(**HOSTED)
    models.model(role, asked)
    target = models.model(role, asked)
    assert (target.provider, target.name, len(warnings)) == (provider, name, warned)


@pytest.mark.parametrize("prefix", ["", "local/"])
@pytest.mark.parametrize(
    ("role", "name"),
    [
        ("llm", "gpt-realtime"),
        ("llm", "/models/x.gguf"),
        ("llm", "someone/repo/x.gguf"),
        ("stt", "someone/repo"),
        ("stt", "openai/whisper-large-v3"),
        ("stt", ".."),
        ("tts", "../x.onnx"),
        ("tts", "en_US-../../x-medium"),
    ],
)
def test_an_agent_cannot_name_a_path_or_a_repository(role, name, prefix):
    target = TargetResolver(Settings()).resolve(role, prefix + name)
    assert target.substituted and target.name == DEFAULTS[role]


def voices_of(models, definition):
    stages = definition.stage_names
    # Backwards, since the order in which a call meets the stages must not matter.
    return [models.stage(definition, s, speech=True)["tts"].name for s in stages[::-1]][::-1]


def test_voices_are_assigned_in_order():
    models, warnings = call_models()
    assert voices_of(models, agent("ava", "andrew", "ava")) == [VOICES[0], VOICES[1], VOICES[0]]
    assert voices_of(models, agent("emma", "andrew")) == [VOICES[2], VOICES[1]]
    assert [code for code, _ in warnings] == ["voice_substituted"] * 3


def test_substitutes_avoid_voices_in_use():
    voices = voices_of(call_models()[0], agent("ava", None, VOICES[1], "andrew"))
    assert voices[1:3] == list(VOICES[:2]) and len(set(voices)) == 4


def test_more_names_than_voices():
    models, warnings = call_models()
    assert voices_of(models, agent(*"abcdefg")) == [*VOICES, VOICES[0]]
    assert "voice_shared" in dict(warnings)


def test_hosted_voices():
    assert voices_of(call_models(tts={"url": URL})[0], agent("ava", None)) == ["ava", None]
    models, _ = call_models(tts={"url": URL, "voices": ["x", "y", "z"]})
    assert voices_of(models, agent("ava", "x", "andrew")) == ["y", "x", "z"]


def test_needs(catalog):
    assert [t.name for t in catalog().needs([])] == list(DEFAULTS.values())
    assert [t.role for t in catalog().needs([agent("ava", channel="text")])] == ["llm"]
    assert [t.local for t in catalog(**HOSTED).needs([agent("ava")])] == [False, False, True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"llm": {"model": "gpt-4.1"}}, "SEGUE_LLM_URL"),
        ({"llm": {"key": "k"}}, "a key but no url"),
        ({"llm": {"url": URL, "factory": "a:b"}}, "not both"),
        ({"llm": {"url": URL, "key_env": "SEGUE_TEST_UNSET"}}, "not set"),
        ({"llm": {"url": URL, "key": "a\nb"}}, "does not allow"),
        ({"llm": {"url": "http://localhost:port/v1"}}, "not valid"),
        ({"providers": {"local": {"url": URL}}}, "cannot have this name"),
        ({"providers": {"p": {}}}, "needs a url"),
    ],
)
def test_unusable_settings(settings, message):
    with pytest.raises(SegueError, match=message):
        Catalog(Settings(**settings))
