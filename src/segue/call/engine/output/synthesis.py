"""Speech synthesis for a draft: its sentences and their audio."""

from dataclasses import dataclass

from segue.agent.model import AudioFormat, Voice
from segue.audio.alignment import Alignment
from segue.audio.codec import sample_width
from segue.audio.sentences import splitter_for
from segue.audio.speakable import speakable
from segue.audio.spoken.language import tag_for
from segue.call.effects import FixedLine, MoreText, Synthesize
from segue.call.engine.context import EngineContext
from segue.call.engine.output.segments import Segment
from segue.call.inputs import Failed, Synthesized
from segue.call.meter import Meter

AHEAD_MS = 6000
"""Synthesis stops this far ahead of playback, since an interruption would waste the rest."""

MAX_STREAMED_CHARACTERS = 400
MORE_TEXT_MS = 500
"""A stream is closed if no text comes for this long. Cartesia's would expire after a second."""


@dataclass(frozen=True, slots=True)
class SpeechSettings:
    """How a draft is to sound. It is fixed when the draft is made, whatever changes later."""

    format: AudioFormat
    voice: Voice
    language: str | None
    fixed: FixedLine | None = None


class Synthesis:
    """Holds a draft's sentences and unsent audio. It runs one synthesis job at a time.

    A job has one sentence. With a streaming voice, it also takes those that follow while it runs.
    """

    def __init__(
        self,
        call: EngineContext,
        speech_settings: SpeechSettings,
        meter: Meter,
        *,
        own_voice: bool,
        streamed: bool,
    ) -> None:
        self.speech_settings = speech_settings
        self.unsent = bytearray()
        self.error: str | None = None
        # A model that speaks for itself gives one long segment, with no sentence marks.
        self.segments = [Segment("")] if own_voice else []
        self.width = sample_width(speech_settings.format.encoding)
        self.bytes_per_ms = speech_settings.format.rate * self.width / 1000
        self._call, self._own_voice, self._meter = call, own_voice, meter
        self._language = tag_for(speech_settings.language, speech_settings.voice.name)
        self._splitter = splitter_for(self._language, first_clause=streamed)
        self._next = 0
        self._job: str | None = None
        self._streams = streamed and call.active.traits.streams_speech
        self._open_until: float | None = None
        """Set while the job may be given more text."""
        self._closed = False
        self._alignment = Alignment()
        self._unaligned: list[tuple[str, str]] = []

    @property
    def made(self) -> bool:
        """Every sentence so far has all its audio."""
        return self._next == len(self.segments)

    def add_text(self, text: str) -> None:
        if self._own_voice:
            self.segments[0].text += text
        else:
            self.segments += map(Segment, self._splitter.push(text))

    def add_piece(self, piece: str) -> None:
        """Take a sentence or clause that has been split off already."""
        self.segments.append(Segment(piece))

    def take_phrase(self) -> list[str]:
        return self._splitter.take_phrase()

    def add_audio(self, audio: bytes) -> None:
        self.unsent += audio
        self.segments[self._next].duration_ms += len(audio) / self.bytes_per_ms

    def close(self, *, whole: bool) -> None:
        """No more text will come. Unless it is `whole`, the unfinished sentence is left unsaid."""
        self._closed = True
        if self._own_voice:
            self.segments[0].done, self._next = whole, 1
        elif whole:
            self.segments += map(Segment, self._splitter.flush())

    def cancel(self) -> None:
        self._call.cancel(self._job)
        self._open_until = None

    def advance(self, *, opening_only: bool) -> None:
        self._start_job(opening_only=opening_only)
        if self._job and self._open_until is not None:
            self._add_to_job(self._job, self._open_until, opening_only=opening_only)

    def _start_job(self, *, opening_only: bool) -> None:
        if self._own_voice or self._job or self.error or (opening_only and self.unsent):
            return
        while not self.made and len(self.unsent) < AHEAD_MS * self.bytes_per_ms:
            if words := speakable(self.segments[self._next].text, self._language):
                self._job, settings = self._call.new_id("tts"), self.speech_settings
                job = Synthesize(
                    self._job,
                    words,
                    settings.voice,
                    settings.language,
                    settings.format,
                    settings.fixed,
                    more=self._streams,
                    meter=self._meter,
                )
                self._open_until = self._call.now + MORE_TEXT_MS if self._streams else None
                self._alignment = Alignment()
                self._unaligned = [(self.segments[self._next].text, words)]
                self._call.start(job, self._on_audio)
                return
            self._finish_segment()

    def _add_to_job(self, job: str, until: float, *, opening_only: bool) -> None:
        call, segment = self._call, self.segments[self._next]
        while len(segment.text) < MAX_STREAMED_CHARACTERS:
            if opening_only or len(self.segments) == self._next + 1:
                if (opening_only or not self._closed) and not call.reached(until):
                    self._open_until = until
                    return
                break
            text = self.segments.pop(self._next + 1).text
            segment.text += text
            self._unaligned.append((text, words := speakable(text, self._language)))
            if words:
                call.effects.append(MoreText(job, words))
                until = call.now + MORE_TEXT_MS
        self._open_until = None
        call.effects.append(MoreText(job, None))

    def _on_audio(self, answer: Synthesized | Failed) -> None:
        if isinstance(answer, Failed):
            self._job, self.error = None, answer.error
            return
        self.add_audio(answer.audio)
        if answer.word:
            while self._unaligned:  # Most voices give no timings, so this waits for the first.
                self._alignment.add(*self._unaligned.pop(0))
            if end := self._alignment.locate(answer.word.text):
                self.segments[self._next].word_ends.append((answer.word.end_s * 1000, end))
        if answer.last:
            self._job = None
            self._finish_segment()

    def _finish_segment(self) -> None:
        self.segments[self._next].done = True
        self._next += 1
