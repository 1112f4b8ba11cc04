"""Reading a turn again for the kind of answer that was expected."""

from typing import get_args

import numpy as np
import pytest
import pytest_asyncio

from segue.agent.fields import FieldType
from segue.providers import Expected, Hints, Voice
from segue.providers.buffered_turn import recogniser_prompt
from segue.providers.catalog import Catalog
from segue.providers.local import sources
from segue.settings import Service, Settings
from tests.providers.fake_service import hears

DIGITS = Expected("digits")
DAYS = Expected("choice", options=("Monday", "Friday"))
NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def on_models(test):
    return pytest.mark.models(pytest.mark.asyncio(loop_scope="module")(test))


async def heard(providers, samples, expected, language=None):
    turn = providers.listen(Hints(expected=expected, language=language))
    turn.push(samples)
    try:
        return await turn.transcript()
    finally:
        await turn.aclose()


@pytest.mark.parametrize("kind", get_args(FieldType))
def test_a_hosted_prompt_holds_no_value(kind):
    prompt = recogniser_prompt(Hints(expected=Expected(kind, 6, DAYS.options))).lower()
    words = set("".join(c if c.isalnum() else " " for c in prompt).split())
    assert not words & {*NAMES, "yes", "no", "monday", "friday"}
    assert not any(map(str.isdigit, prompt))


async def test_a_hosted_recogniser_is_prompted_and_its_echo_is_dropped(fake, hosted):
    cue = recogniser_prompt(Hints(expected=Expected("name")))
    fake.transcriptions.extend(map(hears, [cue.upper(), "your name", "Ada", "Ada"]))
    samples, providers = np.ones(8000, np.int16), hosted()
    texts = [await heard(providers, samples, Expected("name")) for _ in range(3)]
    assert texts == ["", "", "Ada"]
    assert cue and fake.requests[-1].body["prompt"] == cue
    await heard(providers, samples, Expected("name"), "de")
    assert "prompt" not in fake.requests[-1].body


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def providers():
    catalog = Catalog(Settings(stt=Service(threads=1), tts=Service(threads=1)))
    yield catalog.for_call(lambda *_: None)
    await catalog.aclose()


async def spoken(providers, text):
    pieces = [p async for p in providers.speak(text, Voice(name=sources.VOICES[1]), None)]
    return np.pad(np.concatenate([p.at(8000).at(16000).samples for p in pieces]), (4800, 8000))


def digits_of(text):
    text = text.lower()
    for digit, name in enumerate(NAMES):
        text = text.replace(name, str(digit))
    return "".join(filter(str.isalnum, text))


@on_models
async def test_digits_are_heard(providers):
    right = 0
    for digit, name in enumerate(NAMES):
        text = await heard(providers, await spoken(providers, f"{name}."), Expected("digits", 1))
        right += digits_of(text) == str(digit)
    assert right >= 7  # A voice never says a word the same way twice.
    samples = await spoken(providers, "Seven one four, nine three six.")
    assert digits_of(await heard(providers, samples, Expected("digits", 6))) == "714936"


@on_models
@pytest.mark.parametrize("text", ["Operator.", "Get me a person.", "I don't know.", "Hold on."])
async def test_other_words_give_no_value(providers, text):
    samples = await spoken(providers, text)
    for kind in ("digits", "number", "yes_no"):
        assert await heard(providers, samples, Expected(kind)) == ""
    for expected in (DAYS, Expected("date")):
        assert "day" not in (await heard(providers, samples, expected)).lower()


@on_models
@pytest.mark.parametrize("level", [0, 6000])
async def test_noise_gives_no_value(providers, level):
    burst = np.random.default_rng(0).normal(0, level, 8000) * np.exp(-np.arange(8000) / 1500)
    for kind in get_args(FieldType):
        samples = np.pad(burst, 8000).astype(np.int16)
        assert await heard(providers, samples, Expected(kind, options=DAYS.options)) == ""


@on_models
async def test_an_option_is_heard_and_a_no_is_never_a_yes(providers):
    assert "Friday" in await heard(providers, await spoken(providers, "Friday, please."), DAYS)
    text = await heard(providers, await spoken(providers, "No."), Expected("yes_no"))
    assert text.lower().strip(".!") in ("", "no")
