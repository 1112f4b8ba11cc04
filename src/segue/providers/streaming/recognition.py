"""One caller turn on a streaming recogniser."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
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
WAIT_AFTER_FINAL_S = 0.4
WAIT_FOR_FIRST_S = 1.0
WAIT_FOR_FINAL_S = 2.0
"""How long more is awaited: after a final result, with no result, and after an interim one."""
SURELY_SPEECH_S = 1.2
"""No result for a sound this long suggests a stream that is open but dead."""
WAIT_FOR_FAILURE_S = 3.0
"""The second stream gets long enough to report that it cannot connect."""


class _Sent(NamedTuple):
    """The end of one push: its place in the turn and in the stream, and when it will be read."""

    turn_s: float
    stream_s: float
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
        for samples in self._audio:
            self._send(samples)
        if self._awaited:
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
        self._sent.append(_Sent(turn_s, connection.sent_s, connection.read_at))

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
        if result.text.strip() or self._interim:
            self._last, self._last_at = result, self._loop.time()
        self._interim = "" if result.final else result.text.strip()
        if result.final:
            self._final = f"{self._final} {result.text.strip()}".strip()
        if self._observer and (self._text or result.end_of_turn is not None):
            whole = Transcript(self._text, result.final, end_of_turn=result.end_of_turn)
            self._observer.on_transcript(whole)

    @property
    def _text(self) -> str:
        return f"{self._final} {self._interim}".strip()

    async def transcript(self) -> str:
        if not self._audio:
            return ""
        speech_s = self._seconds - (self._observer.silent_ms / 1000 if self._observer else 0)
        await self._await_results(speech_s, WAIT_FOR_FIRST_S)
        if not self._text and speech_s >= SURELY_SPEECH_S:
            if self._has_fallback:  # It may only be noise, so other calls go on using the service.
                raise RequestRefused("it gave no words")
            self._connection.close()
            self._start()
            await self._await_results(speech_s, WAIT_FOR_FAILURE_S)
        return self._text

    async def _await_results(self, speech_s: float, first_s: float) -> None:
        asked_at = self._loop.time()
        try:
            while not self._reaches(speech_s):
                if self._failure:
                    raise self._failure
                if not self._awaited:
                    self._awaited = True
                    self._connection.flush()
                wait_s = WAIT_AFTER_FINAL_S if self._final else first_s
                wait_s = WAIT_FOR_FINAL_S if self._interim else wait_s
                since = max(asked_at, self._sent[-1].read_at, self._last_at)
                if self._connection.opened and self._loop.time() >= since + wait_s:
                    return
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), SILENCE_S)
                self._connection.fill_silence()
            self._complete = True
        finally:
            self._awaited = False

    def _reaches(self, speech_s: float) -> bool:
        """Whether the results are final as far as that place in the turn."""
        if not (self._last and self._last.final):
            return False
        sent = next((each for each in self._sent if each.turn_s >= speech_s), self._sent[-1])
        end_s = self._last.end_s
        if end_s is None or end_s > self._connection.sent_s + LAST_WORD_S:
            return self._last_at >= sent.read_at
        return end_s >= sent.stream_s - (sent.turn_s - speech_s) - LAST_WORD_S

    async def aclose(self) -> None:
        self._audio = []
        if self._complete and not self._interim:
            self._connections.give_back(self._connection)
        else:
            self._connection.close()
