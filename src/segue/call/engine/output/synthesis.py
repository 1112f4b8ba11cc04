"""Speech synthesis for a draft: its sentences, their audio, and which words have been heard."""

import re
from dataclasses import dataclass

from segue.agent.model import AudioFormat, Voice
from segue.audio.codec import sample_width
from segue.audio.sentences import splitter_for
from segue.audio.speakable import speakable
from segue.audio.spoken.language import tag_for
from segue.call.effects import FixedLine, Synthesize
from segue.call.engine.context import EngineContext
from segue.call.inputs import Failed, Synthesized

AHEAD_MS = 6000
"""Synthesis stops this far ahead of playback, since an interruption would waste the rest."""

_MS_PER_CHARACTER = 60


@dataclass(slots=True)
class Segment:
    """One sentence, and the length of its audio so far."""

    text: str
    duration_ms: float = 0.0
    done: bool = False


def heard_text(segments: list[Segment], heard_ms: float) -> str:
    """The whole words that end before `heard_ms`, taking a sentence to be evenly paced."""
    heard = []
    for segment in segments:
        if segment.done and heard_ms + 1 >= segment.duration_ms:
            heard.append(segment.text)
            heard_ms -= segment.duration_ms
            continue
        expected = 0 if segment.done else len(segment.text) * _MS_PER_CHARACTER
        share = max(heard_ms, 0) / max(segment.duration_ms, expected, 1)
        end = int(len(segment.text) * share)
        spaces = [match.start() for match in re.finditer(r"\s", segment.text)]
        if spaces and end < len(segment.text):
            end = max((space for space in spaces if space <= end), default=0)
        return "".join([*heard, segment.text[:end]]).rstrip()
    return "".join(heard)


@dataclass(frozen=True, slots=True)
class SpeechSettings:
    """How a draft is to sound. It is fixed when the draft is made, whatever changes later."""

    format: AudioFormat
    voice: Voice
    language: str | None
    fixed: FixedLine | None = None


class Synthesis:
    """Holds a draft's sentences and unsent audio. It synthesizes one sentence at a time."""

    def __init__(
        self,
        call: EngineContext,
        speech_settings: SpeechSettings,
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
        self._call, self._own_voice = call, own_voice
        self._language = tag_for(speech_settings.language, speech_settings.voice.name)
        self._splitter = splitter_for(self._language, first_clause=streamed)
        self._next = 0
        self._job: str | None = None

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

    def add_audio(self, audio: bytes) -> None:
        self.unsent += audio
        self.segments[self._next].duration_ms += len(audio) / self.bytes_per_ms

    def close(self, *, whole: bool) -> None:
        """No more text will come. Unless it is `whole`, the unfinished sentence is left unsaid."""
        if self._own_voice:
            self.segments[0].done, self._next = whole, 1
        elif whole:
            self.segments += map(Segment, self._splitter.flush())

    def cancel(self) -> None:
        self._call.cancel(self._job)

    def advance(self, *, opening_only: bool) -> None:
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
                )
                self._call.start(job, self._on_audio)
                return
            self._finish_segment()

    def _on_audio(self, answer: Synthesized | Failed) -> None:
        if isinstance(answer, Failed):
            self._job, self.error = None, answer.error
            return
        self.add_audio(answer.audio)
        if answer.last:
            self._job = None
            self._finish_segment()

    def _finish_segment(self) -> None:
        self.segments[self._next].done = True
        self._next += 1
