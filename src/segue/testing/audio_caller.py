"""A caller who plays recordings into a call in real time, and keeps both sides of it."""

import asyncio
import base64
import time
from pathlib import Path

import numpy as np
import soundfile

from segue.agent.model import AudioFormat
from segue.audio import codec
from segue.audio.pcm import Pcm, Samples
from segue.errors import SegueError
from segue.testing.connection import Connection, Json

FRAME_S = 0.02


class AudioCaller:
    """Holds the caller's unsent audio, the agent's unplayed audio, and the recording of both."""

    def __init__(self, connection: Connection, form: AudioFormat) -> None:
        self.stopped_at: float | None = None
        """When the last recording ended, on the monotonic clock."""
        self._connection, self._format = connection, form
        self._unsaid: Samples = np.empty(0, np.int16)
        self._said = asyncio.Event()
        self._unheard: Samples = np.empty(0, np.int16)
        self._frames: list[Samples] = []

    async def run(self) -> None:
        """Send a frame every 20 ms, of silence if there is nothing to say, until cancelled."""
        await self._connection.use_format(self._format)
        size, due = int(self._format.rate * FRAME_S), time.monotonic()
        while True:
            frame = np.zeros((size, 2), np.int16)
            said, self._unsaid = self._unsaid[:size], self._unsaid[size:]
            heard, self._unheard = self._unheard[:size], self._unheard[size:]
            frame[: len(said), 0], frame[: len(heard), 1] = said, heard
            self._frames.append(frame)
            await self._connection.append(frame[:, 0], self._format)
            if len(said) and not len(self._unsaid):
                self.stopped_at = time.monotonic()
                self._said.set()
            due += FRAME_S
            await asyncio.sleep(due - time.monotonic())

    async def say(self, audio: Pcm) -> None:
        self._unsaid = audio.at(self._format.rate).samples
        if len(self._unsaid):  # Resampling can leave nothing of a very short recording.
            self._said.clear()
            await self._said.wait()

    def note(self, event: Json) -> None:
        if event["type"] == "response.output_audio.delta":
            samples = codec.decode(base64.b64decode(event["delta"]), self._format.encoding)
            self._unheard = np.concatenate([self._unheard, samples])
        elif event["type"] == "input_audio_buffer.speech_started":
            self._unheard = self._unheard[:0]

    def save(self, path: Path) -> None:
        """Write the call as a WAV, with the caller on the left and the agent on the right."""
        try:
            with path.open("wb") as file:
                soundfile.write(file, np.concatenate(self._frames), self._format.rate, format="WAV")
        except OSError as error:
            raise SegueError(f"{path}: {error.strerror}") from None
