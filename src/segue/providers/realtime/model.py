"""One call's speech-to-speech model. Before each reply it makes its conversation equal the view."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from cachetools import FIFOCache

from segue.agent.model import Voice
from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.audio.speakable import speakable
from segue.call.meter import Meter
from segue.call.ports import Chunk, Finish, Hints, Transcription, View
from segue.errors import ProviderError
from segue.providers.buffered_turn import MAX_TURN_S
from segue.providers.prompt_echo import is_echo
from segue.providers.realtime import config
from segue.providers.realtime.conversation import Item, items_of
from segue.providers.realtime.input_buffer import TurnAudio
from segue.providers.realtime.reading import read_aloud
from segue.providers.realtime.reconnect import Reconnector
from segue.providers.realtime.session import Session
from segue.providers.selection.openai_models import TRANSCRIBER
from segue.providers.selection.targets import Target

MAX_TURNS = 2048


class RealtimeModel:
    """Generates, speaks and transcribes through the call's current upstream session.

    It holds the caller turns that `listen` has opened, so that a reply can use their audio.
    """

    def __init__(self, reconnector: Reconnector, chain: Sequence[Target]) -> None:
        self._reconnector = reconnector
        self._chain = chain
        self._turns: FIFOCache[str, TurnAudio] = FIFOCache(MAX_TURNS)
        # One response at a time: the next may need another voice, and so another session.
        self._responding = asyncio.Lock()

    @property
    def speaks_fixed_text(self) -> bool:
        return self._reconnector.session is None or self._reconnector.session.speaks_fixed_text

    def preconnect(self) -> None:
        if not self._responding.locked():
            self._reconnector.renew({})
            self._reconnector.preconnect(self._chain)

    def listen(self, hints: Hints, meter: Meter) -> Transcription:
        turn = TurnAudio(replace(hints, item_id=hints.item_id or f"turn_{id(hints)}"))
        self._turns[turn.id] = turn
        self.preconnect()
        return _Turn(turn, self._reconnector, self._chain, meter)

    async def generate(
        self, chain: Sequence[Target], view: View, meter: Meter
    ) -> AsyncGenerator[Chunk, None]:
        async with self._responding:
            self._chain = chain
            self._reconnector.renew(config.for_voice(view.voice))
            replies = self._reconnector.run(chain, partial(self._reply, view, meter), reply=True)
            async with aclosing(replies) as chunks:
                async for chunk in chunks:
                    yield chunk

    async def speak(self, text: str, voice: Voice, meter: Meter) -> AsyncGenerator[Pcm, None]:
        async def say(session: Session) -> AsyncGenerator[Pcm, None]:
            await session.idle()
            session.configure(config.for_voice(voice))
            async with aclosing(session.respond(config.fixed_text(text))) as chunks:
                async for chunk in chunks:
                    if isinstance(chunk, Pcm):
                        yield chunk
                    elif isinstance(chunk, Finish):
                        meter.add(session.target.metered, chunk.usage.amounts())

        async with self._responding:
            self._reconnector.renew(config.for_voice(voice))
            try:
                async with aclosing(self._reconnector.run(self._chain, say, reply=False)) as audio:
                    async for piece in audio:
                        yield piece
            except ProviderError:
                if self._reconnector.live and self._reconnector.live.unanswered:
                    self._reconnector.live.end("it stalled")
                raise

    async def _reply(
        self, view: View, meter: Meter, session: Session
    ) -> AsyncGenerator[Chunk, None]:
        await session.idle()
        session.configure(config.for_view(view))
        wanted: list[Item] = []
        for message in view.messages:
            turn = self._turns.get(message.id) if message.role == "user" else None
            text = message.text.strip()
            # Text that is not the transcript has been edited or cut, so its audio is not used.
            if turn is None or text not in ("", turn.transcript):
                wanted += items_of(message)
                continue
            if not (session.holding(turn) or turn.closed):
                await session.become(wanted)  # A commit can only go at the end.
            if session.holding(turn) or not turn.closed:
                wanted.append(session.commit(turn).item)
            else:
                wanted += items_of(replace(message, text=turn.transcript or ""))
        await session.become(wanted)
        meter.asked = session.target.metered
        async with aclosing(session.respond(config.reply(view))) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Finish) and chunk.reason == "stop" and view.voice:
                    async with aclosing(_read_unspoken(session)) as audio:
                        async for piece in audio:
                            yield piece
                yield chunk

    async def aclose(self) -> None:
        await self._reconnector.aclose()


async def _read_unspoken(session: Session) -> AsyncGenerator[Pcm, None]:
    """A model may answer in text once its history holds some. Out of band, it sees none."""
    if text := speakable(session.unspoken):
        try:
            async with aclosing(read_aloud(session, text)) as audio:
                async for piece in audio:
                    yield piece
        except ProviderError as error:
            raise type(error)(
                f"it answered in text, and did not read that aloud: {error}"
            ) from None


class _Turn:
    """A `Transcription` that streams its audio to whichever session is connected."""

    def __init__(
        self, turn: TurnAudio, reconnector: Reconnector, chain: Sequence[Target], meter: Meter
    ) -> None:
        self._turn, self._reconnector, self._chain = turn, reconnector, chain
        self._meter = meter
        self._transcriber: Target | None = None

    def push(self, samples: Samples) -> None:
        if not self._turn.closed:
            self._turn.add(samples)
            if self._reconnector.live:
                self._reconnector.live.input_buffer.stream(self._turn)

    async def transcript(self) -> str:
        turn = self._turn
        if turn.too_long:
            raise ProviderError(f"The turn is longer than the limit of {MAX_TURN_S} seconds.")
        if not turn.pieces:
            return ""

        async def ask(session: Session) -> AsyncGenerator[str, None]:
            self._transcriber = session.target
            yield await session.transcript(turn)

        text = "".join([t async for t in self._reconnector.run(self._chain, ask, reply=False)])
        turn.transcript = "" if is_echo(text, turn.hints) else text
        return turn.transcript

    async def aclose(self) -> None:
        if (target := self._transcriber) and not self._turn.closed:
            model = target.service.transcriber or TRANSCRIBER
            transcriber = replace(target.metered, role="stt", model=model)
            self._meter.add(transcriber, {"audio_ms": self._turn.length * 1000 // SPEECH_RATE})
        self._turn.closed, self._turn.pieces = True, []
        if self._reconnector.live:
            self._reconnector.live.input_buffer.drop(self._turn)
