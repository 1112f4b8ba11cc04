"""What a streaming recogniser's results do, in virtual time."""

import pytest

from segue.audio.pcm import FRAME_MS
from segue.call import effects, events, inputs
from segue.call.ports import Traits, Transcript
from tests.call.test_turn_detector import SILENCE, SPEECH, call, frames, silence_until_the_end


def begin(sim):
    sim.hear(SPEECH, 64)
    hears(sim, "")
    sim.hear(SPEECH, 256)


def hears(sim, text, **more):
    id = sim.listener(effects.OpenUtterance)[-1].id
    sim.feed(inputs.LiveTranscript(id, Transcript(text, **more)))
    return id


def asked(sim):
    return [view.messages[-1].text for view in sim.views]


def test_a_final_result_starts_the_answer_and_an_interim_one_once_it_stands():
    sim = call()
    begin(sim)
    hears(sim, "my")
    sim.hear(SILENCE, 128)
    assert asked(sim) == []
    hears(sim, "my bill")
    sim.hear(SILENCE, 192)
    assert asked(sim) == ["my bill"]
    id = hears(sim, "My bill.", final=True)
    silence_until_the_end(sim)
    sim.feed(inputs.Transcribed(id, "My bill."))
    assert asked(sim) == ["my bill", "My bill."]
    assert not sim.listener(effects.TranscribeInterim)
    assert sim.listener(effects.CloseUtterance)[0].silent_ms == frames(500)


def test_a_services_early_guess_at_the_end_starts_the_answer_at_once():
    sim = call()
    begin(sim)
    sim.hear(SILENCE, 128)
    hears(sim, "my bill", likely_final=True, end_of_turn=False)
    assert asked(sim) == ["my bill"]
    assert not sim.listener(effects.CloseUtterance)


def test_the_router_reads_the_words_before_the_turn_ends():
    sim = call(Traits(picks_routes=False))
    begin(sim)
    sim.hear(SILENCE, 96)
    hears(sim, "My bill.", final=True)
    assert sim.route("billing").text == "My bill."
    assert "BILLING" in sim.views[0].instructions


def test_a_result_from_before_the_latest_speech_starts_nothing_at_once():
    sim = call()
    begin(sim)
    hears(sim, "Hello.", final=True)
    sim.hear(SPEECH, 320)
    sim.hear(SILENCE, 128)
    assert asked(sim) == []


@pytest.mark.parametrize(
    ("text", "status"), [("wait", ["cancelled"]), ("mm-hm", []), ("okay I", []), ("got", [])]
)
def test_words_interrupt_while_the_caller_is_still_speaking(text, status):
    sim = call()
    sim.speak("Hello.")
    sim.model("There is a great deal to say about that. " * 5)
    sim.wait(500)
    begin(sim)
    hears(sim, text)
    assert sim.statuses() == status
    assert not sim.of(events.TranscriptDelta)[1:]


def test_deltas_hold_only_words_that_stood_and_add_up_to_the_transcript():
    sim = call()
    begin(sim)
    for text in ("I", "I half", "I have a", "I have a bill"):
        id = hears(sim, text)
    assert [each.text for each in sim.of(events.TranscriptDelta)] == ["I", " have a"]
    silence_until_the_end(sim)
    sim.feed(inputs.Transcribed(id, "I have a bill."))
    assert "".join(each.text for each in sim.of(events.TranscriptDelta)) == "I have a bill."


@pytest.mark.parametrize(
    ("detection", "ended", "silence_ms"),
    [
        ({}, True, 96),
        ({}, False, 4000),
        ({}, None, 500),
        ({"type": "semantic_vad"}, True, 96),
        ({"type": "semantic_vad", "eagerness": "high"}, False, 2000),
        ({"silence_duration_ms": 800}, True, 800),
        ({"silence_duration_ms": 800}, False, 800),
    ],
)
def test_the_services_end_of_turn_decides_unless_a_silence_was_set(detection, ended, silence_ms):
    sim = call(**detection)
    begin(sim)
    hears(sim, "My bill.", final=True, end_of_turn=ended)
    assert silence_until_the_end(sim) == frames(silence_ms)


def test_an_end_of_turn_lapses_if_the_caller_goes_on():
    sim = call()
    begin(sim)
    hears(sim, "My bill.", final=True, end_of_turn=True)
    sim.hear(SPEECH, 10 * FRAME_MS)
    assert silence_until_the_end(sim) == 4000


def test_noise_does_not_wait_for_an_end_of_turn():
    sim = call(type="semantic_vad")
    begin(sim)
    hears(sim, "", end_of_turn=False)
    assert silence_until_the_end(sim) == frames(500)
