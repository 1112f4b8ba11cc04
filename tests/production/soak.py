"""Short calls that hang up abruptly. Run as a module, it is their server, and weighs itself."""

import asyncio
import gc
import json
import random
import sys
from pathlib import Path

import psutil

from segue.call.runner.runner import Runner
from segue.formats import check_file
from segue.server.process.hosting import host
from segue.settings import load_settings
from segue.testing.connection import dial
from tests.production.caller import PHONE
from tests.production.rig import STAGES, python, until
from tests.server.client import KEY, SPEECH

MOMENTS = {
    "chat": ("session.created", "response.created", "response.output_audio.delta", "response.done"),
    "pay": ("session.tool.started", "session.tool.completed"),
    "go": ("session.handoff.started", "session.handoff.completed"),
    "speak": ("input_audio_buffer.speech_started",),
}
WORDS = SPEECH.at(PHONE.rate).samples[: PHONE.rate]


def weighed_server(world, folder, **variables):
    return python(("-m", __name__), folder, world.variables(folder) | variables)


async def weigh(server):
    """Once no call is left."""
    seen = server.output.count("Weight")
    server.process.stdin.write(b"\n")
    await until(lambda: server.output.count("Weight") > seen)
    return json.loads(server.output.rpartition("Weight")[2].partition("\n")[0])


async def short_calls(url, numbers, at_once):
    waiting = iter(numbers)

    async def one_after_another():
        for number in waiting:
            await _short_call(url, number)

    await asyncio.gather(*(one_after_another() for _ in range(at_once)))


async def _short_call(url, number):
    chance = random.Random(number)
    verb = chance.choice(list(MOMENTS))
    moment = chance.choice(MOMENTS[verb])
    async with dial(url, KEY, "desk") as call:
        await call.use_format(PHONE)
        if verb == "speak":
            await call.append(WORDS, PHONE)
        else:
            await call.write(f"{verb} r{number} {STAGES[1]}")
        while json.loads(await call.socket.recv())["type"] != moment:
            pass
        call.socket.transport.abort()


async def _serve():
    async with host(load_settings(port=0), [check_file(Path("desk.json"))]) as server:
        await server.runtime.warm()
        print(f"Listening on {server.url}; Ready.")
        while await asyncio.to_thread(sys.stdin.readline):
            await until(lambda: not server.runtime.calls.admission.taken)
            await asyncio.sleep(1)
            gc.collect()
            me = psutil.Process()
            weight = {
                "megabytes": round(me.memory_info().rss / 2**20, 1),
                "objects": len(gc.get_objects()),
                "calls": sum(type(each) is Runner for each in gc.get_objects()),
                "tasks": len(asyncio.all_tasks()),
                "descriptors": me.num_fds(),
            }
            print("Weight", json.dumps(weight))


if __name__ == "__main__":
    asyncio.run(_serve())
