"""The start of an outbound call, in virtual time."""

import pytest

from segue.call import effects, inputs
from tests.call.sim import Sim

MACHINE = "You've reached Al. Please leave a message after the tone."


def outbound(document=(), verdict=None):
    system = {"direction": "outbound"} | ({"answered_by": verdict} if verdict else {})
    hooks = {"on_voicemail": "Ring us, {{vars.who}}."}
    agent = {"greeting": "Hi, it is the boiler firm.", "hooks": hooks, **dict(document)}
    return Sim(agent, vars={"who": "Al"}, system_vars=system)


@pytest.mark.parametrize("words", ["Hello?", "He's not available, can I take a message?", None])
def test_the_greeting_waits_for_the_callee_but_not_for_ever(words):
    sim = outbound()
    sim.wait(3000)
    assert not sim.started
    if words:
        sim.speak(words)
    sim.wait(5000)
    assert (sim.said(), sim.views, sim.state.ended) == (["Hi, it is the boiler firm."], [], None)


def test_with_no_greeting_the_model_answers_the_callee():
    sim = outbound({"greeting": None})
    sim.speak("Hello?")
    assert "Hello?" in repr(sim.views[0])


def test_the_hello_fills_no_field_and_an_opening_handoff_keeps_its_greeting():
    ask = {
        "greeting": "About your visit.",
        "collect": {"ok": {"type": "yes_no", "ask": "Still on?"}},
    }
    front = {"hooks": {"on_enter": [{"handoff": "remind"}]}}
    sim = outbound({"stages": {"front": front, "remind": ask}})
    sim.wait(1000)
    sim.speak("Yes?")
    sim.wait(5000)
    assert (sim.said(), dict(sim.state.collection.values)) == (
        ["About your visit.", "Still on?"],
        {},
    )


@pytest.mark.parametrize("beep", [True, False])
def test_the_message_follows_the_beep_or_a_silence(beep):
    sim = outbound()
    sim.speak(MACHINE)
    sim.wait(2000)
    sound = sim.sound()
    sim.wait(4000)
    sim.finish(sound, "When you have finished, hang up.")
    sim.wait(2500)
    assert not sim.started
    if beep:
        sim.feed(inputs.Beeped())
        assert sim.started
    sim.wait(3000)
    assert (sim.said(), sim.state.ended) == (["Ring us, Al."], "voicemail")


def test_a_machine_that_pauses_cuts_the_greeting_off():
    sim = outbound()
    sim.speak("Hi, this is Al.")
    sim.wait(400)
    sim.speak("I can't take your call right now.")
    sim.wait(6000)
    assert (sim.said()[-1], sim.views, sim.state.ended) == ("Ring us, Al.", [], "voicemail")


def test_the_same_words_later_in_a_conversation_are_a_persons():
    sim = outbound()
    sim.speak("Hello?")
    sim.wait(3000)
    sim.speak("Next time please leave a message.")
    sim.model("I will.")
    sim.wait(9000)
    assert (sim.said()[-1], sim.state.ended) == ("I will.", None)


@pytest.mark.parametrize(
    ("document", "verdict", "words", "said", "ended"),
    [
        ({"hooks": {}}, "machine_start", None, [], "voicemail"),
        ({"hooks": {"on_voicemail": ["end_call"]}}, None, MACHINE, [], "voicemail"),
        ({}, "machine_end_silence", None, ["Ring us, Al."], "voicemail"),
        ({"language": "es"}, None, "Deje su mensaje.", ["Ring us, Al."], "voicemail"),
        ({"greeting": "Hi."}, "human", None, ["Hi."], None),
        ({"greeting": "Hi.", "hooks": {"on_voicemail": False}}, None, MACHINE, ["Hi."], None),
    ],
)
def test_each_verdict_and_hook(document, verdict, words, said, ended):
    sim = outbound(document, verdict)
    if words:
        sim.speak(words)
    sim.wait(6000)
    assert (sim.said(), sim.state.ended) == (said, ended)


def test_the_message_waits_for_on_enter_whose_own_lines_are_not_said():
    lookup = {"http": {"url": "https://crm.example", "save": {"userdata.day": "."}}}
    hooks = {"on_enter": [lookup, {"say": "Hello."}], "on_voicemail": "See you {{userdata.day}}."}
    sim = outbound({"hooks": hooks}, "machine_end_beep")
    sim.wait(1000)
    sim.returns("Monday")
    sim.wait(3000)
    assert (sim.said(), sim.state.ended) == (["See you Monday."], "voicemail")


@pytest.mark.parametrize("fault", ["crash", "hang-up"])
def test_a_machine_is_still_one_after(fault):
    sim = outbound()
    sim.speak(MACHINE)
    sim.crash() if fault == "crash" else sim.feed(inputs.HangUp())
    sim.wait(6000)
    assert (sim.said(), sim.state.ended) == (["Ring us, Al."] * (fault == "crash"), "voicemail")


def test_after_a_menu_the_greeting_waits_for_the_person():
    sim = outbound({"hooks": {"on_voicemail": False, "on_enter": [{"send_dtmf": "2w{{vars.n}}#"}]}})
    sim.wait(1000)
    assert not sim.started
    sim.speak("For parts, press two.")
    [job] = sim.open(effects.PressKeys)
    sim.answer(job, inputs.JobDone(job.id))
    sim.wait(10_000)
    assert (job.keys, sim.said()) == ("2w#", [])
    sim.speak("Parts, hello?")
    sim.wait(3000)
    assert sim.said() == ["Hi, it is the boiler firm."]


def test_a_menu_does_not_become_a_machine_in_the_next_stage():
    hooks = {"on_voicemail": False, "on_user_turn_completed": [{"handoff": "talk"}]}
    sim = outbound(
        {"greeting": None, "stages": {"menu": {"hooks": hooks}, "talk": {"greeting": "Hi."}}}
    )
    sim.speak("Hold for parts, or press one to record your message.")
    sim.wait(9000)
    assert (sim.said(), sim.state.ended) == (["Hi."], None)
