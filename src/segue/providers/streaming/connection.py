"""One call's open streams to recognisers. A turn borrows one, and gives it back when it is over."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

import numpy as np

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.meter import Meter
from segue.call.ports import Hints, RecognitionStream, StreamingSpeechToText, Transcript
from segue.errors import ProviderError
from segue.providers.guarded.errors import close_quietly
from segue.providers.selection.targets import Target

CONNECT_S = 0.5
CATCH_UP_SPEED = 2
"""A service is expected to connect in that time, and to read a burst this much faster than life."""
SILENCE_S = 0.1
KEEP_ALIVE_S = 1.0
UNKNOWN_LAG_S = 1.5

_SILENCE = np.zeros(int(SILENCE_S * SPEECH_RATE), np.int16)


@dataclass
class Responsiveness:
    """What a call's earlier turns have shown of a service, whichever stream they were on."""

    lag_s: float = UNKNOWN_LAG_S
    """How long after some audio its result comes."""
    in_doubt: bool = True
    """No result may mean that it cannot be reached, rather than that the sound was noise."""


class Connection:
    """Holds one stream and the task that reads it. Between turns the stream gets only silence.

    So every result is about the turn that holds the connection, and no other sound is sent.
    """

    def __init__(
        self,
        target: Target,
        provider: StreamingSpeechToText,
        hints: Hints,
        service: Responsiveness,
    ) -> None:
        self.target, self.hints, self.service = target, hints, service
        self.on_result: Callable[[Transcript | Exception], None] | None = None
        self.failed = False
        self.sent_s = 0.0
        self._reported_ms = 0
        self._loop = asyncio.get_running_loop()
        self.started_at = self._loop.time()
        self.read_at = self.started_at + CONNECT_S
        """When the service should have read all that it has been sent."""
        self._stream: RecognitionStream | None = None
        self._unsent: list[Samples | None] = []
        self._pushed_at = self._loop.time()
        self.task = asyncio.create_task(self._run(provider))

    @property
    def opened(self) -> bool:
        return self._stream is not None

    def push(self, samples: Samples) -> None:
        seconds, self._pushed_at = len(samples) / SPEECH_RATE, self._loop.time()
        self.sent_s += seconds
        self.read_at = max(self.read_at, self._pushed_at) + seconds / CATCH_UP_SPEED
        self._send(samples)

    def report(self, meter: Meter) -> None:
        """Count the audio that has been sent since the last time, silence included."""
        if self.opened:
            sent_ms = round(self.sent_s * 1000)
            meter.add(self.target.metered, {"audio_ms": sent_ms - self._reported_ms})
            self._reported_ms = sent_ms

    def flush(self) -> None:
        self._send(None)

    def fill_silence(self, after_s: float = SILENCE_S) -> None:
        """A service needs audio to see that speech is over, and hangs up if it gets none."""
        if self._loop.time() - self._pushed_at >= after_s * 0.9:
            self.push(_SILENCE)

    def _send(self, samples: Samples | None) -> None:
        try:
            if self.failed:
                return
            if self._stream is None:
                self._unsent.append(samples)
            elif samples is None:
                self._stream.flush()
            else:
                self._stream.push(samples)
        except Exception as error:
            self._loop.call_soon(self._fail, error)

    async def _run(self, provider: StreamingSpeechToText) -> None:
        keeping_alive = asyncio.create_task(self._keep_alive())
        try:
            self._stream = await provider.open_recognition(self.hints)
            unsent, self._unsent = self._unsent, []
            for samples in unsent:
                self._send(samples)
            async with aclosing(self._stream.results()) as results:
                async for result in results:
                    if not isinstance(result, Transcript):
                        raise ProviderError(f"it yielded a {type(result).__name__}")
                    if self.on_result:
                        self.on_result(result)
                    elif result.text.strip():  # More may follow, and would join the next turn.
                        return
            raise ProviderError("it closed the stream")
        except Exception as error:
            self._fail(error)
        finally:
            self.failed = True
            keeping_alive.cancel()
            await close_quietly(self.target, self._stream)

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(KEEP_ALIVE_S)
            self.fill_silence(KEEP_ALIVE_S)

    def _fail(self, error: Exception) -> None:
        on_result = self.on_result
        self.close()
        if on_result:
            on_result(error)

    def close(self) -> None:
        if not self.failed and self.task is not asyncio.current_task():
            self.task.cancel()
        self.failed, self.on_result, self._unsent = True, None, []


class Connections:
    """Holds every connection that has not finished closing, and the one that no turn is using."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._all: set[Connection] = set()
        self._idle: Connection | None = None
        self._services = defaultdict[Target, Responsiveness](Responsiveness)

    def take(self, target: Target, provider: StreamingSpeechToText, hints: Hints) -> Connection:
        """A stream keeps its hints, so a stage with other ones gets a new stream."""
        hints = replace(hints, item_id="")
        idle, self._idle = self._idle, None
        if idle and not idle.failed and (idle.target, idle.hints) == (target, hints):
            return idle
        if idle:
            idle.close()
        connection = Connection(target, provider, hints, self._services[target])
        self._all.add(connection)
        connection.task.add_done_callback(lambda _: self._forget(connection))
        return connection

    def _forget(self, connection: Connection) -> None:
        self._all.discard(connection)
        connection.report(self._meter)

    def report(self) -> None:
        for connection in self._all:
            connection.report(self._meter)

    def give_back(self, connection: Connection) -> None:
        if self._idle:
            self._idle.close()
        self._idle, connection.on_result = connection, None

    async def aclose(self) -> None:
        for connection in self._all:
            connection.close()
        await asyncio.gather(*(each.task for each in self._all), return_exceptions=True)
