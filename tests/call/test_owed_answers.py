"""Races that would leave a caller with no answer, or with two."""

import pytest

from segue.call import effects, events, inputs, log
from segue.languages.stock import stock_lines
from tests.call.sim import Sim, tool
from tests.call.step_agents import URL, agent, called

SLOW = {"http": URL, "interim": ""}


def asked(sim):
    """What the one generation in flight was sent."""
    (job,) = sim.open(effects.Generate)
    return repr(job.view)


def both_kinds(lookup=SLOW):
    document = agent(lookup, front={"tools": ["lookup", "charge"]})
    sim, charge = Sim(document), tool("charge")
    sim.write("Please.")
    sim.model(tool("lookup"), charge)
    return sim, charge


@pytest.mark.parametrize("lookup", [SLOW, {**SLOW, "silent": True}], ids=["loud", "silent"])
def test_a_client_result_that_beats_a_server_tool_shares_its_reply(lookup):
    sim, charge = both_kinds(lookup)
    sim.result(charge)
    sim.feed(inputs.CreateResponse())
    assert not sim.open(effects.Generate)
    sim.returns("FOUND")
    assert "FOUND" in asked(sim)
    sim.model("Both are done.")
    sim.wait(5000)
    assert sim.engine.idle


def test_a_response_create_that_was_never_sent_does_not_swallow_the_next():
    sim, charge = both_kinds()
    sim.returns("FOUND")
    sim.result(charge)
    sim.model("Both are done.")
    sim.wait(5000)
    sim.feed(inputs.SoundEnded("manual", 0, 500, manual=True))
    sim.feed(inputs.CreateResponse())
    sim.feed(inputs.Transcribed("manual", "And now?"))
    assert "And now?" in asked(sim)


def test_noise_that_drops_a_tools_line_does_not_leave_silence():
    sim = Sim(agent({"steps": ["generate_reply"]}))
    sim.speak("Please.")
    sim.model("Let me have a good look at that for you.", tool("lookup"))
    sim.feed(inputs.SoundSustained(noise := sim.sound()))
    sim.finish(noise, "")
    assert asked(sim)


def test_noise_over_an_interim_line_does_not_answer_ahead_of_the_tool():
    sim = called(agent({"http": URL}))
    sim.wait(2100)
    sim.feed(inputs.SoundSustained(noise := sim.sound()))
    sim.finish(noise, "")
    assert not sim.open(effects.Generate)


def in_the_background(route=None, **billing):
    """A tool from an earlier turn finishes during a handoff."""
    sim = called(agent(SLOW, {"delay_ms": 1000, **(route or {})}, billing=billing))
    sim.write("And my bill.")
    sim.model(tool("handoff_to_billing"))
    sim.returns("RECEIPT")
    sim.wait(3000)
    return sim


def test_a_result_that_comes_during_a_handoff_is_told_after_the_greeting():
    sim = in_the_background(greeting="Billing here.")
    assert sim.said() == ["Billing here."]
    assert "RECEIPT" in asked(sim)


def test_it_is_told_by_a_target_that_would_otherwise_wait():
    assert "RECEIPT" in asked(in_the_background({"reply": "none"}))


def test_it_is_told_by_the_source_if_the_routers_handoff_fails():
    sim = Sim(agent(SLOW, {"decide": "router"}), hold=[effects.Prepare])
    sim.write("Please.")
    sim.route(None)
    sim.model(tool("lookup"))
    sim.write("And my bill.")
    sim.route("billing")
    sim.returns("RECEIPT")
    sim.fail(effects.Prepare)
    sim.wait(5000)
    assert sim.said() == [stock_lines("en").unavailable]
    assert "RECEIPT" in asked(sim)


def test_a_tool_called_with_the_handoff_adds_no_reply_to_the_greeting():
    sim = Sim(agent(SLOW, {"delay_ms": 1000}, billing={"greeting": "Billing here."}))
    sim.write("My bill.")
    sim.model(tool("lookup"), tool("handoff_to_billing"))
    sim.returns("RECEIPT")
    sim.wait(3000)
    assert (sim.said(), sim.jobs) == (["Billing here."], {})


