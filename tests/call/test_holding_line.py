"""The line that is said while a hosted model or voice stalls."""

import pytest

from segue.agent.model import HOLDING_LINE
from segue.call import effects, events, inputs
from segue.call.engine.responder import HOLD_AFTER_MS
from segue.call.ports import Traits
from tests.call.sim import Sim, desk, tool


def stalled(document=None, traits=None, **options):
    sim = Sim(document or desk(), traits, **options)
    sim.speak("Hello.")
    sim.wait(HOLD_AFTER_MS - 1)
    assert not sim.of(events.AudioSent)
    sim.wait(101)
    return sim


def test_the_reply_follows_it_in_the_same_response_and_the_model_never_sees_it():
    sim = stalled()
    sim.model("Here I am.")
    assert len(sim.of(events.MessageStarted)) == 1
    sim.wait(3000)
    assert (sim.said(), sim.statuses()) == ([HOLDING_LINE, "Here I am."], ["completed"])
    sim.speak("Good.")
    assert HOLDING_LINE not in repr(sim.views[-1])


@pytest.mark.parametrize("written", [" \n", "Well"])
def test_text_that_cannot_be_said_yet_is_still_a_stall(written):
    sim = Sim(desk(holding_line="Un momento."))
    sim.speak("Hola.")
    sim.model(written, finish=False)
    sim.wait(10_000)
    assert sim.said() == ["Un momento."]


def test_it_is_said_once_in_a_turn_and_a_failure_still_gets_its_apology():
    sim = stalled()
    sim.model(tool("made_up"))
    sim.wait(10_000)
    sim.fail(effects.Generate)
    sim.wait(10_000)
    assert sim.said() == [HOLDING_LINE, sim.engine.call.active.agent.apology]


def test_it_is_dropped_if_the_reply_has_audio_first():
    sim = stalled(hold=[effects.Synthesize])
    sim.model("Here I am.")
    sim.complete(sim.open(effects.Synthesize)[-1])
    sim.wait(3000)
    assert (sim.said(), sim.jobs) == (["Here I am."], {})


def test_the_caller_can_interrupt_it_and_the_client_truncate_it():
    sim = stalled()
    sim.wait(500)
    sim.speak("Are you there?")
    sim.feed(inputs.Truncate(sim.of(events.MessageStarted)[0].turn.id, 250))
    assert (sim.said(), sim.statuses()) == (["One"], ["cancelled"])
    sim.hang_up()


@pytest.mark.parametrize(
    ("document", "traits"),
    [
        (desk(holding_line=""), Traits()),
        (desk(audio={"speak": False}), Traits()),
        (desk(), Traits(shares_cpu=True)),
        (desk(), Traits(hears=True, speaks=True)),
    ],
)
def test_when_there_is_none(document, traits):
    assert not stalled(document, traits).of(events.MessageStarted)
