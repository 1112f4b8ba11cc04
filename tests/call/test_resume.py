from segue.call import effects, events, log
from segue.call.engine.resume import LOST, UNKNOWN
from tests.call.sim import Sim, desk, tool

CHARGE = {
    "http": {"url": "https://pay.example/", "method": "POST", "save": {"userdata.paid": "ok"}}
}


def in_billing(**billing):
    document = desk()
    document["tools"]["charge"] = CHARGE
    document["stages"]["billing"] |= billing
    sim = Sim(document)
    sim.speak("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.model("Yes?")
    sim.wait(1000)
    return sim


def test_a_call_at_rest_comes_back_as_it_was_and_says_nothing():
    sim = in_billing()
    history = dict(sim.state.history)
    sim.crash()
    assert (sim.stage, sim.state.handoffs, sim.state.history, sim.jobs) == (
        "billing",
        1,
        history,
        {},
    )
    sim.speak("More.")
    sim.model("Sure.")
    assert len(sim.state.history) == len(history) + 2, "no new id repeats an old one"


def test_an_answer_that_was_cut_off_is_given_again():
    sim = in_billing()
    sim.speak("How much?")
    sim.model("It comes to", finish=False)
    sim.crash()
    assert sim.open(effects.Generate)[0].view.messages[-1].text == "How much?"


def test_words_that_were_never_transcribed_are_asked_for_again():
    sim = in_billing()
    sim.finish(sim.sound(), None)
    sim.crash()
    assert sim.views[-1].messages[-1].text == LOST


def test_a_handoff_in_flight_ends_aborted():
    sim = Sim(desk({"delay_ms": 5000}))
    sim.speak("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.crash()
    assert (sim.stage, len(sim.of(events.HandoffAborted))) == ("front", 1)
    assert sim.open(effects.Generate)
    sim.hang_up()


def test_a_tool_in_flight_has_an_unknown_outcome_and_is_not_rerun_unasked():
    sim = in_billing()
    sim.speak("Pay it.")
    sim.model(tool("charge"))
    (first,) = sim.open(effects.Invoke)
    sim.crash()
    assert sim.views[-1].messages[-1].text == UNKNOWN
    sim.model(tool("charge"))
    assert not sim.open(effects.Invoke)
    sim.model("Shall I try again?")
    sim.wait(2000)
    sim.speak("Yes, do.")
    sim.model(tool("charge"))
    assert sim.open(effects.Invoke)[0].invocation.key != first.invocation.key


def test_a_private_stage_resumes_from_its_markers():
    sim = in_billing(private=True, exports=["paid"])
    sim.speak("Card VISA.")
    sim.model(tool("charge", card="VISA"))
    sim.returns({"ok": True, "card": "VISA"})
    sim.crash()
    view = sim.views[-1]
    assert "VISA" not in repr(view)
    assert any("status 'ok'" in message.text for message in view.messages)
    assert sim.state.userdata == {"paid": True}


def test_afresh_the_opening_stage_answers_with_the_history_and_new_limits():
    sim = in_billing()
    sim.hang_up()
    sim.crash(afresh=True)
    sim.write("Back again.")
    assert (sim.stage, sim.state.handoffs) == ("front", 0)
    assert sim.views[-1].messages[0].text == "My bill."
    assert sim.facts(log.CallResumed)[0].afresh
