"""How long a turn waits for a streaming recogniser, with audio at its real pace in virtual time."""

import asyncio
from contextlib import aclosing
from functools import partial
from selectors import DefaultSelector
from types import SimpleNamespace

import numpy as np
import pytest

from segue.call.meter import Meter
from segue.providers import Hints, ProviderError, Transcript
from segue.providers.selection.targets import Target
from segue.providers.streaming.connection import Connections
from segue.providers.streaming.recognition import LiveTurn
from segue.settings import Service

TARGET = Target("stt", "stt", None, Service())
STEP_S = 0.1
NOISE = -1


class VirtualClock(DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return super().select(0)


class Stream:
    """Each step of audio holds the number of a word, or 0 for silence."""

    def __init__(self, service):
        self._service, self._results = service, asyncio.Queue()
        self._words, self._seconds, self._end_s = [], 0.0, 0.0
        self._steps_to_live = service.dies_after.pop(0) if service.dies_after else float("inf")
        if service.unreachable:
            self._send(ProviderError("it cannot connect"), 3)

    def push(self, samples):
        self._seconds += STEP_S
        self._steps_to_live -= 1
        if (number := samples[0]) <= 0:
            self.flush()
            return
        if str(number) not in self._words:
            self._words.append(str(number))
        self._end_s = self._seconds
        if self._service.interims:
            self._report(final=False)

    def flush(self):
        if self._words:
            self._report(final=True)
            self._words = []

    async def send_stray_words(self):
        self._send(Transcript("9"), 0)
        self._send(Transcript("9", final=True), 0.3)
        await asyncio.sleep(0.1)

    def _report(self, *, final):
        if self._steps_to_live > 0 and not self._service.unreachable:
            self._send(Transcript(" ".join(self._words), final, self._end_s), self._service.lag_s)

    def _send(self, result, after_s):
        self._service.sent += 1  # Timers that are due together run in any order.
        after_s += self._service.sent * 1e-6
        asyncio.get_running_loop().call_later(after_s, self._results.put_nowait, result)

    async def results(self):
        while isinstance(result := await self._results.get(), Transcript):
            yield result
        raise result

    async def aclose(self):
        pass


class Call:
    def __init__(self, runner):
        self.lag_s, self.interims, self.unreachable, self.dies_after = 0.2, True, False, []
        self.sent, self.streams = 0, []
        self.runner, self.connections = runner, Connections(Meter())

    async def open_recognition(self, hints):
        self.streams.append(Stream(self))
        return self.streams[-1]

    def say(self, *steps):
        """The words of a turn that half a second of silence ends. `waited_s` is the wait after."""
        return self.runner.run(self._turn([*steps, *[0] * 5]))

    async def _turn(self, steps):
        observer = SimpleNamespace(silent_ms=500, on_transcript=lambda _: None)
        connect = partial(self.connections.take, TARGET, self, Hints())
        loop = asyncio.get_running_loop()
        async with aclosing(LiveTurn(self.connections, connect, observer, has_fallback=False)) as t:
            for step in steps:
                await asyncio.sleep(STEP_S)
                t.push(np.full(1600, step, np.int16))
            ended = loop.time()
            words = await t.transcript()
            self.waited_s = loop.time() - ended
            return words


@pytest.fixture
def call():
    clock = VirtualClock()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        yield (made := Call(runner))
        runner.run(made.connections.aclose())


@pytest.mark.parametrize("interims", [True, False])
@pytest.mark.parametrize("lag_s", [0.3, 1.0, 1.5, 1.8])
def test_no_word_is_lost_to_a_slow_service_and_no_time_added(call, lag_s, interims):
    call.lag_s, call.interims = lag_s, interims
    for steps, words in [([1, 1, 1], "1"), ([2] * 15 + [0] * 4 + [3] * 2, "2 3"), ([4], "4")]:
        assert call.say(*steps) == words
        assert call.waited_s <= max(lag_s - 0.4, 0) + 0.01
    assert len(call.streams) == 1


def test_a_cough_is_not_awaited_for_long_once_the_service_has_answered(call):
    call.say(1, 1, 1)
    assert call.say(NOISE, NOISE) == ""
    assert call.waited_s < 1.2


def test_short_answers_do_not_go_on_unheard_when_the_service_is_lost(call):
    call.say(1, 1, 1)
    call.unreachable = True
    assert call.say(2, 2, 2) == ""
    with pytest.raises(ProviderError, match="it cannot connect"):
        call.say(2, 2, 2)


def test_a_stream_that_goes_quiet_in_mid_turn_is_replaced(call):
    call.dies_after = [8]
    assert call.say(*[1] * 10, *[2] * 10, *[3] * 10) == "1 2 3"


def test_a_short_last_word_is_awaited_after_a_final_result_just_before_it(call):
    call.lag_s = 0.8
    assert call.say(1, 1, 1, 1, 1, 1, 0, 2, 2) == "1 2"


def test_a_fast_service_is_not_awaited_when_a_breath_follows_the_last_word(call):
    call.say(1, 1, 1)
    assert (call.say(2, 2, 2, NOISE, NOISE, NOISE), call.waited_s) == ("2", 0)


def test_a_stream_that_sends_words_between_turns_is_not_used_again(call):
    call.say(1, 1, 1)
    call.runner.run(call.streams[0].send_stray_words())
    assert call.say(3, 3, 3) == "3"
