"""What the caller said just before the end is in the log, though nobody answers it."""

from segue.call import effects, events, inputs, log
from segue.call.engine.ending import TRANSCRIPT_WAIT_MS
from segue.call.ports import Traits
from tests.call.sim import Sim, desk, tool
from tests.call.step_agents import agent


def test_a_transcript_that_comes_after_the_hang_up_is_stored():
    sim = Sim(desk())
    sim.finish(sound := sim.sound(), None)
    sim.feed(inputs.HangUp())
    sim.wait(1000)
    sim.feed(inputs.Transcribed(sound, "Cancel my order."))
    assert (sim.said("user"), sim.state.ended, sim.views) == (["Cancel my order."], "hung_up", [])


def test_so_are_speech_and_keys_that_the_hang_up_cut_short():
    sim = Sim(desk())
    sim.hear(0.9, 640)
    sim.feed(inputs.KeyPressed("7", 0, 2500))
    sim.feed(inputs.HangUp())
    sim.feed(inputs.Transcribed(sim.listener(effects.CloseUtterance)[0].id, "Bye."))
    assert (sim.said("user"), sim.state.ended) == (["Bye.", "[keypad] 7"], "hung_up")


def test_words_over_the_agent_are_stored_but_a_backchannel_is_not():
    for words, stored in (("Forget it.", ["Hello.", "Forget it."]), ("Mm-hm.", ["Hello."])):
        sim = Sim(desk())
        sim.speak("Hello.")
        sim.model("A long answer. " * 10)
        sim.finish(sound := sim.sound(), None)
        sim.feed(inputs.HangUp())
        sim.feed(inputs.Transcribed(sound, words))
        assert (sim.said("user"), sim.state.ended) == (stored, "hung_up")


def test_a_model_that_hears_can_end_the_call_before_the_transcript():
    sim = Sim(agent({"steps": ["end_call"]}), Traits(hears=True))
    sim.finish(sound := sim.sound(), None)
    sim.model("Goodbye.", tool("lookup"))
    sim.wait(2000)
    sim.feed(inputs.Transcribed(sound, "That is all."))
    assert (sim.said("user"), sim.state.ended) == (["That is all."], "ended")


def test_private_last_words_stay_private():
    sim = Sim(agent(front={"private": True}))
    sim.hear(0.9, 640)
    sim.feed(inputs.HangUp())
    sim.feed(inputs.Transcribed(sim.listener(effects.CloseUtterance)[0].id, "VISA"))
    assert sim.said("user") == ["VISA"] and "VISA" not in repr(sim.stored())


def test_the_wait_is_bounded_and_a_moving_call_does_not_wait():
    for reason, wait in (("hung_up", TRANSCRIPT_WAIT_MS), ("moved", 0)):
        sim = Sim(desk())
        sim.finish(sim.sound(), None)
        sim.feed(inputs.HangUp(reason))
        sim.wait(wait)
        assert sim.facts(log.CallEnded) and sim.of(events.Ended)
