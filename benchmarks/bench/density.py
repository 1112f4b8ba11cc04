"""How many live calls one core carries, and the CPU and memory that each takes.

The system is pinned to one core, and the callers and the simulator to the rest. Callers take
ordinary turns without a break, and answers have a natural pace. Calls are added in steps, each
measured for 15 s with Segue's shedding off, so the true limit lies between two steps. Memory is
the growth in resident size for each call beyond the first. Last, a new Segue with its defaults is
offered twice the calls that it held, over 36 s, and is measured for 45 s. Callers that it refuses
try again as `Retry-After` says.

At 12 calls, about half of Segue's CPU time is in Python, spread over the socket, the engine and
the HTTP client, and 22% is in ONNX Runtime. Scoring audio in larger pieces, or without a thread,
changes nothing there.
"""

import asyncio
import os
import time
from contextlib import AsyncExitStack
from itertools import cycle

import aiohttp
import numpy as np

from bench import systems
from bench.caller import Caller, Turn, converse, dial, summary
from bench.script import SCRIPTS
from bench.systems import Options, System

PEER_STEPS = (3, 6, 12, 18, 24)
STEPS = {"segue": (12, 30, 40, 50, 60, 70, 80, 100), "livekit": PEER_STEPS, "pipecat": PEER_STEPS}
NO_SHEDDING = {"SEGUE_LIMITS_MAX_LOAD": "0"}
OVERLOAD_S = 45
SLACK_MS = 50
MS_PER_CHARACTER = 60
"""A natural pace, at which the agent speaks for about half of the call."""
TURN_S = 7.5


class Crowd:
    """Callers who go on talking to one system. It only grows."""

    def __init__(self, system: System) -> None:
        self.turns: list[Turn] = []
        self.callers: list[Caller] = []
        self.dropped = 0
        self._system = system
        self._tasks: list[asyncio.Task[None]] = []

    async def grow(self, size: int) -> None:
        """New calls arrive evenly over one turn's length, and so take their turns out of step."""
        more = size - len(self._tasks)
        for _ in range(more):
            self._tasks.append(asyncio.create_task(self._talk()))
            await asyncio.sleep(TURN_S / more)
        await asyncio.sleep(1.5)

    async def _talk(self) -> None:
        try:
            async with dial(self._system) as caller:
                self.callers.append(caller)
                for line in cycle(SCRIPTS["density"]):
                    await caller.ask(line, began=self.turns.append)
        except* (OSError, aiohttp.ClientError):
            self.dropped += 1

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def _step(system: System, crowd: Crowd, calls: int, seconds: float, alone: dict) -> dict:
    await crowd.grow(calls)
    first, began, cpu_s = len(crowd.turns), time.monotonic(), system.cpu_s()
    await asyncio.sleep(seconds)
    core = (system.cpu_s() - cpu_s) / (time.monotonic() - began)
    turns = crowd.turns[first:]
    for _ in range(50):  # The last of them are still being spoken, or waiting for their answers.
        if all(turn.ms is not None for turn in turns):
            break
        await asyncio.sleep(0.1)
    row = summary(turns)
    late = [ms for caller in crowd.callers for ms in caller.late_ms]
    whole = row["n"] > 0 and not row["failed"] and not crowd.dropped
    return row | {
        "calls": calls,
        "dropped": crowd.dropped,
        "held": whole and row["p95"] <= alone["p95"] + SLACK_MS,
        "cpu_percent": 100 * core / calls,
        "memory_mb": (system.memory_mb() - alone["memory_mb"]) / max(calls - 1, 1),
        "caller_late_ms": float(np.percentile(late, 95)) if late else None,
    }


async def _alone(system: System, delay_s: float, samples: int) -> dict:
    lines = SCRIPTS["density"] * 3 * samples
    turns = await converse(system, [lines[1], *lines], delay_s)
    return summary(turns[1:]) | {"memory_mb": system.memory_mb()}


async def _climb(system: System, alone: dict, options: Options) -> list[dict]:
    crowd, steps = Crowd(system), []
    try:
        for calls in sorted(set(options.calls or STEPS[system.name])):
            steps.append(await _step(system, crowd, calls, TURN_S * options.samples, alone))
            print(f"  {system.name}:", {k: v and round(v, 2) for k, v in steps[-1].items()})
            # A p95 of few turns is noisy, so a near miss does not end the climb.
            if not steps[-1]["n"] or steps[-1]["p95"] > alone["p95"] + 3 * SLACK_MS:
                break
    finally:
        await crowd.aclose()
    return steps


async def _overload(system: System, climbed: dict) -> dict:
    """Twice the calls that it held, with its default settings. Those refused keep trying."""
    held = max((step["calls"] for step in climbed["steps"] if step["held"]), default=1)
    await converse(system, SCRIPTS["density"][:1])
    crowd = Crowd(system)
    try:
        for quarter in (1, 2, 3):
            await crowd.grow(2 * held * quarter // 4)
        row = await _step(system, crowd, 2 * held, OVERLOAD_S, climbed["alone"])
    finally:
        await crowd.aclose()
    refused_ms = float(np.percentile(system.refusals_ms, 95)) if system.refusals_ms else None
    row |= {"admitted": len(crowd.callers), "refused_ms": refused_ms}
    print("  overload:", {k: v and round(v, 2) for k, v in row.items()})
    return row


async def measure(options: Options) -> dict:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise RuntimeError("Density needs two cores: one for the system, and one for its callers.")
    results, errors = {}, {}
    async with AsyncExitStack() as stack:
        providers = await stack.enter_async_context(systems.simulator(cores[0]))
        stack.callback(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, cores[:-1])

        async def start(name: str) -> System | None:
            try:
                return await stack.enter_async_context(
                    systems.peer(name, providers, options, cores[-1])
                    if name in systems.PEERS
                    else systems.segue(name, providers, env=NO_SHEDDING, core=cores[-1])
                )
            except (RuntimeError, OSError) as error:
                errors[name] = str(error)
                return None

        started = [s for s in await asyncio.gather(*map(start, filter(options.wants, STEPS))) if s]
        singles = (_alone(system, 1.5 * n, options.samples) for n, system in enumerate(started))
        for system, alone in zip(started, await asyncio.gather(*singles), strict=True):
            print(f"  {system.name}, process {system.process.pid}, one call:", alone)
            if not alone["n"]:
                errors[system.name] = "a single call got no answer"
                continue
            await systems.settle(providers, system.name, pace=MS_PER_CHARACTER)
            results[system.name] = {"alone": alone, "steps": await _climb(system, alone, options)}
            system.process.kill()  # An overloaded one would go on using the core.
        if own := results.get("segue"):
            async with systems.segue("segue", providers, core=cores[-1]) as system:
                own["overload"] = await _overload(system, own)
    return {"systems": results, "errors": errors}
