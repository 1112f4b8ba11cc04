"""The benchmark's instruments. A fault in one of them would give a plausible, wrong figure."""

import importlib
import io
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

ROOT = Path(__file__).parents[2]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return lambda name: importlib.import_module(f"bench.{name}")


def wav(audio, rate):
    file = io.BytesIO()
    soundfile.write(file, audio, rate, format="WAV")
    return file.getvalue()


def test_a_line_is_recognised_however_it_is_padded_or_resampled(bench, monkeypatch):
    speech, rate = soundfile.read(ROOT / "tests/data/speech.wav", dtype="int16")
    first, second = np.array_split(soxr.resample(speech, rate, 16000), 2)
    lines = {"a b c d": first, "e f g h": second}
    monkeypatch.setattr(bench("recordings"), "recording", lines.get)
    recogniser = bench("recordings").Recogniser(list(lines))
    for text, audio in lines.items():
        changed = soxr.resample(np.pad(audio // 2, (4321, 777)), 16000, 24000)
        assert recogniser.transcribe(wav(changed, 24000)) == text
    assert recogniser.transcribe(wav(first[: len(first) * 3 // 4], 16000)) == "a b c"
    assert recogniser.transcribe(wav(np.zeros(8000, np.int16), 16000)) == ""


def test_only_the_target_stage_gives_a_handoffs_answer(bench):
    model, script = bench("model"), bench("script")
    line = script.SCRIPTS["latency"][0]

    def deltas(*stages):
        prompts = [script.FLOW["stages"][stage]["instructions"] for stage in stages]
        messages = [{"role": "system", "content": prompt} for prompt in prompts]
        body = {
            "model": "simulated",
            "messages": [*messages, {"role": "user", "content": line.say}],
            "tools": [{"function": {"name": f"transfer_to_{line.to}"}}],
        }
        return model.reply_to(body, "call_1").deltas

    assert ["tool_calls" in delta for delta in deltas(line.stage)] == [True] * 20
    assert "".join(delta["content"] for delta in deltas(line.stage, line.to)) == line.answer
    assert "".join(delta["content"] for delta in deltas("payments")) == model.OFF_SCRIPT


def test_a_route_on_a_tools_result_is_taken_only_after_that_result(bench):
    model, script = bench("model"), bench("script")
    line = next(line for line in script.MIXED if line.tool)

    def kind(stage, *later):
        system = {"role": "system", "content": script.STAGES[stage]["instructions"]}
        messages = [system, {"role": "user", "content": line.say}, *later]
        tools = [{"function": {"name": f"handoff_to_{line.to}"}}]
        return model.reply_to({"model": "m", "messages": messages, "tools": tools}, "call_1").kind

    result = {"role": "tool", "content": "{}"}
    assert [kind(line.stage), kind(line.stage, result)] == ["tool", "handoff"]
    assert [kind("goodbye", result), kind(line.to, result)] == ["off_script", "answer"]


def test_a_handoff_is_hidden_only_if_the_answer_that_was_finished_began_early(bench):
    mixed = bench("mixed")
    say = min(mixed.HANDOFFS)

    def hidden(*answers):
        calls = [("handoff", 10, True), *(("answer", *answer) for answer in answers)]
        return mixed.hidden(
            [{"say": say, "kind": k, "at": at, "finished": f} for k, at, f in calls]
        )

    assert [hidden((10.02, True)), hidden((10.42, True)), hidden()] == [1, 0, 0]
    assert hidden((10.02, False), (10.7, True)) == 0


def test_streamed_words_are_spoken_a_clause_at_a_time(bench):
    context = bench("streams").Context()

    def spoken(text, buffered=True):
        replies = context.add(text, buffered=buffered, ms_per_character=20)
        return replies[0]["word_timestamps"]["words"] if replies else []

    assert [spoken("Yes it "), spoken("is, and ")] == [[], ["Yes", "it", "is,"]]
    assert spoken("so", buffered=False) == ["and", "so"]


def test_the_cache_ends_at_the_first_difference(bench):
    model = bench("model")
    prompt, cache = [str(n) for n in range(100)], model.PrefixCache()
    cache.keep(model.blocks_of(prompt))
    assert cache.known(model.blocks_of(prompt)) == 96
    assert cache.known(model.blocks_of([*prompt[:40], "new", *prompt[41:]])) == 32


def test_a_filler_delays_the_answer_and_does_not_count_as_it(bench):
    module = bench("caller")
    caller, turn = module.Caller(None, False), module.Turn("Hello", time.monotonic())
    caller._turn, caller._level = turn, 3000
    caller._hear(np.full(24000, 2000, "<i2").tobytes())
    assert turn.ms is None
    caller._hear(np.repeat([0, 3000], 12000).astype("<i2").tobytes())
    assert turn.ms >= 1500


def test_a_target_is_not_met_by_failed_turns_or_missing_figures(bench):
    def results(failed):
        own, peer = {"mean": 600, "failed": failed}, {"mean": 1000, "failed": 0}
        systems = {"segue": {"kinds": {"handoffs": own}}, "pipecat": {"kinds": {"handoffs": peer}}}
        return [row[2:] for row in bench("targets").verdicts({"mixed": {"systems": systems}})]

    first, *others = results(0)
    assert first == ["0.600× Pipecat Flows", "met"]
    assert all(row == ["not measured", ""] for row in others)
    assert results(1)[0][1] == "**missed**"
