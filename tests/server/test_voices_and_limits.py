"""What the providers are asked for, after a client's settings, a guess or a failure."""

import asyncio

import pytest

from tests.call.sim import desk
from tests.providers.fake_service import STALL, Answer, calls, fails, says

AGAIN = "Could you say that again?"


def bodies(fake, path):
    return [each.body for each in fake.requests if each.path.endswith(path)]


async def limit_sent(call, fake, **response):
    await call.send("response.create", response=response)
    await call.response()
    body = bodies(fake, "completions")[-1]
    return body.get("max_completion_tokens") or body.get("max_tokens")


@pytest.mark.parametrize("own", [None, 300])
async def test_inf_lifts_the_clients_limit_and_leaves_the_agents(serve, fake, own):
    call = await (await serve({"max_output_tokens": own})).call(text=True)
    await call.update(max_output_tokens=20)
    assert await limit_sent(call, fake) == 20
    assert await limit_sent(call, fake, max_output_tokens="inf") == own
    assert (await call.update(instructions="Be brief."))["max_output_tokens"] == 20
    assert (await call.update(max_output_tokens="inf"))["max_output_tokens"] == (own or "inf")
    assert await limit_sent(call, fake) == own


async def test_the_voice_and_the_speed_are_set_apart(serve):
    call = await (await serve({"voice": {"name": "ann", "speed": 1.2}})).call()
    for change, expected in (
        ({"voice": "bob"}, ("bob", 1.2)),
        ({"speed": 0.8}, ("bob", 0.8)),
        ({"voice": "cy"}, ("cy", 0.8)),
    ):
        output = (await call.update(audio={"output": change}))["audio"]["output"]
        assert (output["voice"], output["speed"]) == expected


async def in_an_uncached_voice(serve):
    call = await (await serve({"voice": "ann", "apology": AGAIN})).call()
    await call.update(audio={"output": {"voice": "bob"}})
    return call


@pytest.mark.parametrize("model", [says(AGAIN), fails(400)], ids=["the model's", "an apology"])
async def test_an_apologys_words_keep_the_voice_that_was_asked_for(serve, fake, model):
    call = await in_an_uncached_voice(serve)
    fake.chat.append(model)
    await call.write("Hello.")
    assert await call.answer() == AGAIN
    assert [(body["input"], body["voice"]) for body in bodies(fake, "speech")] == [(AGAIN, "bob")]


@pytest.mark.parametrize("speech", [fails(400), Answer([STALL], content_type="audio/pcm")])
async def test_with_synthesis_down_too_an_apology_comes_in_another_voice(serve, fake, speech):
    call = await in_an_uncached_voice(serve)
    fake.defaults["speech"] = lambda _: speech
    fake.chat.append(fails(400))
    await call.write("Hello.")
    assert await call.answer() == AGAIN
    assert call.of("response.output_audio.delta")


async def test_a_wrong_prediction_warns_of_nothing_and_a_handoff_does(serve, fake):
    document = desk({"when": "The caller asks about a bill."}, voice=None)
    document["stages"]["billing"] |= {"model": "gpt-realtime", "voice": "en-US-AvaNeural"}
    call = await (await serve(document)).call()
    source = says("Which bill?")

    def model(request):
        if "BILLING" not in request.body["messages"][0]["content"]:
            return Answer([guessed, *source.parts])
        guessed.set()
        return says("Billing here.")

    guessed, fake.defaults["chat"] = asyncio.Event(), model
    await call.write("I have a question about my bill.")
    assert await call.answer() == "Which bill?"
    assert not call.of("warning")
    source = calls("handoff_to_billing")
    await call.write("The last bill.")
    assert await call.answer() == "Billing here."
    assert "model_substituted" in [event["warning"]["code"] for event in call.of("warning")]


async def test_an_agent_with_a_route_to_each_of_256_stages_opens_a_call(serve):
    names = [f"stage_{number}" for number in range(256)]
    routes = [{"to": name, "when": f"The caller asks for {name}."} for name in names]
    agent = {"stages": {name: {} for name in names}, "routes": routes}
    call = await (await serve(agent, warm=False, predict=False)).call(text=True)
    graph = call.of("session.updated")[-1]["session"]["handoff"]
    assert (len(graph["nodes"]), len(graph["edges"]), graph["partial"]) == (256, 255, True)
    await call.write("Hello.")
    assert await call.answer() == "Okay."
