"""The line that is said while a hosted model or voice stalls."""

import pytest

from segue.agent.model import HOLDING_LINE
from segue.call import effects, events, inputs
from segue.call.engine.responder import HOLD_AFTER_MS
from segue.call.ports import Traits
from tests.call.sim import Sim, desk, tool
from tests.call.test_collecting import held, one_field, start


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


def awaiting_words(sim):
    sim.finish(sound := sim.sound(), None)
    sim.wait(HOLD_AFTER_MS - 1)
    assert HOLDING_LINE not in sim.said()
    sim.wait(3000)
    return sound


@pytest.mark.parametrize("words", ["My bill.", ""])
def test_a_slow_transcript_gets_it_once_and_a_reply_follows_even_with_no_words(words):
    sim = Sim(desk())
    sound = awaiting_words(sim)
    assert sim.said() == [HOLDING_LINE]
    sim.feed(inputs.Transcribed(sound, words))
    sim.wait(3000 if not words else 10_000)
    sim.model("Here I am.")
    sim.wait(3000)
    assert sim.said() == [HOLDING_LINE, "Here I am."]
    assert HOLDING_LINE not in repr(sim.views)


def test_a_slow_transcript_that_fails_gets_the_apology():
    sim = Sim(desk())
    sim.feed(inputs.Transcribed(awaiting_words(sim), "", "down"))
    sim.wait(10_000)
    assert sim.said() == [HOLDING_LINE, sim.engine.call.active.agent.apology]


def test_it_is_not_said_over_a_caller_who_has_gone_on():
    sim = Sim(desk())
    sim.finish(sim.sound(), None)
    sim.sound()
    sim.wait(10_000)
    assert not sim.of(events.MessageStarted)


@pytest.mark.parametrize("after_ms", [100, 3000])
def test_a_yes_still_answers_the_question_before_it(after_ms):
    sim = start(one_field({"parking": "yes_no"}), Traits())
    sim.model("Do you need parking?")
    sim.wait(3000)
    sim.finish(sound := sim.sound(), None)
    sim.wait(HOLD_AFTER_MS + after_ms)
    sim.feed(inputs.Transcribed(sound, "Yes."))
    sim.wait(2000)
    assert HOLDING_LINE in sim.said() and held(sim) == {"parking": True}
