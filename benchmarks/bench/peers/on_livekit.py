"""LiveKit Agents: an `Agent` for each stage, and tools that return the next one.

For speed, it transcribes after 96 ms of silence, as Segue does, in place of 250. It generates and
speaks preemptively, and takes PCM in place of MP3. Its sessions share one process and have no
room, so the cost of its media server and of a process for each call is left out.
"""

import asyncio
import json
import time
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from livekit import rtc
from livekit.agents import Agent, AgentSession, ChatContext, RunContext, function_tool, inference
from livekit.agents.tokenize.basic import WordTokenizer
from livekit.agents.voice import io
from livekit.plugins import cartesia, deepgram, openai
from openai import AsyncOpenAI

from bench.peers import wire

CLIENT = AsyncOpenAI(base_url=wire.URL, max_retries=0)
# It transcribes and starts its model after three silent frames, as Segue does.
VAD = inference.VAD(min_silence_duration=0.09)


class Stage(Agent):
    def __init__(self, name: str, history: ChatContext | None = None) -> None:
        tools = [*map(_tool, wire.tools(name)), *map(_handoff, wire.routes(name))]
        super().__init__(instructions=wire.instructions(name), tools=tools, chat_ctx=history)
        self._handed_over = history is not None

    async def on_enter(self) -> None:
        if self._handed_over:
            self.session.generate_reply()


def _handoff(route: dict):
    @function_tool(name=f"handoff_to_{route['to']}", description=route["when"])
    async def handoff(context: RunContext) -> Agent:
        history = context.session.current_agent.chat_ctx.copy(exclude_instructions=True)
        return Stage(route["to"], history)

    return handoff


def _tool(schema: dict):
    @function_tool(raw_schema=schema)
    async def tool(raw_arguments: dict[str, object]) -> str:
        return json.dumps(await wire.run_tool(schema["name"], raw_arguments))

    return tool


class Microphone(io.AudioInput):
    def __init__(self) -> None:
        super().__init__(label="socket")
        self.frames: asyncio.Queue[bytes] = asyncio.Queue(500)

    async def __anext__(self) -> rtc.AudioFrame:
        data = await self.frames.get()
        return rtc.AudioFrame(data, wire.IN_RATE, 1, len(data) // 2)


class Speaker(io.AudioOutput):
    """Sends audio as soon as it is made, and reports when the caller will have heard it."""

    def __init__(self, socket: WebSocket) -> None:
        abilities = io.AudioOutputCapabilities(pause=False)
        super().__init__(label="socket", capabilities=abilities, sample_rate=wire.OUT_RATE)
        self._socket = socket
        self._began = self._seconds = 0.0
        self._timer: asyncio.TimerHandle | None = None

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        if not self._seconds:
            self._began = time.time()
            self.on_playback_started(created_at=self._began)
        self._seconds += frame.duration
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send_bytes(bytes(frame.data))

    def flush(self) -> None:
        super().flush()
        if self._seconds and not self._timer:
            left = self._began + self._seconds - time.time()
            self._timer = asyncio.get_running_loop().call_later(left, self._finish, False)

    def clear_buffer(self) -> None:
        if self._seconds:
            self._finish(True)

    def _finish(self, interrupted: bool) -> None:
        if self._timer:
            self._timer.cancel()
        played = min(self._seconds, time.time() - self._began)
        self._timer, self._seconds = None, 0.0
        self.on_playback_finished(playback_position=played, interrupted=interrupted)


def _speech() -> dict:
    if not wire.STREAMING:
        return {
            "stt": openai.STT(model="whisper-1", client=CLIENT, use_realtime=False),
            "tts": openai.TTS(model="tts-1", voice="alloy", response_format="pcm", client=CLIENT),
        }
    service = {"api_key": wire.KEY, "http_session": wire.http()}
    # Words go out as they are written, so speech can begin at the first clause.
    words = WordTokenizer(ignore_punctuation=False)
    return {
        "stt": deepgram.STTv2(base_url=f"{wire.STREAM_URL}/listen", **wire.STREAMING, **service),
        "tts": cartesia.TTS(base_url=wire.URL, tokenizer=words, **service),
    }


async def answer(socket: WebSocket) -> None:
    session = AgentSession(
        vad=VAD,
        llm=openai.LLM(model="simulated", client=CLIENT),
        **_speech(),
        turn_handling={
            "turn_detection": "stt" if wire.STREAMING else "vad",
            "endpointing": {"min_delay": 0 if wire.STREAMING else wire.SILENCE_S},
            # The adaptive mode asks LiveKit's cloud.
            "interruption": {"mode": "vad", "resume_false_interruption": False},
            "preemptive_generation": {"enabled": True, "preemptive_tts": True},
        },
    )
    microphone = Microphone()
    session.input.audio, session.output.audio = microphone, Speaker(socket)
    await session.start(Stage(wire.ENTRY), record=False)
    try:
        async for data in socket.iter_bytes():
            await microphone.frames.put(data)
    finally:
        await session.aclose()


if __name__ == "__main__":
    wire.serve(answer)
