"""The local microphone and speaker, as the caller's end of a call."""

import asyncio
import base64
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from segue.agent.model import AudioFormat
from segue.audio import codec
from segue.errors import SegueError
from segue.testing.connection import Connection, Json

_ADVICE = "Use --wav to play recordings instead."


class Microphone:
    """Sends captured audio, and holds the agent's audio until the speaker has played it.

    `note` adds to that buffer, or clears it on a barge-in. PortAudio's thread drains it.
    """

    def __init__(self, form: AudioFormat) -> None:
        try:
            # Imported here because it loads PortAudio, which a server does not have or need.
            import sounddevice
        except OSError as error:
            message = f"{error}: install it (libportaudio2 on Debian and Ubuntu). {_ADVICE}"
            raise SegueError(message) from None
        try:
            sounddevice.check_input_settings(samplerate=form.rate, channels=1, dtype="int16")
            sounddevice.check_output_settings(samplerate=form.rate, channels=1, dtype="int16")
        except (sounddevice.PortAudioError, ValueError) as error:
            raise SegueError(f"No usable microphone and speaker: {error}. {_ADVICE}") from None
        self._sounddevice, self._format = sounddevice, form
        self._unplayed = bytearray()
        self._lock = threading.Lock()

    def note(self, event: Json) -> None:
        with self._lock:
            if event["type"] == "response.output_audio.delta":
                audio = base64.b64decode(event["delta"])
                self._unplayed += codec.decode(audio, self._format.encoding).tobytes()
            elif event["type"] == "input_audio_buffer.speech_started":
                self._unplayed.clear()

    async def run(self, connection: Connection, over: Callable[[], bool]) -> None:
        loop, form = asyncio.get_running_loop(), self._format
        frames: asyncio.Queue[bytes] = asyncio.Queue(250)

        def offer(frame: bytes) -> None:
            with suppress(asyncio.QueueFull):
                frames.put_nowait(frame)

        def on_audio(captured: Any, to_play: Any, *_: object) -> None:
            loop.call_soon_threadsafe(offer, bytes(captured))
            with self._lock:
                to_play[:] = bytes(self._unplayed[: len(to_play)]).ljust(len(to_play), b"\0")
                del self._unplayed[: len(to_play)]

        await connection.use_format(form)
        with self._sounddevice.RawStream(
            form.rate, form.rate // 50, None, 1, "int16", callback=on_audio
        ):
            while not over():
                await connection.append(codec.decode(await frames.get(), "pcm"), form)
