"""The requests and files of the kinds that Microsoft's samples use."""

import pytest
from azure.ai.projects import models
from azure.core import exceptions
from websockets.exceptions import InvalidStatus

from segue.formats import check_file
from segue.server.transports.realtime import client_events
from tests.call.sim import desk
from tests.providers.fake_service import calls, says
from tests.server.client import DATA
from tests.server.test_foundry_api import PLAIN, client_of, create

AGENTS = "/api/projects/demo/agents"


async def test_microsofts_client_disables_and_enables_an_agent(serve):
    async with client_of(await serve(tls=True)) as client:
        await create(client, "desk")
        for change, state in (
            (client.agents.disable, "disabled"),
            (client.agents.enable, "enabled"),
        ):
            await change("desk")
            await change("desk")
            await create(client, "desk")
            assert (await client.agents.get("desk")).state == state
        with pytest.raises(exceptions.ResourceNotFoundError):
            await client.agents.enable("nobody")
        with pytest.raises(exceptions.HttpResponseError, match=f"not support PATCH {AGENTS}/desk"):
            await client.agents.update_details("desk", body={})


async def test_a_disabled_agent_keeps_its_calls_and_takes_no_new_one(serve, database_url):
    server = await serve(database_url=database_url)
    await server.api("POST", f"{AGENTS}/desk/versions", {"definition": PLAIN})
    call, reader = await server.call(), await server.key("read")
    assert (await server.http("POST", f"{AGENTS}/desk:disable", key=reader)).status_code == 403
    assert (await server.http("POST", f"{AGENTS}/desk:disable")).status_code == 204
    with pytest.raises(InvalidStatus) as refused:
        await server.call()
    assert b"agent_disabled" in refused.value.response.body
    await call.write("Still there?")
    assert await call.answer() == "Okay."
    await server.http("POST", f"{AGENTS}/desk:enable")
    assert (await server.call()).events[0]["type"] == "session.created"


async def test_an_agent_json_file_is_served_under_its_own_name(serve, fake):
    server = await serve(check_file(DATA / "library.agent.json"), predict=False)
    (listed,) = (await server.api("GET", f"{AGENTS}?kind=voice"))["data"]
    version = listed["versions"]["latest"]
    assert (listed["name"], version["description"]) == ("library", "Renews loans.")
    assert version["definition"]["handoff"]["max_transfers"] == 4
    call = await server.call("library")
    await call.greeted()
    fake.chat += [calls("handoff", {"route": "start"}), says("Which book?")]
    await call.write("I want to renew.")
    assert await call.answer() == "Which book?"
    assert call.of("session.handoff.completed")[0]["to_node_id"] == "loans"


async def test_azures_keys_in_a_session_update_work_or_are_named(serve, fake):
    call = await (await serve(desk())).call()
    turns = {"type": "azure_semantic_vad_multilingual", "languages": ["en-US"], "threshold": 0.4}
    heard = {"phrase_list": ["Contoso"], "profanity_filter": "masked"}
    output = {"voice": {"type": "azure-standard", "name": "ava", "pitch": "+5%"}, "style": "calm"}
    audio = {"input": {"turn_detection": turns, "transcription": heard}, "output": output}
    audio = (await call.update(audio=audio, avatar={"character": "lisa"}))["audio"]
    detection = audio["input"]["turn_detection"]
    assert (detection["type"], detection["threshold"]) == ("semantic_vad", 0.4)
    await call.speak()
    await call.answer()
    assert fake.requests[-1].body["voice"] == "ava"
    assert "Contoso" in next(r.body["prompt"] for r in fake.requests if "transcriptions" in r.path)
    assert {each["warning"]["message"].partition(":")[0] for each in call.of("warning")} == {
        "session.avatar",
        "session.audio.input.turn_detection.languages",
        "session.audio.input.transcription.profanity_filter",
        "session.audio.output.style",
        "session.audio.output.voice.pitch",
    }
    await call.send(
        "session.update", session={"audio": {"input": {"turn_detection": turns | {"threshold": 2}}}}
    )
    assert (await call.until("error"))["error"]["param"].endswith("turn_detection.threshold")
    await call.send("response.create", response={"pre_generated_assistant_message": {}})
    assert (await call.until("error"))["error"]["code"] == "unsupported_parameter"


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (models.VoiceAgentSessionUpdateConfig, client_events.SessionOptions),
        (models.VoiceAgentResponseCreateParams, client_events.ResponseOptions),
        (models.VoiceAgentAudioInputConfig, client_events.AudioInput),
        (models.VoiceAgentAudioOutputConfig, client_events.AudioOutput),
        (models.VoiceAgentInputTranscription, client_events.Transcription),
        (models.VoiceAgentServerVadTurnDetection, client_events.TurnDetection),
        (models.VoiceAgentAzureSemanticVadMultilingualTurnDetection, client_events.TurnDetection),
    ],
)
def test_the_socket_knows_every_key_that_microsofts_client_can_send(theirs, ours):
    own = (each for each in theirs.__mro__ if each.__module__ == theirs.__module__)
    keys = {key for each in own for key in each.__annotations__} - {"__mapping__"}
    assert keys and keys <= ours.model_fields.keys()
