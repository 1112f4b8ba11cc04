"""Transcription through a LiveKit plugin."""

import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from typing import Any

from livekit import rtc
from livekit.agents.stt import SpeechEventType

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.ports import Hints, Transcript, Transcription
from segue.providers.buffered_turn import BufferedTurn
from segue.providers.guarded.errors import RequestRefused
from segue.providers.livekit.plugin import CONNECT_S, Plugin, one_try, plugin_errors

log = logging.getLogger(__name__)

KEYWORD_BOOST = 2.0

_KEYWORDS = ("keyterm", "keyterms_prompt", "phrase_list", "keywords", "keyterms")
_RESULTS = (
    SpeechEventType.INTERIM_TRANSCRIPT,
    SpeechEventType.PREFLIGHT_TRANSCRIPT,
    SpeechEventType.FINAL_TRANSCRIPT,
)
_TURN_MODELS = ("flux", "universal", "u3", "ink-2")
"""These judge whether a turn is over. The others report the end of speech at any short pause."""


def provider(plugin: Plugin) -> "_Recogniser":
    streams = plugin.build({}).capabilities.streaming
    return StreamingRecogniser(plugin) if streams else WholeTurnRecogniser(plugin)


class _Recogniser:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._warned = False

    async def _make(self, hints: Hints) -> Any:
        plugin = self._plugin
        arguments = plugin.named(model=hints.model, language=plugin.language(hints.language))
        if hints.prompt and plugin.takes("prompt"):
            arguments["prompt"] = hints.prompt
        # A vendor's models take keywords in different ways, and the plugin refuses the wrong one.
        for name in filter(plugin.takes, _KEYWORDS if hints.keywords else ()):
            boosted = plugin.takes(name, "tuple")
            words = [(word, KEYWORD_BOOST) if boosted else word for word in hints.keywords]
            own = plugin.options.get(name) or []
            with suppress(RequestRefused):
                own = [own] if isinstance(own, str) else own
                return await plugin.make({**arguments, name: [*own, *words]})
        made = await plugin.make(arguments)
        if hints.keywords and not self._warned:
            self._warned = True
            log.warning("The %s model %s takes no keywords.", plugin.name, made.model)
        return made

    async def aclose(self) -> None:
        await self._plugin.aclose()


class WholeTurnRecogniser(_Recogniser):
    def listen(self, hints: Hints) -> Transcription:
        return BufferedTurn(partial(self._recognise, hints))

    async def _recognise(self, hints: Hints, samples: Samples) -> str:
        if hints.expected:  # It cannot be steered, and would give the same words.
            return ""
        with plugin_errors():
            async with await self._make(hints) as stt:
                event = await stt.recognize(_frame(samples), conn_options=one_try(CONNECT_S))
        return str(event.alternatives[0].text) if event.alternatives else ""


class StreamingRecogniser(_Recogniser):
    async def open_recognition(self, hints: Hints) -> "_Stream":
        stt, ends_turns = await self._make(hints), self._plugin.service.ends_turns
        return _Stream(
            stt, stt.model.startswith(_TURN_MODELS) if ends_turns is None else ends_turns
        )


class _Stream:
    """A `RecognitionStream` that holds a plugin's object and its one stream."""

    def __init__(self, stt: Any, ends_turns: bool) -> None:
        self._stt, self._ends_turns = stt, ends_turns
        self._stream = stt.stream(conn_options=one_try(CONNECT_S))

    def push(self, samples: Samples) -> None:
        with suppress(RuntimeError):  # It has closed, and `results` says why.
            self._stream.push_frame(_frame(samples))

    def flush(self) -> None:
        with suppress(RuntimeError):
            self._stream.flush()

    async def results(self) -> AsyncGenerator[Transcript, None]:
        going_on = False if self._ends_turns else None
        final, interim = True, ""
        with plugin_errors():
            async for event in self._stream:
                if event.type == SpeechEventType.END_OF_SPEECH and self._ends_turns:
                    yield Transcript("", final=True, end_of_turn=True)
                elif event.type == SpeechEventType.START_OF_SPEECH and final:
                    # A cough gets no other result, and this shows that the service is there.
                    yield Transcript("", end_of_turn=going_on)
                elif event.alternatives and event.type in _RESULTS:
                    best = event.alternatives[0]
                    final = event.type == SpeechEventType.FINAL_TRANSCRIPT
                    end_s = best.end_time - self._stream.start_time_offset
                    eager = event.type == SpeechEventType.PREFLIGHT_TRANSCRIPT
                    # AssemblyAI's preflight has only the last phrase of its interim transcript.
                    text = max(best.text, interim, key=_word_count) if eager else best.text
                    interim = "" if final else text
                    yield Transcript(text, final, end_s if end_s > 0 else None, going_on, eager)

    async def aclose(self) -> None:
        await self._stream.aclose()
        await self._stt.aclose()


def _word_count(text: str) -> int:
    return len(text.split())


def _frame(samples: Samples) -> Any:
    return rtc.AudioFrame(samples.tobytes(), SPEECH_RATE, 1, len(samples))
