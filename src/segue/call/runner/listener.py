"""Audio input: decodes the caller's audio, scores it for speech, and has it transcribed.

The engine sees no audio. It gets a score for each frame, and decides where utterances lie.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import numpy as np

from segue.agent.model import AudioFormat, TurnDetection
from segue.audio.codec import Decoder, sample_width
from segue.audio.echo import EchoDetector
from segue.audio.pcm import FRAME, FRAME_MS, SPEECH_RATE, Pcm, Samples
from segue.call import effects, inputs
from segue.call.engine.engine import Engine
from segue.call.events import Refusal
from segue.call.ports import Expected
from segue.call.prompt.view import hints_of
from segue.call.runner.recorder import Recorder
from segue.call.runner.utterance import Utterance
from segue.call.services import Services
from segue.errors import ProviderError

MAX_BUFFER_MS = 300_000
MIN_COMMIT_MS = 100
MAX_TRANSCRIBING = 8

_PER_MS = SPEECH_RATE // 1000


class Listener:
    """Holds the audio that is not yet a turn: the padding before speech, or the open utterance.

    The client's audio moves it on, and so do the turn detector's effects.
    """

    def __init__(
        self,
        engine: Engine,
        services: Services,
        recorder: Recorder,
        send: Callable[[inputs.Input], None],
        spawn: Callable[[str, Coroutine[Any, Any, Any]], asyncio.Task[Any]],
        clock: Callable[[], float],
    ) -> None:
        self._engine, self._call, self._recorder = engine, engine.call, recorder
        self._vad, self._transcriber = services.vad.stream(), services.providers
        self._send, self._spawn, self._clock = send, spawn, clock
        self._echo = EchoDetector()
        self._format: AudioFormat | None = None
        self._decoder = Decoder("pcm", SPEECH_RATE, SPEECH_RATE)
        self._undecoded = b""
        self._unframed: Samples = np.empty(0, np.int16)
        self._preroll: deque[Samples] = deque()
        self._samples = 0
        self._utterance: Utterance | None = None
        self._transcribing = 0
        self._muted = False
        self._latest: tuple[str, list[Samples]] = ("", [])
        self._transcriber_free = asyncio.Event()

    @property
    def audio_ms(self) -> int:
        """How much of the caller's audio has been taken in."""
        return self._samples // _PER_MS

    def played(self, audio: Pcm) -> None:
        """Note the agent's audio, which the line may send back."""
        self._echo.played(audio, self._clock())

    async def append(self, data: bytes) -> None:
        """Take wire audio. A burst is worked through in slices, so other calls keep their pace."""
        form, detection = self._input_format(), self._call.audio.turn_detection
        if form is not self._format and form != self._format:
            self._format, self._decoder = form, Decoder(form.encoding, form.rate, SPEECH_RATE)
            self._undecoded = b""
        second = form.rate * sample_width(form.encoding)
        data = self._undecoded + data
        # Most packets can decide nothing, and decoding each by itself costs more than the rest.
        if detection and len(data) * SPEECH_RATE < self._samples_needed(detection) * second:
            self._undecoded = data
            return
        buffered_ms = self._utterance.samples // _PER_MS if self._utterance else 0
        if detection is None and buffered_ms + len(data) * 1000 / second > MAX_BUFFER_MS:
            message = (
                f"The input buffer holds {MAX_BUFFER_MS // 1000} s at most. Commit or clear it."
            )
            raise Refusal("input_audio_buffer_full", message, "audio")
        self._undecoded = b""
        if detection and self._utterance and not self._utterance.detected:
            # Turn detection has been turned on, so no commit will come for the buffer.
            await self._commit(self._utterance, manual=False)
        for start in range(0, len(data), second // 4):
            samples = self._decoder.push(data[start : start + second // 4])
            if detection:
                await self._score(samples, detection)
            else:
                self._buffer(samples)
                self._send(inputs.AudioArrived(scoring=False))
                await asyncio.sleep(0)
            # A turn begun in a private stage is not recorded, even once the stage is left.
            if not (self._muted or (self._utterance and self._utterance.private)):
                self._recorder.caller(samples, in_utterance=self._utterance is not None)

    async def commit(self) -> None:
        if self._utterance:
            rest = [self._unframed, self._decoder.push(self._undecoded), self._decoder.flush()]
            self._buffer(np.concatenate(rest))
            self._undecoded, self._unframed = b"", self._unframed[:0]
        if self._utterance is None or self._utterance.samples < MIN_COMMIT_MS * _PER_MS:
            message = f"The input buffer holds less than {MIN_COMMIT_MS} ms of audio."
            raise Refusal("input_audio_buffer_commit_empty", message)
        await self._commit(self._utterance, manual=True)

    async def add_recording(self, data: bytes, item_id: str | None) -> None:
        """Take a whole recorded turn, apart from the input buffer."""
        form = self._input_format()
        if len(data) * 1000 > MAX_BUFFER_MS * form.rate * sample_width(form.encoding):
            message = f"A message holds {MAX_BUFFER_MS // 1000} s of audio at most."
            raise Refusal("invalid_value", message, "item.content")
        decoder = Decoder(form.encoding, form.rate, SPEECH_RATE)
        samples = np.concatenate([await asyncio.to_thread(decoder.push, data), decoder.flush()])
        utterance = self._new_utterance(self._engine.new_item_id(item_id))
        utterance.push(samples)
        await self._commit(utterance, manual=True)

    async def clear(self) -> None:
        utterance, self._utterance = self._utterance, None
        self._decoder.flush()
        self._undecoded, self._unframed = b"", self._unframed[:0]
        self._preroll.clear()
        self._send(inputs.SoundDropped(utterance.id if utterance else None))
        if utterance:
            self._recorder.utterance_dropped(private=bool(utterance.private))
            utterance.discard_interim()
            await utterance.stream.aclose()

    async def transcribe_again(self, item_id: str, expected: Expected) -> str:
        """The latest turn, read as an answer of that kind. Any other turn's audio is gone."""
        latest, pieces = self._latest
        if latest != item_id or not pieces:
            return ""
        hints = replace(hints_of(self._call.state, self._call.active, item_id), expected=expected)
        async with aclosing(self._transcriber.listen(hints)) as stream:
            stream.push(np.concatenate(pieces))
            return (await stream.transcript()).strip()

    def perform(self, effect: effects.UtteranceEffect) -> None:
        if isinstance(effect, effects.OpenUtterance):
            self._utterance = self._new_utterance(effect.id, detected=True)
            self._utterance.push(np.concatenate(list(self._preroll)[-effect.lead_frames :]))
            self._preroll.clear()
        elif (utterance := self._utterance) is None:
            return
        elif isinstance(effect, effects.TranscribeInterim):
            utterance.interim = self._spawn(self._call.new_id("stt"), self._interim(utterance))
        elif isinstance(effect, effects.DiscardInterim):
            utterance.discard_interim()
        elif isinstance(effect, effects.CloseUtterance):
            utterance.silent_ms = effect.silent_ms
            # The end of the call closes an utterance while the caller may still be speaking.
            self._muted |= bool(utterance.private) and self._engine.ending
            self._close(utterance)

    def _input_format(self) -> AudioFormat:
        if self._call.active.agent.channel == "text":
            raise Refusal("invalid_value", "This is a text agent: it takes no audio.", "audio")
        return self._call.audio.input

    def _samples_needed(self, detection: TurnDetection) -> int:
        frames = self._engine.turn_detector.frames_needed(detection) if self._vad.calm else 1
        return frames * FRAME - len(self._unframed)

    async def _score(self, samples: Samples, detection: TurnDetection) -> None:
        samples = np.concatenate([self._unframed, samples])
        whole = len(samples) - len(samples) % FRAME
        frames, self._unframed = samples[:whole].reshape(-1, FRAME), samples[whole:]
        if not whole:
            return
        if self._utterance:
            self._send(inputs.AudioArrived(scoring=True))
        urgent = self._engine.turn_detector.is_urgent(len(frames))
        now = self._clock()
        echoes = self._echo.echoes(frames, now)
        scores = await self._vad.score(frames, urgent=urgent)
        longest_preroll = (
            detection.prefix_padding_ms + detection.speech_duration_ms
        ) // FRAME_MS + 2
        for frame, score, echo in zip(frames, scores, echoes, strict=True):
            # Once the caller has begun and the agent has stopped, soft sounds are the caller's.
            echo &= not self._utterance or self._echo.is_playing(now)
            if self._utterance:
                self._buffer(frame)
            else:
                # Backpressure comes only between utterances. Inside one, it would end the turn.
                await self._wait_for_transcriber()
                self._samples += FRAME
                self._preroll.append(frame)
                while len(self._preroll) > longest_preroll:
                    self._preroll.popleft()
            self._send(inputs.VoiceActivity(0.0 if echo else score, self.audio_ms))

    def _buffer(self, samples: Samples) -> None:
        utterance = self._utterance or self._new_utterance(self._call.new_id("item"))
        utterance.private = utterance.private or self._call.active.privacy
        utterance.push(samples)
        self._utterance, self._samples = utterance, self._samples + len(samples)

    def _new_utterance(self, item_id: str, *, detected: bool = False) -> Utterance:
        hints = hints_of(self._call.state, self._call.active, item_id)
        kept: list[Samples] | None = [] if self._call.active.stage.collect else None
        utterance = Utterance(item_id, self._send, detected, kept=kept)
        hints = replace(hints, private=self._call.caller_privacy)
        utterance.stream = self._transcriber.listen(hints, utterance)
        return utterance

    async def _commit(self, utterance: Utterance, *, manual: bool) -> None:
        self._close(utterance)
        duration_ms = utterance.samples // _PER_MS
        self._send(
            inputs.SoundEnded(utterance.id, self.audio_ms, duration_ms, manual, utterance.private)
        )
        await self._wait_for_transcriber()

    def _close(self, utterance: Utterance) -> None:
        if utterance is self._utterance:
            self._utterance = None
            self._recorder.utterance_closed(utterance.id, private=bool(utterance.private))
        self._latest = (utterance.id, utterance.kept or [])
        self._transcribing += 1
        self._spawn(self._call.new_id("stt"), self._transcribe(utterance))

    async def _wait_for_transcriber(self) -> None:
        while self._transcribing >= MAX_TRANSCRIBING:
            self._transcriber_free.clear()
            await self._transcriber_free.wait()

    async def _interim(self, utterance: Utterance) -> str | None:
        try:
            words = await utterance.stream.transcript()
        except ProviderError:
            words = None
        self._send(inputs.InterimTranscript(utterance.id, words or ""))
        return words

    async def _transcribe(self, utterance: Utterance) -> None:
        try:
            result = inputs.Transcribed(utterance.id, await utterance.final_transcript())
        except ProviderError as error:
            result = inputs.Transcribed(utterance.id, "", str(error))
        finally:
            self._transcribing -= 1
            self._transcriber_free.set()
        self._recorder.transcribed(utterance.id, None if result.error else result.text)
        self._send(result)
