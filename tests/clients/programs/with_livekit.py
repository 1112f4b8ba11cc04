import asyncio
import sys
import time

from harness import BALANCE, KEY, RATE, URL, commands, report, utterance

# isort: split
from livekit import rtc
from livekit.agents import Agent, AgentSession, function_tool
from livekit.agents.utils import http_context
from livekit.agents.voice import io
from livekit.plugins import openai


class Microphone(io.AudioInput):
    def __init__(self):
        super().__init__(label="microphone")
        self.frames = asyncio.Queue()

    async def __anext__(self):
        return await self.frames.get()


class Speaker(io.AudioOutput):
    """Plays each frame the moment that it comes."""

    def __init__(self):
        super().__init__(label="speaker", capabilities=io.AudioOutputCapabilities(pause=False))
        self._played_s = 0

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self._played_s:
            self.on_playback_started(created_at=time.time())
        self._played_s += frame.duration
        report("audio")

    def flush(self):
        super().flush()
        self._finish(interrupted=False)

    def clear_buffer(self):
        report("interrupted")
        self._finish(interrupted=True)

    def _finish(self, interrupted):
        played_s, self._played_s = self._played_s, 0
        if played_s:
            self.on_playback_finished(playback_position=played_s, interrupted=interrupted)


@function_tool
async def balance() -> str:
    """What the caller owes."""
    return BALANCE


def item_added(event):
    if event.item.type == "message":
        report("caller" if event.item.role == "user" else "agent", event.item.text_content)


async def greet(session):
    await session.generate_reply(instructions="Greet the caller.")
    report("asked")


async def main():
    model = openai.realtime.RealtimeModel(base_url=f"{URL}/v1?model=desk", api_key=KEY)
    session = AgentSession(llm=model)
    session.input.audio = microphone = Microphone()
    session.output.audio = Speaker()
    session.on("error", lambda event: report("error", event.error))
    session.on("conversation_item_added", item_added)
    await session.start(Agent(instructions="", tools=[balance]), record=False)
    if "ask-first" in sys.argv:
        await greet(session)
    async for command in commands():
        if command == "speak":
            for piece in utterance():
                microphone.frames.put_nowait(rtc.AudioFrame(piece, RATE, 1, len(piece) // 2))
        elif command == "ask":
            await greet(session)
    await session.aclose()


async def outside_a_job():
    async with http_context.open():
        await main()


asyncio.run(outside_a_job())
