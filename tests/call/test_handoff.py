import pytest

from segue.call import effects, events, inputs
from segue.call.events import SessionUpdated
from segue.call.ports import Traits
from segue.languages.stock import stock_lines
from tests.call.sim import Sim, desk, tool

STARTER = Traits(picks_routes=False)


def ask_for_billing(route=None, **options):
    sim = Sim(desk(route), **options)
    sim.speak("About my bill.")
    sim.model(tool("handoff_to_billing"))
    return sim


def test_events_come_in_order_and_the_target_answers():
    sim = ask_for_billing()
    kinds = (events.HandoffStarted, SessionUpdated, events.HandoffCompleted, events.ResponseStarted)
    assert [type(event) for event in sim.of(kinds)][1:] == list(kinds)
    assert not sim.of(events.ClientCalled)
    source, target = sim.views
    assert source.instructions == "SHARED\n\nFRONT"
    assert target.instructions.startswith("SHARED\n\nBILLING")
    assert [each.name for each in target.tools] == ["charge", "handoff_to_front"]
    assert [message.text for message in target.messages] == ["About my bill."]
    assert sim.of(events.HandoffStarted)[0].info.stage_visit == 1
    assert sim.of(events.HandoffCompleted)[0].info.stage_visit == 2
    sim.hang_up()


def test_delay_holds_the_commit_and_refuses_responses():
    sim = ask_for_billing({"delay_ms": 3000})
    sim.wait(2999)
    assert sim.stage == "front"
    with pytest.raises(events.Refusal, match="handoff is pending"):
        sim.feed(inputs.CreateResponse())
    sim.wait(1)
    assert sim.stage == "billing"


def test_announcement_is_in_the_source_voice_and_the_target_is_drafted_meanwhile():
    sim = ask_for_billing({"announce": "One moment."})
    sim.model("Your bill is ready.")
    assert sim.stage == "front"
    assert [event.text for event in sim.of(events.TextSent)] == ["One moment."]
    sim.wait(5000)
    spoken = [job for job in sim.started if isinstance(job, effects.Synthesize)]
    assert [(job.text, job.voice.name) for job in spoken] == [
        ("One moment.", "ann"),
        ("Your bill is ready.", "bob"),
    ]
    assert sim.said() == ["One moment.", "Your bill is ready."]
    assert len(sim.views) == 2


def test_interruption_aborts_only_a_route_that_asks_for_it():
    sim = ask_for_billing({"delay_ms": 3000, "cancel_on_interruption": True})
    sim.speak("No, wait.")
    assert [event.reason for event in sim.of(events.HandoffAborted)] == ["user_interruption"]
    assert sim.views[-1].instructions == "SHARED\n\nFRONT"

    sim = ask_for_billing({"delay_ms": 3000})
    sim.speak("No, wait.")
    sim.wait(3000)
    assert sim.stage == "billing"


def test_a_cough_delays_a_cancellable_handoff_but_does_not_abort_it():
    sim = ask_for_billing({"delay_ms": 100, "cancel_on_interruption": True})
    sound = sim.sound()
    sim.wait(500)
    assert sim.stage == "front"
    sim.finish(sound, "")
    assert sim.stage == "billing"


def test_failed_preparation_leaves_the_source_able_to_answer():
    sim = ask_for_billing(hold=[effects.Prepare])
    sim.fail(effects.Prepare, "no voice")
    (failed,) = sim.of(events.HandoffAborted)
    assert (failed.reason, failed.error, sim.stage) == ("error", "no voice", "front")
    assert stock_lines("en").unavailable in sim.views[-1].messages[-1].text
    assert (sim.state.attempts, sim.state.handoffs) == (1, 0)


def test_reply_none_waits_for_the_caller():
    sim = ask_for_billing({"reply": "none"})
    assert (sim.stage, sim.jobs) == ("billing", {})
    sim.speak("Hello?")
    assert "BILLING" in sim.views[-1].instructions


def test_a_stage_greeting_takes_the_place_of_the_reply():
    document = desk()
    document["stages"]["billing"]["greeting"] = "Billing here."
    sim = Sim(document)
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    sim.wait(5000)
    assert (sim.said(), len(sim.views)) == (["Billing here."], 1)


def test_spent_routes_vanish():
    sim = Sim(desk(limits={"max_transfers": 1}))
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    assert [each.name for each in sim.views[-1].tools] == ["charge"]
    assert sim.of(SessionUpdated)[-1].routes == ()
    sim.model(tool("handoff_to_front"))
    assert (sim.stage, len(sim.of(events.HandoffStarted))) == ("billing", 1)


def test_failed_attempts_count_toward_their_own_limit():
    sim = Sim(desk(limits={"max_transfers": 2, "max_attempts": 2}), hold=[effects.Prepare])
    sim.speak("Bill.")
    for _ in range(2):
        sim.model(tool("handoff_to_billing"))
        sim.fail(effects.Prepare)
    assert [each.name for each in sim.views[-1].tools] == ["lookup"]


def test_relay_keeps_the_tool_and_gives_a_sentence():
    sim = Sim(desk(limits={"max_transfers": 1, "on_limit": "relay"}))
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    sim.model(tool("handoff_to_front"))
    assert stock_lines("en").limit_reached in sim.views[-1].messages[-1].text


def test_single_tool_lists_the_open_routes():
    sim = Sim(desk({"name": "to_billing"}, handoff_tool="single"))
    sim.speak("Bill.")
    assert sim.views[0].tools[-1].parameters["properties"]["route"]["enum"] == ["to_billing"]
    sim.model(tool("handoff", route="front"))
    assert sim.stage == "front"
    sim.model(tool("handoff", route="to_billing"))
    assert sim.stage == "billing"


def test_agent_wide_routes_are_open_from_every_other_stage():
    document = desk(routes=[{"to": "bye", "when": "Done."}])
    document["stages"]["bye"] = {}
    sim = Sim(document)
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    sim.model(tool("handoff_to_bye"))
    assert (sim.stage, sim.views[-1].tools) == ("bye", ())


def test_the_router_decides_with_no_model_call_and_sees_each_turn_once():
    sim = Sim(desk(), STARTER)
    sim.speak("Hello.")
    sim.route(None)
    assert [each.name for each in sim.views[0].tools] == ["lookup"]
    sim.model("Hi.")
    sim.wait(1000)
    sim.speak("My bill.")
    query = sim.route("billing")
    assert (query.text, [each.text for each in query.history]) == ("My bill.", ["Hello.", "Hi."])
    assert (sim.stage, len(sim.views), sim.open(effects.ChooseRoute)) == ("billing", 2, [])


def test_a_failed_router_leaves_the_stage_to_answer():
    sim = Sim(desk(), STARTER)
    sim.speak("My bill.")
    sim.fail(effects.ChooseRoute)
    assert (len(sim.views), len(sim.of(events.Notice))) == (1, 1)


def test_a_requested_response_arrives_even_if_the_route_gives_no_reply():
    sim = Sim(desk({"reply": "none"}, channel="text"), STARTER)
    sim.write("My bill.")
    sim.route("billing")
    assert (sim.stage, sim.statuses(), sim.said()) == ("billing", ["completed"], [])
