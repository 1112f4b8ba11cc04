"""The operator chooses the transcriber."""

import pytest

from segue.call import log
from segue.call.log.state import CallState
from segue.call.log.storage import from_record
from segue.call.prompt.view import hints_of
from tests.call.sim import Sim, desk


async def name(call, model):
    session = await call.update(audio={"input": {"transcription": {"model": model}}})
    assert session["audio"]["input"]["transcription"]["model"] == model


async def model_that_hears(call, fake):
    await call.speak()
    await call.answer()
    return [each.body["model"] for each in fake.requests if "transcriptions" in each.path][-1]


@pytest.fixture
async def server(serve, fake):
    providers = {"other": {"url": fake.url, "model": "its-own"}}
    return await serve(desk(), providers=providers, aliases={"models": {"quick": "other/small"}})


@pytest.mark.parametrize(
    ("asked", "used"),
    [
        ("gpt-4o-mini-transcribe", "m"),
        ("quick", "small"),
        ("other", "its-own"),
        ("other/big", "big"),
    ],
)
async def test_a_key_may_choose_among_what_the_settings_offer(server, fake, asked, used):
    call = await server.call()
    await name(call, asked)
    assert await model_that_hears(call, fake) == used
    warned = [each for each in call.of("warning") if "transcription.model" in str(each)]
    assert len(warned) == (used == "m")


async def test_a_token_may_not_choose(server, fake):
    token = await server.api("POST", "/v1/calls/token", {"agent_id": "desk"})
    call = await server.call(key=token["participant_token"])
    await name(call, "other/big")
    assert await model_that_hears(call, fake) == "m"
    assert "a full key" in str(call.of("warning"))


async def test_the_choice_outlasts_a_resume_and_ends_with_a_name_that_is_not_offered(server, fake):
    call = await server.call()
    await name(call, "quick")
    call = await server.call(extra_query={"agent_session_id": await server.hang_up(call)})
    assert await model_that_hears(call, fake) == "small"
    await name(call, "whisper-1")
    assert await model_that_hears(call, fake) == "m"


def test_a_name_that_the_first_release_stored_is_read_but_not_used():
    state = CallState()
    stored = from_record("Configured", {"overrides": {"transcriber": "gpt-4o-mini-transcribe"}})
    state.apply(log.Entry(1, 0, stored))
    assert state.overrides.transcriber == "gpt-4o-mini-transcribe"
    assert hints_of(state, Sim(desk()).engine.call.active, "").model is None
