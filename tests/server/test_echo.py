"""A line that returns the agent's voice 160 ms later and 30 dB down, in real time."""

import asyncio
import base64
import itertools
import time

import numpy as np
import pytest

from segue.audio import codec
from tests.providers.fake_service import Answer
from tests.server.client import SPEECH

pytestmark = pytest.mark.services  # It needs the machine to itself, to keep time.

PACKET = 160
VOICE = SPEECH.at(8000).samples


async def echo(call, caller):
    """`caller` is a list of samples, which are spoken as they are added."""
    line, taken, began = np.zeros(160 * 8), 0, time.monotonic()
    for packet in itertools.count(1):
        deltas = call.of("response.output_audio.delta")
        for event in deltas[taken:]:
            line = np.append(line, codec.decode(base64.b64decode(event["delta"]), "pcmu") / 31.6)
        taken, line = len(deltas), np.pad(line, (0, max(0, 160 * 8 + PACKET - len(line))))
        said, caller[:] = caller[:PACKET], caller[PACKET:]
        mixed, line = line[:PACKET] + np.pad(said, (0, PACKET - len(said))), line[PACKET:]
        audio = base64.b64encode(codec.encode(mixed.astype(np.int16), "pcmu")).decode()
        await call.connection.input_audio_buffer.append(audio=audio)
        await asyncio.sleep(began + packet * 0.02 - time.monotonic())


async def test_the_agent_does_not_answer_itself_and_a_caller_can_barge_in(serve, fake):
    voice = np.tile(SPEECH.at(24000).samples, 2).astype("<i2").tobytes()
    fake.defaults["speech"] = lambda _: Answer([voice], content_type="audio/pcm")
    server = await serve({"audio": {"input": "pcmu", "output": "pcmu"}})
    call, caller = await server.call(), []
    async with asyncio.TaskGroup() as group:
        line = group.create_task(echo(call, caller))
        await call.write("Tell me.")
        assert (await call.response())["status"] == "completed"
        await asyncio.sleep(1)
        await call.write("Again.")
        await call.until("response.output_audio.delta")
        assert not call.of("input_audio_buffer.speech_started")
        assert not [request for request in fake.requests if "transcriptions" in request.path]
        caller += list(VOICE / 4)
        assert (await call.response())["status"] == "cancelled"
        line.cancel()
