"""The caller's speech in progress, on its way to a transcriber."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.inputs import LiveTranscript
from segue.call.ports import Transcript, Transcription

MAX_KEPT_S = 30


@dataclass
class Utterance:
    """One stream to the transcriber. It is fed until it is closed, and then read."""

    id: str
    send: Callable[[LiveTranscript], None]
    stream: Transcription = field(init=False)
    detected: bool = False
    """The turn detector opened it. Otherwise it waits for the client's commit."""
    private: str | None = None
    """A private stage in which some of it was spoken."""
    samples: int = 0
    interim: asyncio.Task[str | None] | None = None
    """The transcript begun in the current pause. It gives None if that failed."""
    kept: list[Samples] | None = None
    """Its audio, while it may answer a field and is short enough for a second pass."""
    silent_ms: int = 0

    def on_transcript(self, so_far: Transcript) -> None:
        self.send(LiveTranscript(self.id, so_far))

    def push(self, samples: Samples) -> None:
        self.stream.push(samples)
        self.samples += len(samples)
        if self.samples > MAX_KEPT_S * SPEECH_RATE:
            self.kept = None
        elif self.kept is not None:
            self.kept.append(samples)

    def discard_interim(self) -> None:
        if self.interim:
            self.interim.cancel()
            self.interim = None

    async def final_transcript(self) -> str:
        """Only silence has followed an interim transcript that is still held, so it serves."""
        async with aclosing(self.stream):
            words = await self.interim if self.interim else None
            return await self.stream.transcript() if words is None else words
