"""Races between tools, handoffs and the caller, as reported against other voice frameworks."""

import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import ToolCall, Traits
from segue.call.prompt import token_budget
from segue.call.prompt.context_policy import TAKEN_OVER
from tests.call.sim import Sim, desk, tool


def results(sim):
    facts = (entry.fact for entry in sim.entries)
    return {fact.call_id: fact.status for fact in facts if isinstance(fact, log.ToolReturned)}


@pytest.fixture
def sim():
    sim = Sim(desk())
    sim.speak("Help me.")
    yield sim
    sim.hang_up()


def test_tool_and_handoff_in_one_reply(sim):
    lookup, handoff = tool("lookup"), tool("handoff_to_billing")
    sim.model(lookup, handoff)
    assert len(sim.views) == 1
    sim.result(lookup)
    sim.feed(inputs.CreateResponse())
    sim.model("Billing here.")
    sim.wait(5000)
    assert results(sim) == {lookup.id: "ok", handoff.id: "ok"}
    assert (sim.state.handoffs, len(sim.views), sim.said()) == (1, 2, ["Billing here."])
    assert "BILLING" in sim.views[1].instructions


def test_same_handoff_twice_in_one_reply(sim):
    first, second = tool("handoff_to_billing"), tool("handoff_to_billing")
    sim.model(first, second)
    assert results(sim) == {first.id: "ok", second.id: "ok"}
    assert (sim.state.attempts, sim.stage) == (1, "billing")


def test_caller_speaks_while_the_target_is_prepared_and_the_handoff_is_retried():
    sim = Sim(desk({"cancel_on_interruption": True}), hold=[effects.Prepare])
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    (stale,) = sim.open(effects.Prepare)
    sim.speak("Sorry, yes, my bill.")
    sim.complete(stale)
    assert sim.stage == "front"
    sim.model(tool("handoff_to_billing"))
    sim.complete(*sim.open(effects.Prepare))
    assert sim.stage == "billing"
    sim.hang_up()


def test_interruption_before_a_tool_starts_leaves_nothing_to_block_a_handoff(sim):
    sim.model(tool("lookup"), finish=False)
    sim.speak("Actually, my bill.")
    sim.model(tool("handoff_to_billing"))
    assert (sim.stage, sim.state.open_calls, sim.of(events.ClientCalled)) == ("billing", set(), [])


@pytest.mark.parametrize("text", [" \n", "**", "🙂"])
def test_unspeakable_text_does_not_hold_up_a_handoff(text):
    sim = Sim(desk({"announce": text}))
    sim.speak("Bill.")
    sim.model(text, tool("handoff_to_billing"))
    assert (sim.stage, sim.now) == ("billing", 0)


@pytest.mark.parametrize("name", ["handoff_to_front", "charge", "made_up"])
def test_a_tool_that_the_stage_lacks_gets_an_error(sim, name):
    sim.model(tool(name))
    assert not sim.of((events.ClientCalled, events.HandoffStarted))
    assert sim.views[-1].messages[-1].text.startswith("Error: you have no tool")


def test_a_finished_result_outlives_an_interrupted_confirmation(sim):
    sim.model(call := tool("lookup"))
    sim.result(call, "booked")
    sim.feed(inputs.CreateResponse())
    sim.model("You are booked for Tuesday at ten.")
    sim.speak("Great, and one more thing.")
    assert "booked" in [message.text for message in sim.views[-1].messages]


def test_a_turn_during_a_slow_tool_sees_it_running_and_cannot_repeat_it(sim):
    sim.model(call := tool("lookup", number=1))
    sim.speak("Hello?")
    assert token_budget.STILL_RUNNING in [message.text for message in sim.views[-1].messages]
    sim.model(tool("lookup", number=1))
    assert [event.use.call_id for event in sim.of(events.ClientCalled)] == [call.id]


def test_a_turn_during_the_handoff_merges_with_the_entry_reply():
    sim = Sim(desk({"delay_ms": 1000}))
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    sim.speak("Hello?")
    sim.wait(1000)
    sim.model("Which bill?")
    sim.wait(5000)
    assert [message.text for message in sim.views[-1].messages] == ["Bill.", "Hello?"]
    assert (sim.said(), sim.jobs) == (["Which bill?"], {})


def test_the_target_is_told_that_it_has_taken_over_and_the_greeting_is_not_repeated():
    sim = Sim(desk({"announce": "Connecting you."}, greeting="Welcome."))
    sim.wait(2000)
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    sim.wait(2000)
    assert TAKEN_OVER in sim.views[-1].instructions
    assert [message.text for message in sim.views[-1].messages] == ["Welcome.", "Bill."]
    assert sim.said() == ["Welcome.", "Connecting you."]


def test_a_transcript_that_arrives_after_the_switch_keeps_its_place():
    sim = Sim(desk(), Traits(hears=True))
    sim.finish(sound := sim.sound(), None)
    sim.model(tool("handoff_to_billing"))
    sim.model("Billing here.")
    sim.feed(inputs.Transcribed(sound, "My bill."))
    sim.wait(5000)
    assert [turn.text for turn in sim.state.history.values() if hasattr(turn, "text")] == [
        "My bill.",
        "Billing here.",
    ]
    assert (len(sim.of(events.TranscriptReady)), sim.jobs) == (1, {})


def test_a_client_that_never_answers_does_not_strand_the_caller(sim):
    sim.model(call := tool("lookup"))
    sim.wait(60_000)
    assert "no result in time" in sim.views[-1].messages[-1].text
    with pytest.raises(events.Refusal, match="already has its result"):
        sim.result(call)


def test_a_model_that_only_calls_bad_tools_ends_in_an_apology(sim):
    while sim.open(effects.Generate):
        sim.model(tool("made_up"))
    sim.wait(10_000)
    assert sim.views[-1].tool_choice == "none"
    assert (len(sim.views), sim.said()) == (9, [sim.engine.call.active.agent.apology])


def test_reused_call_ids_and_broken_arguments_leave_a_valid_history(sim):
    sim.model(ToolCall("same", "lookup", '{"cut": '))
    sim.model(ToolCall("same", "lookup", "[1]"))
    calls = [call for message in sim.views[-1].messages for call in message.tool_calls]
    assert len({call.id for call in calls}) == 2
    assert {call.arguments for call in calls} == {"{}"}
    assert not sim.of(events.ClientCalled)


def test_a_forced_tool_choice_holds_for_one_call_a_turn():
    document = desk()
    document["stages"]["front"]["tool_choice"] = "lookup"
    sim = Sim(document)
    sim.speak("Hi.")
    sim.model(call := tool("lookup"))
    sim.result(call)
    sim.feed(inputs.CreateResponse())
    assert [view.tool_choice for view in sim.views] == ["lookup", "auto"]
