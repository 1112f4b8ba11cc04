"""Names on OpenAI's host and on plugins. These tests only resolve names, and contact nothing."""

import inspect
import re

import pytest
from openai.types.audio import speech_create_params, transcription_create_params
from openai.types.chat import completion_create_params
from openai.types.realtime import realtime_session_create_request

from segue.agent.model import Agent
from segue.agent.provider_choice import ProviderChoice
from segue.errors import ProviderError, SegueError
from segue.formats import translate
from segue.providers.local.sources import VOICES
from segue.providers.selection import shutdowns
from segue.providers.selection.openai_models import current_model, speaks_over_realtime
from segue.providers.selection.targets import TargetResolver
from segue.settings import Settings
from tests.providers.fake_service import calls
from tests.providers.test_selection import URL, agent, call_models, voices_of

OPENAI = {"url": "https://api.openai.com/v1"}
AZURE = {"url": "https://resource.openai.azure.com/openai/v1"}


def resolver(**settings):
    return TargetResolver(Settings(**settings))


@pytest.mark.parametrize(
    ("service", "stt", "tts", "realtime"),
    [
        (OPENAI, "gpt-transcribe", "gpt-realtime-2.1-mini", "gpt-realtime-2.1"),
        ({"url": "https://eu.api.openai.com/v1"}, *map(current_model, ("stt", "tts", "realtime"))),
        (AZURE, "whisper-1", "tts-1", "gpt-realtime"),
        ({"url": URL}, "whisper-1", "tts-1", "gpt-realtime"),
        ({**OPENAI, "model": "tts-1"}, "tts-1", "tts-1", "tts-1"),
    ],
)
def test_default_models(service, stt, tts, realtime):
    names = resolver(stt=service, tts=service, realtime=service)
    speech = names.resolve("tts", None)
    assert (names.resolve("stt", None).model, speech.model) == (stt, tts)
    assert speaks_over_realtime(speech.service) == (tts != "tts-1")
    for asked in (None, "gpt-realtime"):
        assert (names.realtime(asked).name, names.realtime(asked).substituted) == (realtime, False)


def test_a_fallback_is_not_sent_another_vendors_default():
    first = {**OPENAI, "fallback": ["b"]}
    names = resolver(stt=first, realtime=first, providers={"b": {"url": URL}})
    assert names.chain(names.resolve("stt", None))[1].model == "whisper-1"
    assert names.chain(names.realtime(None))[1].name == "gpt-realtime"
    plugin = {"plugin": "deepgram", "model": "nova-3", "fallback": ["b"]}
    names = resolver(stt=plugin, providers={"b": OPENAI})
    assert names.chain(names.resolve("stt", None))[1].model == "gpt-transcribe"


@pytest.mark.parametrize(
    ("tts", "asked", "given"),
    [
        (OPENAI, VOICES[:2], ["alloy", "cedar"]),
        (OPENAI, ["nova", "marin", "voice_1"], ["alloy", "marin", "voice_1"]),
        ({**OPENAI, "voices": ["onyx", "ash"]}, [None, "onyx"], ["ash", "ash"]),
        ({**OPENAI, "model": "tts-1"}, [VOICES[0], "nova", "new"], ["alloy", "nova", "new"]),
        (AZURE, ["en-US-AvaNeural", VOICES[1]], ["alloy", "ash"]),
        (
            {"plugin": "azure"},
            ["en-US-AvaNeural", VOICES[1]],
            ["en-US-AvaNeural", "en-US-AndrewNeural"],
        ),
        (
            {"plugin": "azure"},
            ["en-US-Ava:DragonHDLatestNeural"],
            ["en-US-Ava:DragonHDLatestNeural"],
        ),
        ({"plugin": "azure", "voices": ["x"]}, ["en-US-AvaNeural"], ["en-US-AvaNeural"]),
        (
            {"plugin": "cartesia"},
            ["en-US-AvaNeural", "alloy", VOICES[0], "f786"],
            [None] * 3 + ["f786"],
        ),
        ({"plugin": "cartesia", "voices": ["a", "b"]}, VOICES[:2], ["a", "b"]),
        ({"plugin": "rime"}, ["rime/sage"], ["sage"]),
    ],
)
def test_a_voice_is_not_sent_to_a_vendor_that_lacks_it(tts, asked, given):
    assert voices_of(call_models(tts=tts)[0], agent(*asked)) == given


@pytest.mark.parametrize(
    ("asked", "name", "warned"),
    [
        (None, None, False),
        ("whisper-1", None, True),
        ("azure-speech", None, True),
        ("gpt-4o-transcribe", None, True),
        ("nova-3-medical", "nova-3-medical", False),
        ("deepgram", None, False),
        ("deepgram/whisper-large", "whisper-large", False),
        ("aliased", "base", False),
    ],
)
def test_a_plugins_transcriber(asked, name, warned):
    aliases = {"models": {"aliased": "base"}}
    models, warnings = call_models(stt={"plugin": "deepgram"}, aliases=aliases)
    target = models.model("stt", asked)
    assert (target.provider, target.name) == ("stt", name)
    assert [code for code, _ in warnings] == ["model_substituted"] * warned


@pytest.mark.parametrize(
    "settings",
    [
        {"llm": {"plugin": "openai"}},
        {"realtime": {"url": URL, "plugin": "openai"}},
        {"llm": {"url": URL, "fallback": ["p"]}},
        {"realtime": {"url": URL, "fallback": ["p"]}},
    ],
)
def test_a_plugin_is_refused_for_a_language_model(settings):
    with pytest.raises(SegueError, match="serves only stt and tts"):
        resolver(**settings, providers={"p": {"plugin": "deepgram", "url": URL}})


