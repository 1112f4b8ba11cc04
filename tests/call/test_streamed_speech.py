"""Synthesis that takes text as it is written, and word timings, in virtual time."""

import pytest

from segue.call import effects, inputs
from segue.call.engine.output.synthesis import MAX_STREAMED_CHARACTERS, MORE_TEXT_MS
from segue.call.ports import Traits, Word
from tests.call.sim import Sim, desk

BYTES_PER_MS = 48


def answering(*chunks, finish=False, streams=True):
    sim = Sim(desk(), Traits(streams_speech=streams), hold=[effects.Synthesize])
    sim.speak("Hello.")
    sim.model(*chunks, finish=finish)
    (job,) = sim.open(effects.Synthesize)
    return sim, job


def test_sentences_join_the_running_job_until_the_reply_ends():
    sim, job = answering("One. Two")
    assert (job.text, job.more, sim.more_text[job.id]) == ("One.", True, [])
    sim.model(". It is $5.")
    assert sim.more_text[job.id] == ["Two.", "It is five dollars.", None]
    sim.complete(job)
    sim.wait(1000)
    assert (sim.said(), sim.statuses()) == (["One. Two. It is $5."], ["completed"])


def test_a_slow_model_closes_the_job_and_its_next_sentence_starts_another():
    sim, job = answering("One. Two")
    sim.wait(MORE_TEXT_MS)
    sim.model(".")
    assert sim.more_text[job.id] == [None]
    sim.complete(job)
    assert [each.text for each in sim.open(effects.Synthesize)] == ["Two."]


def test_a_long_reply_is_not_synthesized_all_at_once():
    sim, job = answering("This is a sentence. " * 100, finish=True)
    *pieces, last = sim.more_text[job.id]
    assert last is None and len(" ".join(pieces)) < MAX_STREAMED_CHARACTERS


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    ("heard_ms", "kept"),
    [(50, ""), (250, "It is"), (2500, "It is"), (3050, "It is $75"), (3150, "It is $75 for")],
)
def test_word_timings_decide_what_was_heard(streams, heard_ms, kept):
    sim, job = answering("It is $75 for every visit.", finish=True, streams=streams)
    sim.feed(inputs.Synthesized(job.id, bytes(4000 * BYTES_PER_MS)))
    ends = {"It": 0.1, "is": 0.2, "seventy": 1, "five": 2, "dollars": 3, "for": 3.1, "every": 3.9}
    for text, end_s in ends.items():
        sim.feed(inputs.Synthesized(job.id, b"", word=Word(text, end_s)))
    sim.wait(heard_ms)
    sim.feed(inputs.CancelResponse())
    assert "".join(sim.said()) == kept
