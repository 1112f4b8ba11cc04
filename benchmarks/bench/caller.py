"""A caller who speaks in real time, and times the answers. The same one calls every system.

It speaks with a Piper voice, at 16 kHz in 20 ms frames, with faint hiss between lines. The clock
starts when the last frame above -40 dBFS is sent, and stops when the first sample of the right
answer would play. The simulator gives each answer's audio a value of its own, so an announcement,
a filler or another stage's answer does not stop the clock. A turn with no answer counts as failed.
"""

import asyncio
import base64
import json
import random
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from itertools import cycle

import aiohttp
import numpy as np

from bench.recordings import FRAME, recording
from bench.script import SPEECH_RATE, Line, level_of
from bench.systems import KEY, System

FRAME_S = 0.02
PAUSE_S = 0.4
"""From the end of an answer to the caller's next words."""

# A line is never digitally silent: this is hiss at about -65 dBFS.
_HISS = np.random.default_rng(0).normal(0, 18, 50 * FRAME).astype(np.int16)


@dataclass
class Turn:
    say: str
    spoken_at: float | None = None
    ms: float | None = None
    """From the end of speech to the first audio of the answer. None if that never came."""
    gap_ms: float = 0.0
    """How long the caller's speaker ran dry once the answer had begun."""
    handed_off: bool = False
    """Only Segue tells its client."""


@cache
def _frames(text: str | None, realtime: bool) -> list[bytes]:
    rows = [row.tobytes() for row in (recording(text) if text else _HISS).reshape(-1, FRAME)]
    if not realtime:
        return rows
    append = '{"type":"input_audio_buffer.append","audio":"%s"}'
    return [(append % base64.b64encode(row).decode()).encode() for row in rows]


async def _admitted(http: aiohttp.ClientSession, system: System, agent: str):
    url, timeout = f"{system.url}/v1/realtime?model={agent}", aiohttp.ClientWSTimeout(ws_close=1)
    while True:
        began = time.monotonic()
        try:
            return await http.ws_connect(url, timeout=timeout)
        except aiohttp.WSServerHandshakeError as refusal:
            if refusal.status != HTTPStatus.SERVICE_UNAVAILABLE:
                raise
            system.refusals_ms.append((time.monotonic() - began) * 1000)
            await asyncio.sleep(float(refusal.headers["Retry-After"]))


@asynccontextmanager
async def connect(system: System, agent: str) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
    """It tries again for as long as the system is too busy."""
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {KEY}"}) as http,
        await _admitted(http, system, agent) as socket,
    ):
        yield socket


class Caller:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, realtime: bool) -> None:
        self.late_ms: deque[float] = deque(maxlen=500)
        """How late its own frames left, which shows when the callers are the bottleneck."""
        self._socket, self._realtime = socket, realtime
        self._unsaid: deque[bytes] = deque()
        self._turn, self._level = Turn(""), None
        self._answered = asyncio.Event()
        self._responding = False
        self._plays_until = 0.0

    async def ask(
        self, line: Line, patience_s: float = 12, began: Callable[[Turn], None] | None = None
    ) -> Turn:
        """Say a line, and hear its answer out. A line with no scripted answer accepts any."""
        self._turn, self._level = Turn(line.say), level_of(line) if line.answer else None
        if began:
            began(self._turn)
        self._answered.clear()
        self._unsaid.extend(_frames(line.say, self._realtime))
        try:
            await asyncio.wait_for(self._answered.wait(), patience_s)
        except TimeoutError:
            return self._turn
        async with asyncio.timeout(3 * patience_s):
            # The random part keeps calls out of step with each other and with the VAD's frames.
            pause = PAUSE_S + random.random() * 0.15
            while True:
                left = self._plays_until + pause - time.monotonic()
                if left <= 0 and not self._responding:
                    return self._turn
                await asyncio.sleep(max(left, 0.05))

    async def send(self) -> None:
        kind = aiohttp.WSMsgType.TEXT if self._realtime else aiohttp.WSMsgType.BINARY
        due = time.monotonic()
        for hiss in cycle(_frames(None, self._realtime)):
            now = time.monotonic()
            self.late_ms.append((now - due) * 1000)
            # A frame leaves once its 20 ms have passed, so this is when the speech ends.
            if len(self._unsaid) == 1:
                self._turn.spoken_at = now
            await self._socket.send_frame(self._unsaid.popleft() if self._unsaid else hiss, kind)
            due += FRAME_S
            await asyncio.sleep(due - time.monotonic())

    async def receive(self) -> None:
        async for message in self._socket:
            if not self._realtime:
                self._hear(message.data)
                continue
            event = json.loads(message.data)
            match event["type"]:
                case "response.output_audio.delta":
                    self._hear(base64.b64decode(event["delta"]))
                case "response.created" | "response.done":
                    self._responding = event["type"] == "response.created"
                case "session.handoff.completed":
                    self._turn.handed_off = True
        raise ConnectionError("The system hung up.")

    def _hear(self, audio: bytes) -> None:
        now, turn, samples = time.monotonic(), self._turn, np.frombuffer(audio, "<i2")
        starts = max(now, self._plays_until)
        if turn.ms is not None:
            turn.gap_ms += (starts - self._plays_until) * 1000
        elif turn.spoken_at:
            found = np.flatnonzero(samples == self._level) if self._level else [0]
            if len(found):
                turn.ms = (starts + found[0] / SPEECH_RATE - turn.spoken_at) * 1000
                self._answered.set()
        self._plays_until = starts + len(samples) / SPEECH_RATE


@asynccontextmanager
async def dial(system: System, agent: str | None = None) -> AsyncIterator[Caller]:
    async with connect(system, agent or system.agent) as socket, asyncio.TaskGroup() as group:
        caller = Caller(socket, system.realtime)
        tasks = [group.create_task(caller.send()), group.create_task(caller.receive())]
        await asyncio.sleep(PAUSE_S)
        yield caller
        for task in tasks:
            task.cancel()


async def converse(system: System, lines: list[Line], delay_s: float = 0) -> list[Turn]:
    """One call. It stops at a turn that fails, since the rest of the script depends on it."""
    turns: list[Turn] = []
    try:
        async with dial(system) as caller:
            await asyncio.sleep(delay_s)
            for line in lines:
                turns.append(await caller.ask(line))
                if turns[-1].ms is None:
                    break
    except* (OSError, aiohttp.ClientError):
        turns += [Turn(line.say) for line in lines[len(turns) :][:1]]
    return turns


def summary(turns: list[Turn]) -> dict[str, float | None]:
    times = [turn.ms for turn in turns if turn.ms is not None]
    p50, p95 = np.percentile(times, [50, 95]).tolist() if times else (None, None)
    gap = float(np.percentile([turn.gap_ms for turn in turns], 95)) if turns else None
    counts = {"n": len(times), "failed": len(turns) - len(times)}
    mean = float(np.mean(times)) if times else None
    return counts | {"mean": mean, "p50": p50, "p95": p95, "gap": gap}