async def test_a_stage_cannot_chat_through_a_plugin(catalog):
    providers = catalog(providers={"p": {"plugin": "deepgram"}}).for_call(lambda *_: None)
    with pytest.raises(ProviderError, match="chat provider 'p' is a plugin"):
        await providers.prepare(Agent(name="a", model="p/x"), "main", speech=False)


TALQING = {
    "llm": {"provider": "openrouter", "model": "x-ai/grok"},
    "stt": {"provider": "deepgram", "model": "nova-3"},
    "tts": {"provider": "elevenlabs", "model": "eleven_v3", "voice": "21m00"},
}
DEFAULTS = {role: {"url": URL} for role in ("llm", "stt", "tts")}


def used(form, document, stage="main", **settings):
    definition, problems = translate(form, document, "a")
    assert not problems
    models, warnings = call_models(**(DEFAULTS | settings))
    targets = models.stage(definition, stage, speech=True).values()
    return [(t.provider, t.name, t.service.model) for t in targets], [code for code, _ in warnings]


def test_talqings_provider_picks_a_service_by_name_or_by_plugin():
    providers = {
        "openrouter": {"url": URL},
        "ears": {"plugin": "elevenlabs:STT"},
        "mouth": {"plugin": "elevenlabs", "model": "eleven_flash", "voices": ["other"]},
    }
    assert used("talqing", TALQING, providers=providers, stt={"plugin": "deepgram"}) == (
        [
            ("openrouter", "x-ai/grok", None),
            ("stt", "nova-3", None),
            ("mouth", "21m00", "eleven_v3"),
        ],
        [],
    )


def test_with_no_such_service_the_plain_names_go_to_the_defaults():
    assert used("talqing", TALQING, providers={"openrouter": {"plugin": "openai"}}) == (
        [("llm", "x-ai/grok", None), ("stt", "nova-3", None), ("tts", "21m00", None)],
        ["provider_unknown"] * 3,
    )


def test_an_alias_wins_over_talqings_provider():
    aliases = {"models": {"nova-3": "mine"}}
    targets, _ = used("talqing", TALQING, providers={"deepgram": {"url": URL}}, aliases=aliases)
    assert targets[1] == ("stt", "mine", None)


def test_talkifai_names_its_speech_providers():
    child = {"name": "sales", "description": "Orders", "sysMsg": "Sell.", "voiceId": "b"}
    document = {"sysMsg": "Hi.", "stt": "deepgram", "tts": "cartesia", "subagents": [child]}
    providers = {"ears": {"plugin": "deepgram"}, "mouth": {"plugin": "cartesia"}}
    for stage, voice in (("main", None), ("sales", "b")):
        targets, _ = used("talkifai", document, stage, providers=providers)
        assert targets[1:] == [("ears", None, None), ("mouth", voice, None)]


@pytest.mark.parametrize("name", [None, "a/b@c", "x?provider=y", "é &=?"])
def test_any_name_survives_a_choice(name):
    choice = ProviderChoice(name, "p&?provider=q", "m/1 +")
    assert ProviderChoice.read(choice.text) == choice


async def test_each_speech_model_that_an_agent_chooses_is_sent(catalog, fake):
    providers = catalog(providers={"p": {"url": fake.url, "model": "own"}}).for_call(
        lambda *_: None
    )
    for name in ("v?provider=p&model=other", "v?provider=p"):
        assert [
            each async for each in providers.speak("Hi.", Agent(name="a", voice=name).voice, None)
        ]
    assert [(r.body["model"], r.body["voice"]) for r in fake.requests] == [
        ("other", "v"),
        ("own", "v"),
    ]


async def test_a_shutdown_date_is_logged_once(catalog, caplog):
    made = catalog(
        llm={"url": URL, "model": "gpt-4.1-mini-2025-04-14"},
        stt={"url": URL, "model": "whisper-1"},
        tts={"url": URL},
        providers={"old": {**OPENAI, "model": "tts-1"}},
        aliases={"models": {"big": "openai/gpt-4o"}},
    )
    for _ in range(2):
        await made.warm([])
    assert re.findall(r"date for (\S+) is (\S+)\.", caplog.text) == [
        ("gpt-4.1-mini-2025-04-14", "2027-01-14"),
        ("openai/gpt-4o", "2027-01-14"),
        ("tts-1", "2027-01-06"),
    ]
    assert "gpt-realtime-2.1-mini in its place, in the setting providers.old.model" in caplog.text


def test_the_dates_and_defaults_agree_with_the_openai_package():
    modules = (speech_create_params, transcription_create_params, completion_create_params)
    source = " ".join(map(inspect.getsource, (*modules, realtime_session_create_request)))
    notices = re.findall(
        r'- ((?:"\S+",? ?)+): Announced shutdown date: ([\d-]+)', " ".join(source.split())
    )
    published = {name: date for names, date in notices for name in re.findall(r'"(\S+)"', names)}
    assert {name: published.get(name) for name in shutdowns.DATES} == shutdowns.DATES
    assert not published.keys() & set(map(current_model, ("stt", "tts", "realtime")))


async def test_a_client_is_shown_the_names_without_their_providers(serve, fake):
    choices = {"model": "m?provider=p", "voice": "v?provider=p"}
    stages = {"front": {"routes": [{"to": "back", "when": "Bills."}]}, "back": {}}
    agent = {**choices, "audio": {"transcriber": "t?provider=p"}, "stages": stages}
    call = await (await serve(agent, providers={"p": {"url": fake.url}}, predict=False)).call()
    fake.chat.append(calls("handoff_to_back"))
    await call.write("My bill.")
    await call.answer()
    assert call.of("session.handoff.completed")[0]["to_model"] == "m"
    assert "?provider" not in str(call.events)
