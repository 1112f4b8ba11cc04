"""Transcribes a caller turn on any recogniser, with timeouts and fallback."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import replace
from typing import Any

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.meter import Meter
from segue.call.ports import Hints, Transcription
from segue.errors import ProviderError
from segue.providers.buffered_turn import MAX_TURN_S, BufferedTurn, UnheardTurn
from segue.providers.guarded.errors import close_quietly, provider_errors, provider_timeout
from segue.providers.guarded.fallback import Fallback
from segue.providers.pool import Pool
from segue.providers.selection.targets import Target
from segue.providers.streaming.recognition import LiveTurn

Listen = Callable[[Target, Any, Hints], Transcription]
"""Starts a turn on a provider that is loaded."""


class GuardedTurn:
    """One turn on one recogniser. It buffers pushed audio until the recogniser is loaded.

    A failure in `push` is kept, and raised by `transcript`.
    """

    def __init__(self, pool: Pool, target: Target, hints: Hints, listen: Listen) -> None:
        self._pool, self._listen = pool, listen
        self._target = target
        self._hints = replace(hints, model=target.name)
        self._turn: Transcription | None = None
        self._early: list[Samples] = []
        self._early_length = 0
        self._failure: ProviderError | None = None
        self._closed = False
        if (provider := pool.peek(target)) is not None:
            self._open(provider)

    def _open(self, provider: Any) -> None:
        early, self._early = self._early, []
        try:
            with provider_errors(self._target):
                self._turn = self._listen(self._target, provider, self._hints)
        except ProviderError as error:
            self._failure = error
        for samples in early:
            self.push(samples)

    def push(self, samples: Samples) -> None:
        if self._failure or self._closed:
            return
        try:
            with provider_errors(self._target):
                if self._turn is not None:
                    self._turn.push(samples)
                    return
                self._early.append(samples)
                self._early_length += len(samples)
                if self._early_length > MAX_TURN_S * SPEECH_RATE:
                    raise ProviderError(f"the turn is over the limit of {MAX_TURN_S} seconds")
        except ProviderError as error:
            self._failure = error

    async def transcript(self, timeout_s: float | None = None) -> str:
        if self._turn is None and not self._failure:
            provider = await self._pool.get(self._target)
            if self._turn is None and not self._closed:
                self._open(provider)
        if self._failure:
            raise self._failure
        async with provider_timeout(self._target, timeout_s):
            if self._turn is None:
                raise ProviderError("the turn is not open")
            text: object = await self._turn.transcript()
            if not isinstance(text, str):
                raise ProviderError("its transcript is not text")
            return text

    def sent_samples(self, pushed: int) -> int:
        """How much audio the recogniser has had. A stream's is counted by its connection."""
        if isinstance(self._turn, BufferedTurn):
            return self._turn.sent_samples
        return 0 if self._turn is None or isinstance(self._turn, LiveTurn | UnheardTurn) else pushed

    async def aclose(self) -> None:
        turn, self._turn, self._early, self._closed = self._turn, None, [], True
        await close_quietly(self._target, turn)


class FallbackTurn:
    """Keeps all pushed audio, so that a fallback recogniser can be given the whole turn."""

    def __init__(
        self,
        pool: Pool,
        fallback: Fallback,
        chain: Sequence[Target],
        hints: Hints,
        listen: Listen,
        meter: Meter,
    ) -> None:
        self._listen, self._meter = listen, meter
        self._pool, self._fallback, self._chain, self._hints = pool, fallback, chain, hints
        self._pieces: list[Samples] = []
        self._length = 0
        self._turns: dict[Target, GuardedTurn] = {}
        self._open(fallback.likely(chain))

    def _open(self, target: Target) -> GuardedTurn:
        if target not in self._turns:
            self._turns[target] = GuardedTurn(self._pool, target, self._hints, self._listen)
            for samples in self._pieces:
                self._turns[target].push(samples)
        return self._turns[target]

    def push(self, samples: Samples) -> None:
        self._length += len(samples)
        if self._length <= MAX_TURN_S * SPEECH_RATE:
            self._pieces.append(samples)
            for turn in self._turns.values():
                turn.push(samples)

    async def transcript(self) -> str:
        if self._length > MAX_TURN_S * SPEECH_RATE:
            raise ProviderError(f"The turn is longer than the limit of {MAX_TURN_S} seconds.")

        async def start(target: Target, timeout_s: float | None) -> AsyncGenerator[str, None]:
            # A long recording takes longer to upload and to read.
            extra_s = self._length / SPEECH_RATE / 10
            yield await self._open(target).transcript(timeout_s and timeout_s + extra_s)

        return "".join([text async for text in self._fallback.stream(self._chain, start)])

    async def aclose(self) -> None:
        turns, self._turns, self._pieces = self._turns, {}, []
        for target, turn in turns.items():
            sent_ms = turn.sent_samples(self._length) * 1000 // SPEECH_RATE
            self._meter.add(target.metered, {"audio_ms": sent_ms})
        for turn in turns.values():
            await turn.aclose()
