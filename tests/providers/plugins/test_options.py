"""How settings, voices, languages and keywords reach each real plugin."""

from contextlib import aclosing

import pytest

from segue.providers import Hints, ProviderError, Voice
from tests.server.client import SPEECH

pytestmark = pytest.mark.services


@pytest.fixture
def speak(catalog, vendors):
    async def run(plugin, text="Hello.", language=None, settings=None, **voice):
        made = catalog(tts=vendors.settings[plugin] | (settings or {}))
        async with aclosing(made.for_call(lambda *_: None)) as providers:
            assert [piece async for piece in providers.speak(text, Voice(**voice), language)]
        return vendors.contexts[-1]

    return run


async def test_foundrys_voice_is_azures_and_text_stays_text(speak):
    text = 'R&D </voice><voice name="x"> costs <5'
    context = await speak("azure", text, "en", name="en-US-AvaNeural", speed=1.2)
    assert (context.voice, context.pieces) == ("en-US-AvaNeural", [text])
    assert context.options["tags"] == [{"rate": "1.2"}]
    assert "en-US" in context.options.values()


@pytest.mark.parametrize("name", ['a"><audio src="x', "../../user?x=", "a/b"])
@pytest.mark.parametrize("plugin", ["azure", "elevenlabs"])
async def test_a_voices_name_cannot_change_the_request(speak, vendors, plugin, name):
    with pytest.raises(ProviderError, match="is not the name of a voice"):
        await speak(plugin, name=name)
    assert not vendors.contexts


async def test_model_language_and_speed(speak):
    more = {"model": "eleven_flash_v2_5", "options": {"voice_settings": {"stability": 0.9}}}
    more["options"]["voice_settings"]["similarity_boost"] = 0.1
    sent = (await speak("elevenlabs", language="de-DE", settings=more, speed=1.1)).options
    assert (sent["model_id"], sent["language_code"]) == ("eleven_flash_v2_5", "de")
    assert sent["voice_settings"] == {"stability": 0.9, "similarity_boost": 0.1, "speed": 1.1}
    context = await speak("cartesia", '<break time="9s"/>', "fr", speed=0.8)
    assert context.pieces == ['< break time="9s"/>']
    assert (context.options["language"], context.options["generation_config"]) == (
        "fr",
        {"speed": 0.8},
    )


@pytest.mark.parametrize(
    ("model", "name", "sent"), [("nova-3", "keyterm", "Segue"), ("nova-2", "keywords", "Segue:2.0")]
)
async def test_keywords_go_in_the_form_that_the_model_takes(catalog, vendors, model, name, sent):
    vendors.lines.append("Hello.")
    made = catalog(stt=vendors.settings["deepgram"] | {"model": model})
    hints = Hints(language="auto", keywords=("Segue",))
    async with (
        aclosing(made.for_call(lambda *_: None)) as providers,
        aclosing(providers.listen(hints)) as turn,
    ):
        turn.push(SPEECH.samples)
        assert await turn.transcript() == "Hello."
    assert (vendors.listens[0][name], vendors.listens[0]["language"]) == (sent, "en-US")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"options": {"vioce": "x"}}, "has no option 'vioce'. Its options: api_key, model"),
        ({"plugin": "cartesia:STT"}, "has no TTS class named STT"),
        ({"headers": {"a": "b"}}, "takes no headers"),
        ({"key": None}, "CARTESIA_API_KEY"),
    ],
)
async def test_settings_that_cannot_work_say_why(speak, monkeypatch, settings, cause):
    monkeypatch.delenv("CARTESIA_API_KEY", raising=False)
    with pytest.raises(ProviderError, match=cause):
        await speak("cartesia", settings=settings)
