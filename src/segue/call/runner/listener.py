"""The caller's audio, on its way to becoming sounds and transcripts. The engine sees no frame."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from contextlib import aclosing
from typing import Any

import numpy as np

from segue.agent.model import AudioFormat, TurnDetection
from segue.audio.codec import Decoder, sample_width
from segue.audio.pcm import FRAME, FRAME_MS, SPEECH_RATE, Samples
from segue.call import inputs
from segue.call.engine.context import EngineContext
from segue.call.events import Refusal
from segue.call.prompt.view import hints_of
from segue.call.runner.recorder import Recorder
from segue.call.runner.utterance import SpeechStartDetector, Utterance
from segue.call.services import Services
from segue.errors import ProviderError


class Alarm:
    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._due = math.inf

    def set(self, seconds: float) -> None:
        self._due = self._loop.time() + seconds
        # One timer serves many moves: it looks at the deadline only when it fires.
        self._timer = self._timer or self._loop.call_at(self._due, self._check)

    def suspend(self) -> None:
        self._due = math.inf

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _check(self) -> None:
        self._timer = None
        if self._loop.time() >= self._due:
            self._ring()
        elif self._due < math.inf:
            self._timer = self._loop.call_at(self._due, self._check)


SUSTAINED_MS = 700
MAX_TURN_MS = 60_000
MAX_BUFFER_MS = 300_000
MIN_COMMIT_MS = 100
MAX_TRANSCRIBING = 8
EARLY_MS = 96
SHARED_CPU_EARLY_MS = 192
"""How long a pause lasts before it is transcribed: longer where a wrong start takes the CPU."""
MAX_EARLY_TRIES = 6
STALLED_S = 1.5
"""If the audio stops coming in mid-turn, the turn ends this long after its silence would have."""

_PER_MS = SPEECH_RATE // 1000


class Listener:
    def __init__(
        self,
        call: EngineContext,
        services: Services,
        recorder: Recorder,
        feed: Callable[[inputs.Input], None],
        spawn: Callable[[str, Coroutine[Any, Any, Any]], asyncio.Task[Any]],
    ) -> None:
        self._call, self._vad, self._transcriber = call, services.vad.stream(), services.providers
        self._recorder, self._early_start = recorder, services.early_start
        self._feed, self._spawn = feed, spawn
        self._format: AudioFormat | None = None
        self._decoder = Decoder("pcm", SPEECH_RATE, SPEECH_RATE)
        self._undecoded = b""
        self._unframed: Samples = np.empty(0, np.int16)
        self._onset = SpeechStartDetector()
        self._heard = 0
        self._take: Utterance | None = None
        self._transcribing = 0
        self._room = asyncio.Event()
        self._stall = Alarm(self._end)

    @property
    def heard_ms(self) -> int:
        return self._heard // _PER_MS

    async def hear(self, data: bytes) -> None:
        """Take wire audio. A burst is worked through in slices, so other calls keep their pace."""
        form = self._call.audio.input
        if form is not self._format and form != self._format:
            self._format, self._decoder = form, Decoder(form.encoding, form.rate, SPEECH_RATE)
            self._undecoded = b""
        second = form.rate * sample_width(form.encoding)
        detection = self._call.audio.turn_detection
        data = self._undecoded + data
        # Most packets can decide nothing, and decoding each by itself costs more than the rest.
        if detection and len(data) * SPEECH_RATE < self._samples_due(detection) * second:
            self._undecoded = data
            self._watch(detection)
            return
        buffered_ms = self._take.samples // _PER_MS if self._take else 0
        if detection is None and buffered_ms + len(data) * 1000 / second > MAX_BUFFER_MS:
            message = (
                f"The input buffer holds {MAX_BUFFER_MS // 1000} s at most. Commit or clear it."
            )
            raise Refusal("input_audio_buffer_full", message, "audio")
        self._undecoded = b""
        self._stall.suspend()
        for start in range(0, len(data), second // 4):
            samples = self._decoder.push(data[start : start + second // 4])
            if detection:
                await self._detect(samples, detection)
            else:
                self._buffer(samples)
                await asyncio.sleep(0)
            # A turn begun in a private stage stays off the tape, even once the stage is left.
            if not (self._take and self._take.private):
                self._recorder.caller(samples)
            if self._transcribing >= MAX_TRANSCRIBING:
                await self._wait_for_room()
        self._watch(detection)

    async def commit(self) -> None:
        if self._take:
            rest = [self._unframed, self._decoder.push(self._undecoded), self._decoder.flush()]
            self._buffer(np.concatenate(rest))
            self._undecoded, self._unframed = b"", self._unframed[:0]
        if self._take is None or self._take.samples < MIN_COMMIT_MS * _PER_MS:
            message = f"The input buffer holds less than {MIN_COMMIT_MS} ms of audio."
            raise Refusal("input_audio_buffer_commit_empty", message)
        self._end(manual=True)
        await self._wait_for_room()

    async def message(self, data: bytes, item_id: str | None) -> None:
        """Take a whole recorded turn, apart from the input buffer."""
        call, form = self._call, self._call.audio.input
        if item_id in call.state.history:
            raise Refusal("item_create_duplicate_item_id", f"'{item_id}' is in use.", "item.id")
        if len(data) * 1000 > MAX_BUFFER_MS * form.rate * sample_width(form.encoding):
            message = f"A message holds {MAX_BUFFER_MS // 1000} s of audio at most."
            raise Refusal("invalid_value", message, "item.content")
        decoder = Decoder(form.encoding, form.rate, SPEECH_RATE)
        samples = np.concatenate([await asyncio.to_thread(decoder.push, data), decoder.flush()])
        take = self._new_take(item_id, detected=False)
        take.stream.push(samples)
        take.samples = len(samples)
        self._finish(take, manual=True)
        await self._wait_for_room()

    async def clear(self) -> None:
        self._stall.cancel()
        take, self._take = self._take, None
        self._decoder.flush()
        self._undecoded, self._unframed, self._onset = (
            b"",
            self._unframed[:0],
            SpeechStartDetector(),
        )
        if take:
            self._go_on(take)
            self._feed(inputs.SoundDropped(take.id))
            await take.stream.aclose()

    async def _wait_for_room(self) -> None:
        while self._transcribing >= MAX_TRANSCRIBING:
            self._room.clear()
            await self._room.wait()

    def _buffer(self, samples: Samples) -> None:
        take = self._take or self._open(detected=False)
        take.private = take.private or self._call.active.privacy
        take.stream.push(samples)
        take.samples += len(samples)
        self._heard += len(samples)

    def _samples_due(self, detection: TurnDetection) -> int:
        frames = self._onset.frames_away(detection) if self._vad.calm else 1
        return (1 if self._take else frames) * FRAME - len(self._unframed)

    def _is_decisive(self, frames: int, detection: TurnDetection) -> bool:
        """Whether these frames, if they are quiet, will set the answer going."""
        if self._take is None:
            return False
        before, after = self._take.quiet_ms, self._take.quiet_ms + frames * FRAME_MS
        return before < self._early_ms <= after or after >= self._take.silence_needed(detection)

    @property
    def _early_ms(self) -> int:
        return SHARED_CPU_EARLY_MS if self._call.active.traits.shares_cpu else EARLY_MS

    async def _detect(self, samples: Samples, detection: TurnDetection) -> None:
        samples = np.concatenate([self._unframed, samples])
        whole = len(samples) - len(samples) % FRAME
        frames, self._unframed = samples[:whole].reshape(-1, FRAME), samples[whole:]
        if whole:
            urgent = self._is_decisive(len(frames), detection)
            scores = await self._vad.score(frames, urgent=urgent)
            for frame, score in zip(frames, scores, strict=True):
                if self._take:
                    self._continue(self._take, frame, score, detection)
                else:
                    self._await_onset(frame, score, detection)

    def _await_onset(self, frame: Samples, score: float, detection: TurnDetection) -> None:
        self._heard += FRAME
        if (lead := self._onset.add(frame, score, detection)) is not None:
            take = self._open(detected=True)
            take.stream.push(lead)
            take.samples, take.voiced_ms, self._onset = (
                len(lead),
                self._onset.voiced_ms,
                SpeechStartDetector(),
            )
            self._feed(inputs.SoundStarted(take.id, self.heard_ms - len(lead) // _PER_MS))

    def _continue(
        self, take: Utterance, frame: Samples, score: float, detection: TurnDetection
    ) -> None:
        self._buffer(frame)
        # It takes less to stay in speech than to enter it, or soft word endings would be cut.
        if score >= detection.threshold * 0.7:
            before, take.voiced_ms, take.quiet_ms = take.voiced_ms, take.voiced_ms + FRAME_MS, 0
            self._go_on(take)
            if before <= SUSTAINED_MS < take.voiced_ms:
                self._feed(inputs.SoundSustained(take.id))
        else:
            take.quiet_ms += FRAME_MS
            self._start_early(take, detection)
        if take.quiet_ms >= take.silence_needed(detection) or take.samples >= MAX_TURN_MS * _PER_MS:
            self._end(manual=False)

    def _start_early(self, take: Utterance, detection: TurnDetection) -> None:
        due, semantic = take.quiet_ms >= self._early_ms, detection.type == "semantic_vad"
        wanted = semantic or (self._early_start and take.tries < MAX_EARLY_TRIES)
        if due and wanted and take.early is None and not self._call.active.traits.hears:
            take.tries += 1
            take.early = self._spawn(self._call.new_id("stt"), self._overhear(take, detection))

    async def _overhear(self, take: Utterance, detection: TurnDetection) -> str | None:
        try:
            take.words = words = await take.stream.transcript()
        except ProviderError:
            take.words = ""
            return None
        if self._early_start:
            self._feed(inputs.InterimTranscript(take.id, words))
        if take is self._take and take.quiet_ms >= take.silence_needed(detection):
            self._end(manual=False)
        return words

    def _go_on(self, take: Utterance) -> None:
        """The pause was not the end, so what was made of it is void."""
        if take.early:
            take.early.cancel()
            if take.words:
                self._feed(inputs.InterimTranscript(take.id, None))
            take.early = take.words = None

    def _open(self, *, detected: bool) -> Utterance:
        self._take = self._new_take(None, detected=detected)
        return self._take

    def _new_take(self, item_id: str | None, *, detected: bool) -> Utterance:
        call = self._call
        hints = hints_of(call.state, call.active, item_id or call.new_id("item"))
        return Utterance(hints.item_id, self._transcriber.listen(hints), detected)

    def _watch(self, detection: TurnDetection | None) -> None:
        if self._take and self._take.detected:
            silence_ms = self._take.silence_needed(detection) if detection else 0
            self._stall.set(STALLED_S + silence_ms / 1000)

    def _end(self, manual: bool = False) -> None:
        take, self._take = self._take, None
        self._stall.cancel()
        if take:
            self._finish(take, manual=manual)

    def _finish(self, take: Utterance, *, manual: bool) -> None:
        self._transcribing += 1
        duration = take.samples // _PER_MS
        self._feed(inputs.SoundEnded(take.id, self.heard_ms, duration, manual, take.private))
        self._spawn(self._call.new_id("stt"), self._transcribe(take))

    async def _transcribe(self, take: Utterance) -> None:
        try:
            async with aclosing(take.stream):
                words = await take.early if take.early else None
                words = await take.stream.transcript() if words is None else words
                heard = inputs.Transcribed(take.id, words)
        except ProviderError as error:
            heard = inputs.Transcribed(take.id, "", str(error))
        finally:
            self._transcribing -= 1
            self._room.set()
        self._feed(heard)
