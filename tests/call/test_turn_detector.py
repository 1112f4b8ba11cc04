"""Endpointing in virtual time: frames' scores and interim transcripts go in, and turns come out."""

import pytest

from segue.audio.pcm import FRAME_MS
from segue.call import effects, events, inputs
from segue.call.engine.input.turn_detector import MAX_INTERIMS, MAX_TURN_MS, STALLED_MS
from segue.call.ports import Traits
from tests.call.sim import Sim, desk

SPEECH, SILENCE = 0.9, 0.01


def call(traits=None, early_start=True, **detection):
    return Sim(desk(audio={"turn_detection": detection}), traits, early_start=early_start)


def silence_until_the_end(sim, interim=None):
    """How much silence ends the utterance, if each interim transcript comes at once."""
    began, stopped = sim.now, len(sim.listener(effects.CloseUtterance))
    asked = len(sim.listener(effects.TranscribeInterim))
    while len(sim.listener(effects.CloseUtterance)) == stopped:
        sim.hear(SILENCE, FRAME_MS)
        if interim is not None and (new := sim.listener(effects.TranscribeInterim)[asked:]):
            sim.feed(inputs.InterimTranscript(new[0].id, interim))
            interim = None
        assert sim.now - began < 20_000
    return sim.now - began


def frames(ms):
    return -(-ms // FRAME_MS) * FRAME_MS


def test_an_utterance_starts_with_its_padding_and_becomes_a_turn():
    sim = call()
    sim.hear(SILENCE, 960)
    sim.hear(SPEECH, 640)
    (opened,) = sim.listener(effects.OpenUtterance)
    assert opened.lead_frames * FRAME_MS == frames(300 + 64)
    assert sim.of(events.SpeechStarted) == [events.SpeechStarted(opened.id, 960 - frames(300))]
    assert silence_until_the_end(sim) == frames(500)
    assert sim.of(events.SpeechStopped)[0].at_ms == 960 + 640 + frames(500)
    sim.feed(inputs.Transcribed(opened.id, "My bill."))
    assert sim.views[-1].messages[-1].text == "My bill."


def test_the_padding_is_only_audio_that_came_after_the_last_utterance():
    sim = call(silence_duration_ms=64)
    sim.hear(SPEECH, 320)
    sim.hear(SILENCE, 96)
    sim.hear(SPEECH, 64)
    assert [each.lead_frames for each in sim.listener(effects.OpenUtterance)] == [2, 3]


def test_a_click_is_no_utterance():
    sim = call(speech_duration_ms=96)
    for _ in range(10):
        sim.hear(SPEECH, 64)
        sim.hear(SILENCE, 32)
    assert not sim.listener(effects.OpenUtterance)


def test_a_soft_ending_stays_in_the_utterance_but_starts_none():
    sim = call()
    sim.hear(0.4, 640)
    assert not sim.listener(effects.OpenUtterance)
    sim.hear(SPEECH, 64)
    sim.hear(0.4, 1280)
    assert not sim.listener(effects.CloseUtterance)


@pytest.mark.parametrize(
    ("detection", "words", "needed"),
    [
        ({}, "I would like to", 500),
        ({"silence_duration_ms": 0}, "Hello.", 1),
        ({"type": "semantic_vad"}, "What is my balance?", 500),
        ({"type": "semantic_vad"}, "I would like to", 4000),
        ({"type": "semantic_vad"}, "It is 4 1 7", 1500),
        ({"type": "semantic_vad"}, "", 500),
        ({"type": "semantic_vad"}, None, 4000),
        ({"type": "semantic_vad", "eagerness": "high"}, "Thanks.", 300),
        ({"type": "semantic_vad", "eagerness": "high"}, "My bill and", 2000),
        ({"type": "semantic_vad", "eagerness": "low"}, "Thanks.", 800),
        ({"type": "semantic_vad", "silence_duration_ms": 900}, "Thanks.", 900),
    ],
)
def test_the_silence_that_ends_a_turn(detection, words, needed):
    sim = call(**detection)
    sim.hear(SPEECH, 320)
    assert silence_until_the_end(sim, words) == frames(needed)


def test_a_late_interim_transcript_ends_the_turn_as_it_arrives():
    sim = call(type="semantic_vad")
    sim.hear(SPEECH, 320)
    sim.hear(SILENCE, 960)
    (asked,) = sim.listener(effects.TranscribeInterim)
    assert not sim.listener(effects.CloseUtterance)
    sim.feed(inputs.InterimTranscript(asked.id, "Thanks."))
    assert sim.listener(effects.CloseUtterance)


def test_speech_after_a_pause_discards_the_interim_transcript_and_its_draft():
    sim = call(type="semantic_vad")
    sim.hear(SPEECH, 320)
    sim.hear(SILENCE, 128)
    sim.feed(inputs.InterimTranscript(sim.listener(effects.TranscribeInterim)[0].id, "I need a"))
    assert sim.open(effects.Generate)
    sim.hear(SILENCE, 2000)
    sim.hear(SPEECH, 320)
    assert sim.listener(effects.DiscardInterim) and not sim.open(effects.Generate)
    assert silence_until_the_end(sim, "I need a card.") == frames(500)
    assert len(sim.of(events.SpeechStarted)) == 1


@pytest.mark.parametrize(
    ("options", "interims"),
    [
        ({}, MAX_INTERIMS),
        ({"early_start": False}, 0),
        ({"early_start": False, "type": "semantic_vad"}, 10),
        ({"traits": Traits(hears=True), "type": "semantic_vad"}, 0),
    ],
)
def test_how_many_pauses_are_transcribed(options, interims):
    sim = call(**options)
    for _ in range(10):
        sim.hear(SPEECH, 160)
        sim.hear(SILENCE, 160)
    assert len(sim.listener(effects.TranscribeInterim)) == interims


def test_without_early_start_an_interim_transcript_starts_no_draft():
    sim = call(early_start=False, type="semantic_vad")
    sim.hear(SPEECH, 320)
    assert silence_until_the_end(sim, "Thanks.") == frames(500)
    assert not sim.views


def test_endless_speech_is_cut_into_turns():
    sim = call()
    sim.hear(SPEECH, MAX_TURN_MS + 640)
    assert len(sim.listener(effects.OpenUtterance)) == 2
    assert sim.of(events.SpeechStopped)[0].at_ms == MAX_TURN_MS


def test_a_turn_ends_if_the_audio_stops_arriving():
    sim = call()
    sim.hear(SPEECH, 6400)
    sim.wait(STALLED_MS + 499)
    assert not sim.listener(effects.CloseUtterance)
    sim.wait(1)
    assert sim.listener(effects.CloseUtterance)


def test_a_deadline_that_moves_earlier_is_met_earlier():
    sim = call(type="semantic_vad", eagerness="low")
    sim.hear(SPEECH, 320)
    sim.hear(SILENCE, 128)
    assert sim.engine.call.deadline > sim.now + 8000
    sim.feed(inputs.InterimTranscript(sim.listener(effects.TranscribeInterim)[0].id, "Thanks."))
    sim.wait(STALLED_MS + 800)
    assert sim.listener(effects.CloseUtterance)


def test_long_speech_is_a_barge_in_before_any_transcript():
    sim = call()
    sim.speak("Hello.")
    sim.model("A long answer. " * 10)
    sim.hear(SPEECH, 672)
    assert sim.statuses() == []
    sim.hear(SPEECH, 32)
    assert sim.statuses() == ["cancelled"]


@pytest.mark.parametrize("command", ["commit", "clear"])
def test_the_client_can_take_an_utterance_from_the_detector(command):
    sim = call()
    sim.hear(SPEECH, 320)
    (opened,) = sim.listener(effects.OpenUtterance)
    if command == "commit":
        sim.feed(inputs.SoundEnded(opened.id, 320, 320, manual=True))
    else:
        sim.feed(inputs.SoundDropped(opened.id))
    sim.hear(SILENCE, 3200)
    assert not sim.listener(effects.CloseUtterance)
    assert len(sim.state.history) == (command == "commit")


@pytest.mark.parametrize(("keys", "wait", "text"), [("12#", 0, "12"), ("*4", 2500, "*4")])
def test_keys_become_a_turn_at_a_hash_or_a_pause(keys, wait, text):
    sim = call()
    for key in keys:
        sim.wait(2499)
        assert not sim.said("user")
        sim.feed(inputs.KeyPressed(key, 0, 2500))
    sim.wait(wait)
    assert sim.views[-1].messages[-1].text == f"[keypad] {text}"


def test_a_worker_that_is_slow_to_score_audio_ends_no_turn():
    sim = call()
    sim.hear(SPEECH, 320)
    sim.feed(inputs.AudioArrived(scoring=True))
    sim.wait(10_000)
    assert silence_until_the_end(sim) == frames(500)


def test_with_detection_turned_off_an_open_utterance_waits_for_the_commit():
    sim = call()
    sim.hear(SPEECH, 320)
    sim.hear(SILENCE, 64)
    manual = sim.engine.call.audio.model_copy(update={"turn_detection": None})
    sim.feed(inputs.Configure(manual, sim.state.overrides))
    for _ in range(10):
        sim.wait(1000)
        sim.feed(inputs.AudioArrived(scoring=False))
    assert not sim.listener(effects.CloseUtterance)
