"""A client's `response.create` beside a response that the agent began by itself."""

import pytest

from segue.call import effects, events, inputs
from segue.call.engine.commands import SETUP_GAP_MS
from tests.call.sim import Sim, desk, tool
from tests.call.step_agents import URL

ASK = inputs.CreateResponse(metadata={"id": "mine"})
QUESTION = {"collect": {"name": {"type": "name", "ask": "Your name?"}}}


def tags(sim):
    return [each.metadata for each in sim.of(events.ResponseStarted)]


@pytest.mark.parametrize("after_ms", [0, 300])
@pytest.mark.parametrize(
    ("document", "opening"),
    [
        (desk(greeting="Welcome."), ["Welcome."]),
        (desk(greeting={"prompt": "Greet."}), ["Welcome."]),
        ({"stages": {"a": QUESTION}}, ["Your name?"]),
        ({"greeting": "Welcome.", "stages": {"a": QUESTION}}, ["Welcome.", "Your name?"]),
    ],
)
def test_a_request_before_or_during_the_opening_adds_no_second_one(document, opening, after_ms):
    sim = Sim(document)
    sim.wait(after_ms)
    sim.feed(ASK)
    sim.wait(300)
    if sim.open(effects.Generate):
        sim.model("Welcome.")
    sim.wait(5000)
    assert (sim.said(), sim.engine.idle) == (opening, True)
    assert tags(sim).count(ASK.metadata) == 1


def test_a_message_during_the_greeting_is_still_answered():
    sim = Sim(desk(greeting="Welcome."))
    sim.wait(300)
    sim.write("Hello?")
    sim.wait(2000)
    sim.model("Yes?")
    sim.wait(2000)
    assert sim.said() == ["Welcome.", "Yes?"]


def test_a_request_that_follows_the_set_up_gets_the_greeting_itself():
    sim = Sim(desk(greeting="Welcome."))
    for _ in range(3):
        sim.feed(inputs.Configure(sim.engine.call.audio, sim.state.overrides))
        sim.wait(SETUP_GAP_MS - 1)
    sim.feed(ASK)
    sim.wait(2000)
    assert tags(sim) == [ASK.metadata]


def test_the_targets_reply_serves_a_result_that_came_during_the_handoff():
    sim = Sim(desk({"delay_ms": 500}))
    sim.write("My bill.")
    sim.model(lookup := tool("lookup"), tool("handoff_to_billing"))
    sim.result(lookup)
    sim.wait(500)
    sim.feed(inputs.CreateResponse())
    sim.model("Which bill?")
    sim.wait(2000)
    assert (sim.said(), sim.engine.idle) == (["Which bill?"], True)


@pytest.mark.parametrize("cancels", [False, True])
def test_a_tagged_request_gets_a_response_though_its_result_had_released_one(cancels):
    document = desk(tools={"lookup": {}, "charge": {"http": URL}})
    document["stages"]["front"]["tools"] = ["lookup", "charge"]
    sim = Sim(document)
    sim.write("Please.")
    sim.model(lookup := tool("lookup"), tool("charge"))
    sim.returns("Paid.")
    sim.result(lookup)
    if cancels:
        sim.feed(inputs.CancelResponse())
    sim.feed(ASK)
    sim.model("All done.")
    sim.wait(2000)
    assert (sim.said(), tags(sim)[-1], sim.engine.idle) == (["All done."], ASK.metadata, True)
