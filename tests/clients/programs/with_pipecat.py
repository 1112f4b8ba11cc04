import asyncio

from harness import BALANCE, KEY, RATE, URL, commands, report, utterance

# isort: split
from loguru import logger
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.workers.runner import WorkerRunner


class Reporter(FrameProcessor):
    """Stands where a transport's input or output would."""

    _words = ""

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        match frame:
            case frames.TTSAudioRawFrame():
                report("audio")
            case frames.InterruptionFrame():
                report("interrupted")
            case frames.TranscriptionFrame():
                report("caller", frame.text)
            case frames.TTSTextFrame():
                self._words += frame.text
            case frames.LLMFullResponseEndFrame() if self._words:
                report("agent", self._words)
                self._words = ""
        await self.push_frame(frame, direction)


async def balance(params: FunctionCallParams):
    """What the caller owes."""
    await params.result_callback(BALANCE)


async def main():
    logger.add(lambda message: report("error", message), level="ERROR")
    address = URL.replace("http", "ws", 1) + "/v1/realtime?model=desk"
    model = OpenAIRealtimeLLMService(base_url=address, api_key=KEY)
    pair = LLMContextAggregatorPair(LLMContext(tools=[balance]))
    worker = PipelineWorker(
        Pipeline([pair.user(), Reporter(), model, Reporter(), pair.assistant()])
    )
    worker.add_event_handler("on_pipeline_error", lambda _, frame: report("error", frame.error))
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    await worker.queue_frame(frames.LLMRunFrame())
    async for command in commands():
        if command == "speak":
            await worker.queue_frames([frames.InputAudioRawFrame(p, RATE, 1) for p in utterance()])
    await worker.stop_when_done()
    await running


asyncio.run(main())
