"""A call to Segue in which the caller speaks in real time, and reads the agent's transcript."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bench.systems import KEY, System
from segue.agent.model import AudioFormat
from segue.audio.pcm import Pcm
from segue.testing.audio_caller import AudioCaller
from segue.testing.connection import Connection, dial
from segue.testing.turn_tracker import TurnTracker

WIDEBAND, PHONE = AudioFormat(), AudioFormat.model_validate("pcmu")
QUIET_S = 0.6


class SpokenCall:
    def __init__(self, connection: Connection, form: AudioFormat) -> None:
        self.lines: list[tuple[str, str]] = []
        """Who spoke, and the server's transcript of it."""
        self.wait_ms: float | None = None
        """From the end of the caller's last recording to the first audio of the answer."""
        self.phone, self.progress = AudioCaller(connection, form), TurnTracker()
        self._connection = connection

    async def say(self, audio: Pcm) -> str:
        """Gives what the agent says in answer."""
        await self.phone.say(audio)
        self.wait_ms = None
        return await self.listen()

    async def listen(self) -> str:
        before = len(self.lines)
        await self.progress.settled(QUIET_S)
        return " ".join(text for who, text in self.lines[before:] if who == "agent")

    async def follow(self) -> None:
        async for event in self._connection:
            self.progress.note(event)
            self.phone.note(event)
            kind, stopped = event["type"], self.phone.stopped_at
            if kind == "response.output_audio_transcript.done":
                self.lines.append(("agent", event["transcript"]))
            elif kind.endswith("input_audio_transcription.completed"):
                self.lines.append(("heard", event["transcript"]))
            elif kind == "response.output_audio.delta" and stopped and self.wait_ms is None:
                self.wait_ms = (time.monotonic() - stopped) * 1000
        self.progress.over = True


@asynccontextmanager
async def spoken_call(system: System, agent: str, form: AudioFormat) -> AsyncIterator[SpokenCall]:
    async with dial(system.url, KEY, agent) as connection, asyncio.TaskGroup() as group:
        call = SpokenCall(connection, form)
        tasks = [group.create_task(call.phone.run()), group.create_task(call.follow())]
        call.progress.expect()  # Every agent here speaks first.
        yield call
        for task in tasks:
            task.cancel()
