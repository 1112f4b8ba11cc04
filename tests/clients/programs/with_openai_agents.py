import asyncio
from collections import defaultdict

from harness import BALANCE, KEY, URL, commands, report, utterance

# isort: split
from agents import function_tool
from agents.realtime import RealtimeAgent, RealtimeRunner


@function_tool
def balance() -> str:
    """What the caller owes."""
    return BALANCE


async def follow(session):
    words = defaultdict(str)
    async for event in session:
        if event.type == "error":
            report("error", event.error)
        elif event.type == "audio":
            report("audio")
        elif event.type == "audio_interrupted":
            report("interrupted")
        elif event.type == "raw_model_event":
            data = event.data
            if data.type == "transcript_delta":
                words[data.response_id] += data.delta
            elif data.type == "turn_ended" and data.response_id in words:
                report("agent", words.pop(data.response_id))
            elif data.type == "input_audio_transcription_completed":
                report("caller", data.transcript)


async def main():
    runner = RealtimeRunner(RealtimeAgent(name="Desk", tools=[balance]))
    address = URL.replace("http", "ws", 1) + "/v1/realtime?model=desk"
    async with await runner.run(model_config={"url": address, "api_key": KEY}) as session:
        following = asyncio.create_task(follow(session))
        async for command in commands():
            if command == "speak":
                for piece in utterance():
                    await session.send_audio(piece)
    await following


asyncio.run(main())
