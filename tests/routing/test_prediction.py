"""Which targets are worth drafting, by their conditions and by the agent's earlier calls."""

import pytest

from segue.call.ports import Message, RouteQuery, ToolCall
from segue.routing.precedents import Decision, Place, Precedents, decisions_in
from segue.routing.prediction import predict
from tests.call import sim as simulator
from tests.call.sim import Sim, tool
from tests.routing.conftest import desk

PLACE = Place("test", "desk", False)
UNREAD = {
    "rebook": "The parcel was left somewhere unsafe",
    "refund": "The parcel turned out to be damaged",
    "trace": "The courier's record disagrees with the order",
}


def likely(encoder, routes, text, examples=None):
    agent = desk(**{to: {"when": when, "decide": "model"} for to, when in routes.items()})
    history = (Message("assistant", "What happened?"),)
    query = RouteQuery(agent, "desk", agent.stage("desk").routes, history, text, predicting=True)
    choice = predict(encoder, query, examples)
    return [choice.route] if choice.likely is None else list(choice.likely)


def learned(encoder, *calls):
    precedents = Precedents(encoder)
    new = {str(n): [Decision(PLACE, text, route)] for n, (text, route) in enumerate(calls)}
    precedents.update(list(new), new)
    return precedents


def test_topics_get_one_guess_or_none(encoder):
    topics = {"bills": "The caller asks about a bill.", "faults": "The caller reports a fault."}
    assert likely(encoder, topics, "Why is my bill so high?") == ["bills"]
    assert likely(encoder, topics, "Good morning.") == [None]


def test_conditions_that_cannot_be_read_are_all_drafted_nearest_first(encoder):
    ranked = likely(encoder, UNREAD, "It came crushed and broken.")
    assert (ranked[0], sorted(ranked)) == ("refund", sorted(UNREAD))


def test_earlier_calls_rank_the_targets_and_drop_those_that_are_not_taken(encoder):
    earlier = [("It was out on the street.", "rebook"), ("The box is soaked.", "refund")]
    precedents = learned(encoder, *[*earlier, ("Could you say that again?", None)] * 8)
    examples = precedents.examples(PLACE)
    assert likely(encoder, UNREAD, "It was lying in the street.", examples) == ["rebook"]
    assert "trace" not in likely(encoder, UNREAD, "Hmm, hard to tell.", examples)
    assert len(likely(encoder, UNREAD, "Say that again, please?", examples)) <= 1


def test_a_few_calls_drop_nothing_and_deleted_ones_are_forgotten(encoder):
    precedents = learned(encoder, *[("The box is soaked.", "refund")] * 3)
    assert len(likely(encoder, UNREAD, "It is wet.", precedents.examples(PLACE))) == 3
    precedents.update(["0"], {})
    assert len(precedents.examples(PLACE)) == 1
    precedents.update([], {})
    assert precedents.examples(PLACE) is None


@pytest.mark.parametrize("private", [False, True])
def test_decisions_are_read_from_a_log(private):
    document = simulator.desk()
    document["stages"]["billing"]["private"] = private
    sim = Sim(document)
    sim.speak("Check my account.")
    sim.model(looked := ToolCall("c1", "lookup", "{}"))
    sim.result(looked)
    sim.feed(simulator.inputs.CreateResponse())
    sim.model(tool("handoff_to_billing"))
    sim.model("Hello.")
    sim.wait(2000)
    sim.speak("It is VISA.")
    sim.model("Thanks.")
    sim.wait(2000)
    public = [
        (("desk", "front", False), "Check my account.", None),
        (("desk", "front", True), "Check my account.", "billing"),
    ]
    rest = [] if private else [(("desk", "billing", False), "It is VISA.", None)]
    assert decisions_in(sim.entries) == decisions_in(sim.stored()) == public + rest
