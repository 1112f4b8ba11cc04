"""The OpenAI Agents SDK: agents with `handoffs`, in its voice pipeline.

The SDK leaves turn detection to its caller or to OpenAI's servers. Here, Silero ends each turn.

So it is left out of density. For speed, it buffers 85 ms of audio in place of 2.5 s.
"""

import asyncio
import json

import numpy as np
from agents import Agent, FunctionTool, OpenAIChatCompletionsModel, handoff, set_tracing_disabled
from agents.extensions.handoff_prompt import prompt_with_handoff_instructions
from agents.voice import (
    AudioInput,
    OpenAIVoiceModelProvider,
    SingleAgentVoiceWorkflow,
    TTSModelSettings,
    VoicePipeline,
    VoicePipelineConfig,
)
from fastapi import WebSocket
from livekit import rtc
from livekit.agents import inference, vad
from openai import AsyncOpenAI

from bench.peers import wire

CLIENT = AsyncOpenAI(base_url=wire.URL, max_retries=0)
VAD = inference.VAD(min_silence_duration=wire.SILENCE_S)


def _tool(schema: dict) -> FunctionTool:
    async def run(context: object, arguments: str) -> str:
        return json.dumps(await wire.run_tool(schema["name"], json.loads(arguments)))

    return FunctionTool(schema["name"], schema["description"], schema["parameters"], run)


def build() -> Agent:
    agents = {
        stage: Agent(
            name=stage,
            instructions=prompt_with_handoff_instructions(wire.instructions(stage)),
            model=OpenAIChatCompletionsModel("simulated", CLIENT),
            tools=[*map(_tool, wire.tools(stage))],
        )
        for stage in wire.FLOW["stages"]
    }
    for stage, agent in agents.items():
        agent.handoffs = [
            handoff(agents[route["to"]], tool_description_override=route["when"])
            for route in wire.routes(stage)
        ]
    return agents[wire.ENTRY]


FIRST = build()


async def _reply(turns: vad.VADStream, socket: WebSocket) -> None:
    pipeline = VoicePipeline(
        workflow=SingleAgentVoiceWorkflow(FIRST),
        stt_model="whisper-1",
        tts_model="tts-1",
        config=VoicePipelineConfig(
            model_provider=OpenAIVoiceModelProvider(openai_client=CLIENT),
            tracing_disabled=True,
            # By default it holds back 2.5 s of audio.
            tts_settings=TTSModelSettings(voice="alloy", buffer_size=4),
        ),
    )
    async for turn in turns:
        if turn.type == vad.VADEventType.END_OF_SPEECH:
            samples = np.concatenate([np.frombuffer(frame.data, np.int16) for frame in turn.frames])
            result = await pipeline.run(AudioInput(samples, frame_rate=wire.IN_RATE))
            async for event in result.stream():
                if event.type == "voice_stream_event_audio":
                    await socket.send_bytes(event.data.tobytes())


async def answer(socket: WebSocket) -> None:
    turns = VAD.stream()
    async with asyncio.TaskGroup() as group:
        replying = group.create_task(_reply(turns, socket))
        async for data in socket.iter_bytes():
            turns.push_frame(rtc.AudioFrame(data, wire.IN_RATE, 1, len(data) // 2))
        replying.cancel()
    await turns.aclose()


if __name__ == "__main__":
    set_tracing_disabled(True)
    wire.serve(answer)
