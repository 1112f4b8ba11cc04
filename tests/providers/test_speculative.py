"""A stage that is prepared on a prediction leaves no trace until a handoff prepares it."""

from contextlib import aclosing
from types import SimpleNamespace

import pytest

from segue.agent.model import Agent
from segue.providers import Message, View, Voice
from tests.providers.fake_service import fails

HOME = Agent(name="home")
HI = (Message("user", "Hi."),)


def agent(name, **fields):
    return Agent.model_validate({"name": name, "voice": name, **fields})


@pytest.fixture
def call(catalog, fake):
    async def start(**settings):
        codes = []
        hosted = {"url": fake.url, "model": "m"}
        roles = {"llm": hosted, "stt": hosted, "tts": hosted | {"voices": ["x", "y", "z"]}}
        providers = catalog(**roles | settings).for_call(lambda code, _: codes.append(code))
        await providers.prepare(HOME, "main", speech=True)
        return providers, codes

    return start


async def drain(stream):
    return [each async for each in stream]


async def voice_of(providers, fake, name):
    await drain(providers.speak("Hi.", Voice(name=name), None))
    return fake.requests[-1].body["voice"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["model_substituted", "voice_substituted"]),
        ({"llm": {"model": None}}, ["model_unknown", "voice_substituted"]),
        ({"tts": {"voices": ["x"]}}, ["model_substituted", "voice_substituted", "voice_shared"]),
    ],
)
async def test_warnings_wait_for_the_handoff(call, fake, settings, expected):
    providers, codes = await call(**{k: {"url": fake.url, **v} for k, v in settings.items()})
    target = agent("ava", model="gemini")
    for speculative, sent in ((True, []), (True, []), (False, expected), (False, expected)):
        await providers.prepare(target, "main", speech=True, speculative=speculative)
        assert codes == sent
        await drain(providers.generate(View("", HI, model="gemini")))
        await voice_of(providers, fake, "ava")
        assert codes == sent


async def test_a_language_warning_waits_too(call, monkeypatch):
    async def speak(*_):
        return
        yield

    async def load(*_):
        return SimpleNamespace(language="en", speak=speak)

    monkeypatch.setattr("segue.providers.local.loading.load", load)
    providers, codes = await call(tts={})
    target = Agent(name="french", language="fr")
    await providers.prepare(target, "main", speech=True, speculative=True)
    await drain(providers.speak("Salut.", Voice(), "fr"))
    assert codes == []
    await providers.prepare(target, "main", speech=True)
    assert codes == ["language_unsupported"]


async def test_a_wrong_prediction_takes_no_voice_and_a_right_one_keeps_its_own(call, fake):
    providers, codes = await call()
    for name in ("wrong", "right"):
        await providers.prepare(agent(name), "main", speech=True, speculative=True)
        assert await voice_of(providers, fake, name) == "y"
    assert codes == []
    await providers.prepare(agent("right"), "main", speech=True)
    assert await voice_of(providers, fake, "right") == "y"
    await providers.prepare(agent("wrong"), "main", speech=True)
    assert await voice_of(providers, fake, "wrong") == "z"
    assert codes == ["voice_substituted"] * 2


async def test_a_wrong_prediction_does_not_choose_a_names_pipeline(call, fake, upstream):
    providers, codes = await call(realtime=upstream.settings)
    view = View("", HI, model="shared", temperature=0.5)
    async with aclosing(providers):
        predicted = Agent(name="predicted", model="shared", pipeline="realtime")
        await providers.prepare(predicted, "main", speech=False, speculative=True)
        await drain(providers.generate(view))
        assert (len(upstream.asked), len(fake.requests)) == (1, 0)
        await providers.prepare(Agent(name="real", model="shared"), "main", speech=False)
        await drain(providers.generate(view))
        assert (len(upstream.asked), len(fake.requests), codes) == (1, 1, [])


async def test_an_outage_is_reported_at_once(call, fake):
    llm = {"url": fake.url, "model": "m", "fallback": ["backup"]}
    providers, codes = await call(llm=llm, providers={"backup": {"url": fake.url}})
    await providers.prepare(agent("ava", model="gemini"), "main", speech=True, speculative=True)
    fake.chat.append(fails(500))
    await drain(providers.generate(View("", HI, model="gemini")))
    assert codes == ["provider_fallback"]
