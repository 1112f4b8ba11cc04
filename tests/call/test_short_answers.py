"""When a "yes" is an answer, and lines that the caller cannot cut off."""

import pytest

from segue.call import effects, events, inputs
from tests.call.sim import Sim, desk, tool
from tests.call.step_agents import agent

MORE = "We can also send a reminder by text message on the morning of the visit. " * 2
NOTICE = "This call is recorded for training and for your own protection."


def last_sent(sim):
    return sim.views[-1].messages[-1].text


@pytest.mark.parametrize("answer", ["Yes.", "Okay", "Uh-huh."])
def test_a_yes_after_a_question_counts_though_the_agent_goes_on(answer):
    sim = Sim(desk())
    sim.speak("Tuesday, please.")
    sim.model("Shall I book that? ", MORE)
    sim.wait(1500)
    sim.speak(answer)
    assert (sim.statuses(), last_sent(sim)) == (["cancelled"], answer)


def test_so_does_one_after_a_question_in_the_line_before():
    sim = Sim(agent(front={"hooks": {"on_enter": [{"say": "Is that Dana?"}, {"say": MORE}]}}))
    sim.wait(2000)
    sim.speak("Yes.")
    assert last_sent(sim) == "Yes."


def test_one_before_the_question_only_means_go_on():
    sim = Sim(desk())
    sim.speak("Tuesday, please.")
    sim.model(MORE, "Shall I book that?")
    sim.wait(1500)
    sim.speak("Yes.")
    sim.wait(10_000)
    assert (sim.statuses(), sim.said("user")) == (["completed"], ["Tuesday, please."])


def test_an_okay_while_the_model_thinks_is_a_turn():
    sim = Sim(desk())
    sim.speak("Hmm, Tuesday.")
    sim.speak("Okay.")
    assert [message.text for message in sim.open(effects.Generate)[0].view.messages] == [
        "Hmm, Tuesday.",
        "Okay.",
    ]


def test_an_okay_during_a_silent_handoff_is_a_turn_that_aborts_nothing():
    sim = Sim(desk({"delay_ms": 2000, "cancel_on_interruption": True}))
    sim.speak("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.speak("Okay.")
    sim.wait(2000)
    assert (sim.stage, last_sent(sim)) == ("billing", "Okay.")


PROTECTED = {
    "greeting": {"greeting": {"text": NOTICE, "interruptible": False}},
    "key on a step": {"hooks": {"on_enter": [{"say": NOTICE, "interruptible": False}]}},
    "key in a step": {"hooks": {"on_enter": [{"say": {"text": NOTICE, "interruptible": False}}]}},
}


@pytest.mark.parametrize("after_ms", [0, 1000], ids=["before it starts", "over it"])
@pytest.mark.parametrize("form", PROTECTED)
def test_a_protected_line_is_said_whole_and_the_caller_is_then_answered(form, after_ms):
    sim = Sim(desk(**PROTECTED[form]))
    sim.wait(after_ms)
    sound = sim.sound()
    sim.feed(inputs.SoundSustained(sound))
    sim.wait(800)
    sim.finish(sound, "Hello?")
    sim.wait(4000)
    assert (sim.said(), sim.statuses()) == ([NOTICE], ["completed"])
    assert "Hello?" in repr(sim.open(effects.Generate)[0].view)
    # A client drops its unplayed audio on `speech_started`.
    kinds = [type(event) for event in sim.events]
    began, ended = kinds.index(events.ResponseStarted), kinds.index(events.ResponseEnded)
    assert events.SpeechStarted not in kinds[began:ended]


def test_a_barge_in_on_an_earlier_line_leaves_a_protected_one_to_be_said():
    steps = [{"say": MORE}, {"say": "Dropped."}, {"say": NOTICE, "interruptible": False}]
    sim = Sim(desk(hooks={"on_enter": steps}))
    sim.wait(1000)
    sim.speak("Hello?")
    sim.wait(4000)
    assert sim.said()[1:] == [NOTICE]


def test_a_targets_protected_greeting_outlasts_a_turn_during_the_handoff():
    sim = Sim(agent(route={"delay_ms": 2000}, billing=PROTECTED["greeting"]))
    sim.speak("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.speak("Hello?")
    sim.wait(6000)
    assert sim.said() == [NOTICE] and sim.open(effects.Generate)
