"""Runs a call from the terminal."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from segue.agent.model import AudioFormat
from segue.audio.pcm import Pcm
from segue.cli.common.local_server import Destination
from segue.cli.common.terminal import console
from segue.cli.common.transcript import Transcript
from segue.testing.audio_caller import AudioCaller
from segue.testing.connection import Connection, Json
from segue.testing.turn_tracker import TurnTracker

PAUSE_S = 0.8
NO_TOOL = "Error: this tool runs in the client, and the terminal client cannot run it."


@asynccontextmanager
async def following(
    connection: Connection,
    caller_stopped: Callable[[], float | None],
    listener: Callable[[Json], None] = lambda event: None,
) -> AsyncIterator[TurnTracker]:
    """Print the call's events for as long as the block lasts."""
    progress = TurnTracker()
    transcript = Transcript(progress, caller_stopped)

    async def follow() -> None:
        async for event in connection:
            for each in (progress.note, transcript.note, listener):
                each(event)
            if event["type"] == "response.done":
                await _decline_tools(connection, progress, event["response"])
        progress.over = True

    async with asyncio.TaskGroup() as group:
        task = group.create_task(follow())
        yield progress
        task.cancel()


async def play(to: Destination, clips: Sequence[Pcm], form: AudioFormat, save: Path | None) -> None:
    """Say each clip once the agent has finished answering the one before."""
    async with to.dial() as connection:
        phone = AudioCaller(connection, form)
        async with following(connection, lambda: phone.stopped_at, phone.note) as progress:
            sending = asyncio.create_task(phone.run())
            try:
                await progress.settled(PAUSE_S)
                for clip in clips:
                    if not progress.over:
                        await phone.say(clip)
                        await progress.settled(PAUSE_S)
            finally:
                sending.cancel()
    if save:
        phone.save(save)
        console.print(f"Saved the call to {save}: the caller on the left, the agent on the right.")


async def _decline_tools(connection: Connection, progress: TurnTracker, response: Json) -> None:
    calls = [item for item in response["output"] if item["type"] == "function_call"]
    for call in calls:
        item = {"type": "function_call_output", "call_id": call["call_id"], "output": NO_TOOL}
        await connection.send("conversation.item.create", item=item)
    if calls:
        progress.expect()
        await connection.send("response.create")
