"""One caller turn on a streaming recogniser."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.ports import Transcript, TurnObserver
from segue.errors import ProviderError
from segue.providers.buffered_turn import MAX_TURN_S
from segue.providers.guarded.errors import RequestRefused
from segue.providers.streaming.connection import SILENCE_S, Connection, Connections

MAX_RECONNECTS = 2
MAX_CHARACTERS = 100_000
LAST_WORD_S = 0.4
"""Voice activity outlasts the last word by up to this much."""
SHORTEST_WORD_S = 0.15
WAIT_AFTER_FINAL_S = 0.4
WAIT_FOR_FIRST_S = 1.0
WAIT_FOR_FINAL_S = 2.0
"""How long more is awaited: after a final result, with no result, and after an interim one."""
LAG_MARGIN_S = 0.3
MAX_LAG_S = 2.0
"""A slow service is awaited for as long as its results have lagged, and a little more."""
SURELY_SPEECH_S = 1.2
"""No result for a sound this long suggests a stream that is open but dead."""
WAIT_FOR_FAILURE_S = 3.3
"""By this age, a stream that cannot connect has said so."""


class _Sent(NamedTuple):
    """The end of one push: its place in the turn and the stream, and when it is sent and read."""

    turn_s: float
    stream_s: float
    sent_at: float
    read_at: float


class LiveTurn:
    """Holds a turn's audio and its results so far. A new stream is given the audio again.

    Most services do not say when they have sent all the results for some audio. The turn is
    complete when a final result reaches the end of the speech. Otherwise it waits a little, and
    then its stream is closed, so that a late result cannot become part of the next turn.
    """

    def __init__(
        self,
        connections: Connections,
        connect: Callable[[], Connection],
        observer: TurnObserver | None,
        *,
        has_fallback: bool,
    ) -> None:
        self._has_fallback = has_fallback
        self._connections, self._connect, self._observer = connections, connect, observer
        self._loop = asyncio.get_running_loop()
        self._audio: list[Samples] = []
        self._seconds = 0.0
        self._reconnects = 0
        self._failure: Exception | None = None
        self._changed = asyncio.Event()
        self._awaited = self._complete = False
        self._start()
        if observer:
            observer.on_transcript(Transcript(""))

    def _start(self) -> None:
        self._connection = self._connect()
        self._connection.on_result = self._on_result
        self._sent: list[_Sent] = []
        self._final = self._interim = ""
        self._last: Transcript | None = None
        self._last_at = 0.0
        self._answered = False
        self._lag_s = MAX_LAG_S
        self._asked_at: float | None = None
        for samples in self._audio:
            self._send(samples)
        if self._awaited:
            self._ask_for_final()

    def _ask_for_final(self) -> None:
        self._asked_at = max(self._loop.time(), self._sent[-1].read_at)
        self._connection.flush()

    def push(self, samples: Samples) -> None:
        self._seconds += len(samples) / SPEECH_RATE
        if self._seconds > MAX_TURN_S:
            raise ProviderError(f"the turn is longer than the limit of {MAX_TURN_S} seconds")
        if len(samples):
            self._complete = False
            self._audio.append(samples)
            self._send(samples)

    def _send(self, samples: Samples) -> None:
        connection, before = self._connection, self._sent[-1].turn_s if self._sent else 0
        connection.push(samples)
        turn_s = before + len(samples) / SPEECH_RATE
        self._sent.append(_Sent(turn_s, connection.sent_s, self._loop.time(), connection.read_at))

    def _on_result(self, result: Transcript | Exception) -> None:
        self._changed.set()
        if isinstance(result, Exception):
            if self._reconnects == MAX_RECONNECTS or isinstance(result, RequestRefused):
                self._failure = result
            else:
                self._reconnects += 1
                self._start()
            return
        if len(self._final) + len(result.text) > MAX_CHARACTERS:
            raise RequestRefused("its transcript does not end")
        self._answered, self._connection.service.in_doubt = True, False
        if result.text.strip() and self._sent:
            self._measure_lag(result)
        if result.text.strip() or self._interim:
            self._last, self._last_at = result, self._loop.time()
        self._interim = "" if result.final else result.text.strip()
        if result.final:
            self._final = f"{self._final} {result.text.strip()}".strip()
        if self._observer and (self._text or result.end_of_turn is not None):
            self._observer.on_transcript(replace(result, text=self._text, end_s=None))

    def _measure_lag(self, result: Transcript) -> None:
        """The least lag in the turn counts, since some results also wait for a pause."""
        if (end_s := self._end_of(result)) is None:
            sent_at = (result.final and self._asked_at) or self._sent[0].sent_at
        else:
            index = bisect_left(self._sent, end_s, key=lambda sent: sent.stream_s)
            sent_at = self._sent[min(index, len(self._sent) - 1)].sent_at
        self._lag_s = min(self._lag_s, max(self._loop.time() - sent_at, 0))
        self._connection.service.lag_s = self._lag_s

    def _end_of(self, result: Transcript) -> float | None:
        """None too if the service's times cannot be those of this stream's audio."""
        end_s = result.end_s
        return None if end_s is None or end_s > self._connection.sent_s + LAST_WORD_S else end_s

    @property
    def _text(self) -> str:
        return f"{self._final} {self._interim}".strip()

    async def transcript(self) -> str:
        if not self._audio:
            return ""
        speech_s = self._seconds - (self._observer.silent_ms / 1000 if self._observer else 0)
        await self._await_results(speech_s)
        if self._seems_dead(speech_s):
            if self._has_fallback:  # It may only be noise, so other calls go on using the service.
                raise RequestRefused("it gave no words for some of the turn")
            before = self._text
            self._connection.service.in_doubt = True
            self._connection.close()
            self._start()
            await self._await_results(speech_s)
            return self._text or before
        return self._text

    def _seems_dead(self, speech_s: float) -> bool:
        """Much speech has had no result, or follows an interim one that never became final."""
        if not (self._last and self._text):
            return speech_s >= SURELY_SPEECH_S
        end_s = self._end_of(self._last)
        if end_s is None or not self._interim:
            return False
        return self._in_stream(speech_s)[0] - end_s >= SURELY_SPEECH_S

    async def _await_results(self, speech_s: float) -> None:
        try:
            while not self._reaches(speech_s):
                if self._failure:
                    raise self._failure
                if not self._awaited:
                    self._awaited = True
                    self._ask_for_final()
                if self._connection.opened and self._loop.time() >= self._deadline():
                    # Every other turn with no result waits longer, so that noise seldom does.
                    service = self._connection.service
                    service.in_doubt = not (self._answered or service.in_doubt)
                    return
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), SILENCE_S)
                self._connection.fill_silence()
            self._complete = True
        finally:
            self._awaited = False

    def _deadline(self) -> float:
        """When to stop waiting for more results."""
        asked_at, service = self._asked_at or 0, self._connection.service
        wait_s = WAIT_AFTER_FINAL_S if self._final else WAIT_FOR_FIRST_S
        wait_s = WAIT_FOR_FINAL_S if self._interim else wait_s
        return max(
            max(asked_at, self._last_at) + wait_s,
            asked_at + service.lag_s + LAG_MARGIN_S,
            self._connection.started_at + WAIT_FOR_FAILURE_S if service.in_doubt else 0,
        )

    def _in_stream(self, turn_s: float) -> tuple[float, float]:
        """That place in the turn as seconds of the stream, and when the service will read it."""
        sent = next((each for each in self._sent if each.turn_s >= turn_s), self._sent[-1])
        return sent.stream_s - (sent.turn_s - turn_s), sent.read_at

    def _reaches(self, speech_s: float) -> bool:
        """Whether the results are final as far as that place in the turn."""
        if not (self._last and self._last.final):
            return False
        stream_s, read_at = self._in_stream(speech_s)
        end_s = self._end_of(self._last)
        if end_s is None:
            return self._last_at >= read_at
        if (gap_s := stream_s - end_s) < SHORTEST_WORD_S:
            return True
        # The gap may hold one more short word, which a slow service has yet to report.
        due = min(read_at + self._lag_s, self._last_at + gap_s) + SILENCE_S
        return gap_s <= LAST_WORD_S and self._loop.time() >= due

    async def aclose(self) -> None:
        self._audio = []
        if self._complete and not self._interim:
            self._connections.give_back(self._connection)
        else:
            self._connection.close()
