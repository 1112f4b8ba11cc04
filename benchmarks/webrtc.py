"""The wait and the CPU of a call over WebRTC, against the WebSocket: `python -m benchmarks.webrtc`.

A real server runs on loopback, with stand-ins for the models that answer at once. Callers stream
audio all the time and say a recorded sentence, and the agent answers with recorded speech. A wait
runs from the end of the caller's sound to the first of the agent's. Over WebRTC, that is after
aiortc's jitter buffer on each side; the WebSocket's caller has no buffer. CPU is the server
process's own time, on all of its threads.
"""

import argparse
import asyncio
import base64
import json
import os
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

import numpy as np
import psutil

from segue.server.transports.webrtc.tracks import AudioTrack
from segue.settings.limits import Limits
from tests.production.rig import World, python
from tests.providers.fake_service import Answer, says
from tests.server.client import SPEECH, Server
from tests.server.webrtc.caller import Caller, Microphone

LOUD = 1000
REPLY_S, TURN_S = 3.5, 7
VOICE = SPEECH.at(24000).samples
VOICE = VOICE[np.flatnonzero(np.abs(VOICE) > 3 * LOUD)[0] :]


class TimedMicrophone(Microphone):
    """Hisses as a real one does, since digital silence costs Opus less."""

    stopped_at = 0.0
    _hiss = np.random.default_rng(1).normal(0, 30, (1, 960)).astype(np.int16)

    async def recv(self):
        speaking = len(self.unsaid)
        frame = await super().recv()
        if speaking:
            self.stopped_at = time.monotonic()
        else:
            frame.planes[0].update(self._hiss.tobytes())
        return frame


class Encoded(AudioTrack):
    """aiortc's own encoder would make the callers cost more than the server."""

    def __init__(self, microphone):
        super().__init__()
        self._microphone = microphone

    async def recv(self):
        frame = await self._microphone.recv()
        self.send(frame.to_ndarray()[0, ::2].copy(), frame.pts // 2)
        return await super().recv()


class Timed:
    def __init__(self):
        self.microphone, self.waits, self._waiting = TimedMicrophone(), [], False

    def say(self):
        self.microphone.unsaid, self._waiting = SPEECH.at(48000).samples, True

    def hear(self, samples):
        if self._waiting and not len(self.microphone.unsaid) and np.abs(samples).max() > LOUD:
            self.waits.append(1000 * (time.monotonic() - self.microphone.stopped_at))
            self._waiting = False


class Peer(Caller):
    def __init__(self, timed, video):
        super().__init__(video, microphone=Encoded(timed.microphone), look=lambda _: None)
        self._timed = timed

    def hear(self, frame):
        self._timed.hear(frame.to_ndarray())


async def over_socket(server, timed, stack):
    connection = (await server.call("voice")).connection

    async def send():
        while frame := await timed.microphone.recv():
            audio = base64.b64encode(frame.to_ndarray()[0, ::2].tobytes()).decode()
            await connection.send_raw(
                json.dumps({"type": "input_audio_buffer.append", "audio": audio})
            )

    async def receive():
        while event := json.loads(await connection.recv_bytes()):
            if event["type"] == "response.output_audio.delta":
                timed.hear(np.frombuffer(base64.b64decode(event["delta"]), np.int16))

    for work in (send(), receive()):
        stack.callback(asyncio.create_task(work).cancel)


async def measure(served, kind, calls, turns):
    """The waits in ms, the share of a core for each call, and the pictures a second of each."""
    process, callers, peers = psutil.Process(served.process.pid), [], []
    async with AsyncExitStack() as stack:
        server = Server(served, stack)
        for _ in range(calls):
            callers.append(timed := Timed())
            if kind == "socket":
                await over_socket(server, timed, stack)
            else:
                peers.append(
                    await stack.enter_async_context(aclosing(Peer(timed, kind == "video")))
                )
                await peers[-1].dial(server, f"model={kind}")

        async def talk(number, caller):
            await asyncio.sleep(number * TURN_S / calls)
            while True:
                caller.say()
                await asyncio.sleep(TURN_S)

        def counters():
            pictures = sum(len(peer.pictures) for peer in peers)
            return np.array([time.monotonic(), sum(process.cpu_times()[:2]), pictures])

        for each in enumerate(callers):
            stack.callback(asyncio.create_task(talk(*each)).cancel)
        await asyncio.sleep(TURN_S)  # By now every caller has begun.
        before = counters()
        await asyncio.sleep(turns * TURN_S)
        seconds, cpu, pictures = counters() - before
    waits = [wait for caller in callers for wait in caller.waits]
    return waits, cpu / seconds / calls, pictures / seconds / calls


async def main(calls, turns):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        world = await stack.enter_async_context(World())
        reply = Answer([np.resize(VOICE, int(24000 * REPLY_S)).tobytes()], content_type="audio/pcm")
        world.defaults |= {"chat": lambda _: says("Okay."), "speech": lambda _: reply}
        for channel in ("voice", "video"):
            (folder / f"{channel}.json").write_text(
                json.dumps({"name": channel, "channel": channel})
            )
        arguments = ("-m", "segue", "serve", "voice.json", "video.json", "--port", 0)
        served = await stack.enter_async_context(python(arguments, folder, world.variables(folder)))
        print("| Call | At once | Turns | Median wait | Share of a core each | Calls a core |")
        print("| --- | --- | --- | --- | --- | --- |")
        for name, kind, count in [
            ("WebSocket", "socket", 1),
            ("WebRTC", "voice", 1),
            ("WebRTC with video", "video", 1),
            ("WebSocket", "socket", calls),
            ("WebRTC", "voice", calls),
        ]:
            waits, share, pictures = await measure(served, kind, count, turns)
            name += f", {pictures:.0f} pictures a second" if pictures else ""
            cells = (name, count, len(waits), f"{statistics.median(waits):.0f} ms", f"{share:.1%}")
            # One call bears all of the server's fixed cost, so its share does not divide.
            fits = f"{Limits().max_load / share:.0f}" if count > 1 else ""
            print("|", *(f"{cell} |" for cell in (*cells, fits)))
    print(f"Calls a core: at {Limits().max_load:.0%} of it, by division.")
    print(f"Load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    asyncio.run(main(options.calls, options.turns))
