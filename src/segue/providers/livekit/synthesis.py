"""Speech through a LiveKit plugin."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from livekit.agents import tokenize
from livekit.agents.types import USERDATA_TIMED_TRANSCRIPT
from livekit.agents.utils import ConnectionPool

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.call.ports import Word
from segue.errors import ProviderError
from segue.providers.guarded.errors import HOSTED_TIMEOUT_S, RequestRefused
from segue.providers.livekit.plugin import Plugin, one_try, plugin_errors

_VOICE = re.compile(r"\w[\w .:()-]{0,199}")
"""Plugins write a voice's name into a URL or into SSML as it is."""
_LOCALE = re.compile(r"[a-z]{2,3}-[A-Z]{2}(?=-)")
_TAG_START = re.compile(r"<(?=[/A-Za-z])")
_WRITE_SSML = ("azure",)
_DEFAULTS: dict[str, dict[str, Any]] = {"elevenlabs": {"encoding": "pcm_24000"}}
"""MP3 would have to be decoded, which delays the first audio."""
_SPEED_TABLES: dict[str, tuple[str, dict[str, float]]] = {
    "prosody": ("rate", {}),
    "voice_settings": ("speed", {"stability": 0.5, "similarity_boost": 0.75}),
}
"""Options that hold the speed among other things: its key, and the keys that they require."""
NO_LENGTH_S = 0.03
CHUNK_START_S = 0.3


def provider(plugin: Plugin) -> "Speaker":
    plugin.options = {**_DEFAULTS.get(plugin.name, {}), **plugin.options}
    plugin.build({})  # Settings that cannot work fail now, and not in a call.
    return Speaker(plugin)


class Speaker:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin

    async def open_synthesis(self, voice: Voice, language: str | None) -> "_Synthesizer":
        plugin = self._plugin
        if voice.name and not _VOICE.fullmatch(voice.name):
            raise RequestRefused(f"{voice.name[:100]!r} is not the name of a voice")
        locale = _LOCALE.match(voice.name or "")
        if locale and (language or locale[0]).lower().startswith(locale[0][:2]):
            language = locale[0]  # Google refuses a voice with any other.
        arguments = plugin.named(voice=voice.name, language=plugin.language(language))
        if voice.speed != 1:
            arguments |= plugin.named(speed=voice.speed)
            for name in filter(plugin.takes, _SPEED_TABLES):
                key, required = _SPEED_TABLES[name]
                arguments[name] = {**required, **plugin.options.get(name, {}), key: voice.speed}
        splitters = [name for name in plugin.parameters if plugin.takes(name, "SentenceTokenizer")]
        tts = await plugin.make(arguments | dict.fromkeys(splitters, _AsWritten()))
        tts.prewarm()
        return _Synthesizer(tts, plugin, starts_early=bool(splitters))

    async def aclose(self) -> None:
        await self._plugin.aclose()


class _Synthesizer:
    """Holds a plugin's object for one voice, and with it the call's connection to the service."""

    def __init__(self, tts: Any, plugin: Plugin, *, starts_early: bool) -> None:
        self._tts, self._ssml = tts, plugin.name in _WRITE_SSML
        self._options = one_try(plugin.service.timeout_s or HOSTED_TIMEOUT_S)
        self._closed = False
        can = tts.capabilities
        self._continues = starts_early and can.streaming and can.aligned_transcript
        """Otherwise each piece is a request of its own, whose end is then the only timing."""

    async def speak(self, text: AsyncIterator[str]) -> AsyncGenerator[Pcm | Word, None]:
        seconds = 0.0
        async for piece in text:
            start_s, timed = seconds, False
            async with aclosing(self._request(piece, text)) as outputs:
                async for output in outputs:
                    if isinstance(output, Word):
                        timed = True
                        yield Word(output.text, start_s + output.end_s)
                    else:
                        seconds += output.seconds
                        yield output
            if not timed:
                yield Word(piece, seconds)

    async def _request(
        self, first: str, more: AsyncIterator[str]
    ) -> AsyncGenerator[Pcm | Word, None]:
        writing: asyncio.Task[None] | None = None
        if self._tts.capabilities.streaming:
            stream = self._tts.stream(conn_options=self._options)
            writing = asyncio.create_task(self._write(stream, first, more))
        else:
            stream = self._tts.synthesize(self._as_text(first), conn_options=self._options)
        interrupted = False
        try:
            with plugin_errors():
                async with aclosing(_outputs(stream)) as outputs:
                    async for output in outputs:
                        yield output
        except ProviderError:
            self._forget_idle_connections()
            raise
        except (GeneratorExit, asyncio.CancelledError):
            interrupted = True
            raise
        finally:
            if writing:
                writing.cancel()
                await asyncio.wait([writing])
            await stream.aclose()
            # Most plugins drop an interrupted connection, and the next reply would wait for one.
            if interrupted and writing and not self._closed:
                self._tts.prewarm()

    def _forget_idle_connections(self) -> None:
        """What cut one has usually cut the others, and the retry must not be given one of them."""
        for part in vars(self._tts).values():
            if isinstance(part, ConnectionPool):
                part.invalidate()

    async def _write(self, stream: Any, first: str, more: AsyncIterator[str]) -> None:
        stream.push_text(self._as_text(first))
        if self._continues:
            async for piece in more:
                stream.push_text(self._as_text(piece))
        stream.end_input()

    def _as_text(self, piece: str) -> str:
        """Several services would obey a tag such as `<break>`."""
        return escape(piece) if self._ssml else _TAG_START.sub("< ", piece)

    async def aclose(self) -> None:
        self._closed = True
        await self._tts.aclose()


async def _outputs(stream: Any) -> AsyncGenerator[Pcm | Word, None]:
    """A request's audio, and its words with their times from the start of that audio."""
    seconds = origin_s = 0.0
    async for event in stream:
        frame = event.frame
        yield Pcm(np.frombuffer(frame.data, np.int16)[:: frame.num_channels], frame.sample_rate)
        seconds += frame.duration
        for word in frame.userdata.get(USERDATA_TIMED_TRANSCRIPT, ()):
            if isinstance(word.end_time, int | float):
                if _ends_in_next_chunk(word):
                    origin_s = seconds  # A chunk's words come with its first frame.
                yield Word(str(word), origin_s + word.end_time)


def _ends_in_next_chunk(word: Any) -> bool:
    """ElevenLabs counts from zero in each chunk, and its plugin ends a word where the next starts.

    So the last word of a chunk seems to end near zero, and no later than it began.
    """
    start_s = word.start_time if isinstance(word.start_time, int | float) else -NO_LENGTH_S
    return bool(word.end_time < min(start_s + NO_LENGTH_S, CHUNK_START_S))


class _AsWritten(tokenize.SentenceTokenizer):  # type: ignore[misc]
    """The plugins' own splitter holds a sentence back until the next has begun."""

    def tokenize(self, text: str, *, language: str | None = None) -> list[str]:
        return [text]

    def stream(self, *, language: str | None = None) -> "_Pieces":
        return _Pieces()


class _Pieces(tokenize.SentenceStream):  # type: ignore[misc]
    def push_text(self, text: str) -> None:
        self._event_ch.send_nowait(tokenize.TokenData(token=text))

    def flush(self) -> None:
        """Nothing is held back."""

    def end_input(self) -> None:
        self._do_close()

    async def aclose(self) -> None:
        self._do_close()
