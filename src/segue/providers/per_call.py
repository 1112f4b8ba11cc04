"""One call's `Providers`: sends each request to the provider that its names choose."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any

from segue.agent.model import Agent, Voice
from segue.audio.pcm import Pcm
from segue.audio.text_stream import TextStream
from segue.call.meter import Meter, Use
from segue.call.ports import (
    Chunk,
    Hints,
    StreamingSpeechToText,
    ToolCall,
    ToolCallStarted,
    Traits,
    Transcription,
    TurnObserver,
    View,
    Word,
)
from segue.errors import ProviderError
from segue.providers.buffered_turn import UnheardTurn
from segue.providers.guarded.chat import generation, shortened, traits_of
from segue.providers.guarded.errors import RateLimited, provider_timeout
from segue.providers.guarded.fallback import Fallback, Health
from segue.providers.guarded.speech import GuardedSpeech, check_language
from segue.providers.guarded.transcription import FallbackTurn
from segue.providers.pool import Pool
from segue.providers.selection.call_models import CallModels
from segue.providers.selection.speech_to_speech import SpeechToSpeechChoice
from segue.providers.selection.targets import Target
from segue.providers.streaming.connection import Connections
from segue.providers.streaming.recognition import LiveTurn
from segue.providers.tool_ids import claim_id

log = logging.getLogger(__name__)


class CallProviders:
    """Resolves each request's model or voice, and runs it with timeouts and fallback.

    It holds the call's choices of model, voice and pipeline, which `prepare` adds to, its open
    streams, and the tool call ids used so far, which `generate` keeps unique.
    """

    def __init__(self, pool: Pool, models: CallModels, health: Health) -> None:
        self._pool, self._health = pool, health
        self._call_models = models
        self._fallback = Fallback(health, models.warn)
        self._speech_to_speech = SpeechToSpeechChoice(pool, models, self._fallback)
        self._transcribed = Meter()
        self._connections = Connections(self._transcribed)
        self._speech = GuardedSpeech(pool, self._fallback, models.warn)
        self._call_ids: set[str] = set()

    async def prepare(
        self, agent: Agent, stage: str, *, speech: bool, speculative: bool = False
    ) -> Traits:
        """Load what the stage needs.

        A speculative prepare is for a stage that the call may never enter. It settles no choice
        of model or voice, and the stage's warnings are held back until an ordinary prepare.
        """
        models = self._call_models.preparing(agent, stage, speculative=speculative)
        realtime = self._speech_to_speech.admit(
            agent, stage, models.realtime(agent), speech=speech, speculative=speculative
        )
        targets = models.stage(
            agent, stage, realtime, speech=speech, hears=self._speech_to_speech.hears
        )
        ready: dict[str, tuple[Target, Any]] = {}
        for result in await asyncio.gather(
            *map(self._load, targets.values()), return_exceptions=True
        ):
            if isinstance(result, BaseException):
                raise result
            ready[result[0].role] = result
        language, streams = agent.languages_of(stage)[0], False
        voice = agent.voice_in(stage, language)
        if "tts" in ready:
            check_language(*ready["tts"], language, models.warn)
            streams = await self._speech.connect(*ready["tts"], voice, language)
        if realtime:
            return replace(
                self._speech_to_speech.traits(realtime, voice),
                streams_speech=streams,
            )
        return replace(traits_of(*ready["llm"]), streams_speech=streams)

    async def _load(self, wanted: Target) -> tuple[Target, Any]:
        *others, last = self._call_models.chain(wanted)
        for target in others:
            try:
                return target, await self._pool.get(target)
            except ProviderError as error:
                self._fallback.failed(target, error)
                log.warning("%s", error)
        return last, await self._pool.get(last)

    async def generate(
        self,
        view: View,
        on_call_started: Callable[[ToolCallStarted], None] | None = None,
        meter: Meter | None = None,
    ) -> AsyncGenerator[Chunk, None]:
        self._call_ids.update(call.id for message in view.messages for call in message.tool_calls)
        async with aclosing(self._generation(view, on_call_started, meter or Meter())) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, ToolCall):
                    yield replace(chunk, id=claim_id(chunk.id, self._call_ids))
                elif chunk:
                    yield chunk

    def _generation(
        self, view: View, on_call_started: Callable[[ToolCallStarted], None] | None, meter: Meter
    ) -> AsyncGenerator[Chunk, None]:
        if (realtime := self._speech_to_speech.model(view)) and self._speech_to_speech.upstream:
            view = replace(
                view, voice=view.voice and self._speech_to_speech.voice(realtime, view.voice)
            )
            chain = self._call_models.chain(realtime)
            return self._speech_to_speech.upstream.generate(chain, view, meter)
        wanted = self._call_models.model("llm", view.model)

        async def start(target: Target, timeout_s: float | None) -> AsyncGenerator[Chunk, None]:
            model, fitted = await self._pool.get(target), view
            if target != wanted:
                fitted = shortened(view, traits_of(target, model).context_tokens)
            meter.asked = target.metered
            chunks = generation(target, model, fitted, timeout_s, on_call_started)
            try:
                async with aclosing(chunks):
                    async for chunk in chunks:
                        yield chunk
            except RateLimited:
                self._health.note_rate_limit()
                raise

        return self._fallback.stream(self._call_models.chain(wanted), start)

    async def preread(self, view: View) -> None:
        """Read a likely prompt into an embedded model's cache, until real work needs the CPU."""
        if self._speech_to_speech.model(view):
            return
        target = self._call_models.model("llm", view.model)
        if target.local and (model := self._pool.peek(target)):
            try:
                async with provider_timeout(target):
                    await model.preread(view)
            except ProviderError as error:
                log.debug("While reading ahead: %s", error)

    def listen(self, hints: Hints, observer: TurnObserver | None = None) -> Transcription:
        if self._speech_to_speech.hears and self._speech_to_speech.upstream:
            if hints.expected:  # The model would take the same audio for another turn.
                return UnheardTurn()
            return self._speech_to_speech.upstream.listen(hints, self._transcribed)
        chain = self._call_models.chain(self._call_models.model("stt", hints.model))

        def start(target: Target, provider: Any, hints: Hints) -> Transcription:
            if isinstance(provider, StreamingSpeechToText) and not hints.expected:
                connect = partial(self._connections.take, target, provider, hints)
                last = target == chain[-1]
                return LiveTurn(self._connections, connect, observer, has_fallback=not last)
            # A stream cannot be steered, so it is not asked for a second reading.
            return provider.listen(hints) if hasattr(provider, "listen") else UnheardTurn()

        return FallbackTurn(self._pool, self._fallback, chain, hints, start, self._transcribed)

    def take_transcribed(self) -> tuple[Use, ...]:
        self._connections.report()
        return self._transcribed.take()

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        whole = TextStream(text, closed=True)
        async with aclosing(self.synthesize(whole, voice, language)) as outputs:
            async for output in outputs:
                if isinstance(output, Pcm):
                    yield output

    async def synthesize(
        self, text: TextStream, voice: Voice, language: str | None, meter: Meter | None = None
    ) -> AsyncGenerator[Pcm | Word, None]:
        meter = meter or Meter()
        upstream, own = self._speech_to_speech.upstream, self._speech_to_speech.own_voice(voice)
        if upstream and own and upstream.speaks_fixed_text:
            begun = False
            try:
                async for sentence in text.read():
                    async with aclosing(upstream.speak(sentence, own, meter)) as audio:
                        async for piece in audio:
                            begun = True
                            yield piece
            except ProviderError as error:
                if begun:
                    raise
                message = f"{str(error).rstrip('.')}; text-to-speech says the fixed line."
                self._call_models.warn("provider_fallback", message)
            if begun:
                return

        chain = self._call_models.chain(self._call_models.voice(voice.name))
        async with aclosing(self._speech.speak(chain, text, voice, language, meter)) as outputs:
            async for output in outputs:
                yield output

    async def aclose(self) -> None:
        """Close this call's streams and sessions. The providers are shared between calls."""
        await self._connections.aclose()
        await self._speech.aclose()
        if self._speech_to_speech.upstream:
            await self._speech_to_speech.upstream.aclose()
