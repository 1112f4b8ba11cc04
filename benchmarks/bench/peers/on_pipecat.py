"""Pipecat with Flows: a node for each stage, and functions that return the next one.

For speed, it transcribes after 200 ms of silence, with RTVI, metrics and turn tracking off.
"""

import sys

from fastapi import WebSocket
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADParams
from pipecat.flows import FlowManager, FlowsFunctionSchema, NodeConfig
from pipecat.frames.frames import Frame, InputAudioRawFrame, OutputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.services.cartesia.tts import CartesiaTTSService
from pipecat.services.deepgram.flux.stt import DeepgramFluxSTTService
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.services.tts_service import TextAggregationMode
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from bench.peers import wire

SERVICE = {"base_url": wire.URL, "api_key": wire.KEY}
PAUSE_S = 0.2
"""Pipecat's recommended value. Less gains nothing: the transcript already beats the turn's end."""


class BarePcm(FrameSerializer):
    async def serialize(self, frame: Frame) -> bytes | None:
        return frame.audio if isinstance(frame, OutputAudioRawFrame) else None

    async def deserialize(self, data: bytes) -> Frame:
        return InputAudioRawFrame(data, wire.IN_RATE, 1)


def node(stage: str) -> NodeConfig:
    task = wire.FLOW["stages"][stage]["instructions"]
    return NodeConfig(
        name=stage,
        role_message=wire.FLOW["instructions"],
        task_messages=[{"role": "developer", "content": task}],
        functions=[*map(_tool, wire.tools(stage)), *map(_handoff, wire.routes(stage))],
        respond_immediately=stage != wire.ENTRY,
    )


def _handoff(route: dict) -> FlowsFunctionSchema:
    async def handoff(arguments: dict, manager: FlowManager) -> tuple[None, NodeConfig]:
        return None, node(route["to"])

    return FlowsFunctionSchema(f"handoff_to_{route['to']}", route["when"], {}, [], handoff)


def _tool(schema: dict) -> FlowsFunctionSchema:
    async def tool(arguments: dict, manager: FlowManager) -> tuple[dict, None]:
        return await wire.run_tool(schema["name"], arguments), None

    properties, required = schema["parameters"]["properties"], schema["parameters"]["required"]
    return FlowsFunctionSchema(schema["name"], schema["description"], properties, required, tool)


def _with_files() -> tuple[OpenAISTTService, OpenAITTSService, LLMUserAggregatorParams]:
    # The two waits add up to the closing silence. Transcription starts after the first.
    stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=wire.SILENCE_S - PAUSE_S)
    return (
        OpenAISTTService(settings=OpenAISTTService.Settings(model="whisper-1"), **SERVICE),
        OpenAITTSService(settings=OpenAITTSService.Settings(voice="alloy"), **SERVICE),
        LLMUserAggregatorParams(
            vad_analyzer=SileroVADAnalyzer(params=VADParams(stop_secs=PAUSE_S)),
            user_turn_strategies=UserTurnStrategies(stop=[stop]),
        ),
    )


def _with_streams() -> tuple[DeepgramFluxSTTService, CartesiaTTSService, LLMUserAggregatorParams]:
    threshold = wire.STREAMING["eager_eot_threshold"]
    stt = DeepgramFluxSTTService(
        api_key=wire.KEY,
        url=f"{wire.STREAM_URL}/listen",
        enable_eager_end_of_turn=True,
        settings=DeepgramFluxSTTService.Settings(eager_eot_threshold=threshold),
    )
    tts = CartesiaTTSService(
        api_key=wire.KEY,
        url=f"{wire.STREAM_URL}/tts/websocket",
        text_aggregation_mode=TextAggregationMode.TOKEN,
        settings=CartesiaTTSService.Settings(voice="alloy"),
    )
    strategies = stt.recommended_user_turn_strategies(enable_interruptions=True)
    return stt, tts, LLMUserAggregatorParams(user_turn_strategies=strategies)


async def answer(socket: WebSocket) -> None:
    transport = FastAPIWebsocketTransport(
        socket,
        FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=BarePcm()),
    )
    stt, tts, turns = _with_streams() if wire.STREAMING else _with_files()
    llm = OpenAILLMService(settings=OpenAILLMService.Settings(model="simulated"), **SERVICE)
    context = LLMContextAggregatorPair(LLMContext(), user_params=turns)
    steps = [transport.input(), stt, context.user(), llm, tts, transport.output()]
    worker = PipelineWorker(
        Pipeline([*steps, context.assistant()]),
        params=PipelineParams(
            audio_in_sample_rate=wire.IN_RATE, audio_out_sample_rate=wire.OUT_RATE
        ),
        enable_rtvi=False,
        enable_turn_tracking=False,
    )
    flow = FlowManager(worker=worker, llm=llm, context_aggregator=context, transport=transport)

    @transport.event_handler("on_client_connected")
    async def connected(*_: object) -> None:
        await flow.initialize(node(wire.ENTRY))

    @transport.event_handler("on_client_disconnected")
    async def disconnected(*_: object) -> None:
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    wire.serve(answer)