@pytest.mark.parametrize("after_ms", [0, 1500], ids=["pending", "entering"])
def test_a_delegates_answer_and_a_greeting_are_both_heard(after_ms):
    billing = {"greeting": "Billing here.", "hooks": {"on_enter": [{"http": URL}]}}
    delegates = {"clerk": {"when": "Jobs.", "acknowledge": False}}
    sim = Sim(agent(route={"delay_ms": 1000}, billing=billing, delegates=delegates))
    sim.write("A job.")
    sim.model(tool("forward_to_subagent", subagent_name="clerk", query="Do it."))
    sim.write("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.wait(after_ms)
    sim.answer(
        job := sim.open(effects.RunDelegate)[0],
        inputs.DelegateReported(job.id, "CASE", "completed"),
    )
    sim.wait(1500)
    sim.returns(None)
    sim.wait(3000)
    assert sim.said() == ["Billing here."]
    assert "CASE" in asked(sim)


def test_the_greeting_survives_an_opening_handoff_that_fails():
    sim = Sim(agent(greeting="Hello.", hooks={"on_enter": [{"handoff": "agent:gone"}]}))
    sim.wait(6000)
    assert sim.said() == [stock_lines("en").unavailable, "Hello."]


def test_a_hang_up_between_two_stages_still_runs_the_agents_on_exit():
    front = {"hooks": {"on_exit": [{"http": URL + "/stage"}]}}
    sim = Sim(agent(front=front, hooks={"on_exit": [{"http": URL + "/agent"}]}))
    sim.write("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.feed(inputs.HangUp())
    assert [sim.returns(None).action.url for _ in range(2)] == [URL + "/stage", URL + "/agent"]
    assert sim.state.ended


def test_no_tool_starts_once_the_call_is_ending():
    document = agent({"steps": [{"http": URL}, "end_call"]}, front={"tools": ["lookup", "charge"]})
    document["tools"]["charge"] = SLOW
    sim = called(document)
    sim.write("Wait, pay it too.")
    sim.returns(None)
    sim.model(tool("charge"))
    assert not sim.open(effects.Invoke)


def test_a_client_that_steers_with_system_messages_keeps_its_tools():
    sim = Sim(agent(SLOW, channel="text", limits={"max_steps": 2}))
    for _ in range(4):
        sim.feed(inputs.AddMessage("system", "Look it up."))
        sim.feed(inputs.CreateResponse())
        assert sim.views[-1].tool_choice == "auto"
        sim.model(tool("lookup"))
        sim.returns(None)
        sim.model("Done.")


def test_a_message_put_in_earlier_does_not_slip_past_the_turn_hook():
    sim = Sim(agent(hooks={"on_user_turn_completed": [{"http": URL}]}))
    sim.feed(inputs.AddMessage("system", "First."))
    sim.feed(inputs.AddMessage("user", "Unchecked.", after=log.START))
    sim.feed(inputs.CreateResponse())
    assert sim.returns(None).arguments == {"user_message": "Unchecked."}


def test_the_servers_ids_step_around_those_that_a_client_took():
    sim = Sim(agent(channel="text"))
    stem = sim.engine.call.new_id("item")[:-4]
    for number in range(2, 12):
        sim.feed(inputs.AddMessage("user", "Mine.", f"{stem}{number:04x}"))
    sim.feed(inputs.CreateResponse())
    sim.model("Yours.")
    assert (sim.said("user"), sim.of(events.MessageEnded)[0].turn.text) == (
        ["Mine."] * 10,
        "Yours.",
    )


def test_a_result_is_still_told_if_the_next_turn_is_routed_to_a_greeting():
    sim = Sim(agent(SLOW, {"decide": "router"}, billing={"greeting": "Billing here."}))
    sim.speak("Please.")
    sim.route(None)
    sim.model(tool("lookup"))
    sound = sim.sound()
    sim.returns("RECEIPT")
    sim.finish(sound, "And my bill.")
    sim.route("billing")
    sim.wait(3000)
    assert sim.said() == ["Billing here."]
    assert "RECEIPT" in asked(sim)


@pytest.mark.parametrize("cancels", [False, True])
def test_a_result_is_still_told_after_the_caller_talks_over_a_handoff(cancels):
    route = {"decide": "router", "announce": "One moment.", "cancel_on_interruption": cancels}
    document = agent({"http": URL}, route, billing={"greeting": "Billing."})
    document["stages"]["front"]["greeting"] = "Desk."
    document["stages"]["billing"]["routes"][0]["decide"] = "router"
    sim = Sim(document)
    sim.wait(1000)
    sim.speak("Look it up.")
    sim.route(None)
    sim.model(tool("lookup"))
    sound = sim.sound()
    sim.returns("FOUND")
    sim.finish(sound, "My bill.")
    sim.route("billing")
    sim.speak("No, wait.")
    sim.route("billing" if cancels else "front")
    sim.wait(3000)
    assert "FOUND" in repr(sim.open(effects.Generate)[0].view)
