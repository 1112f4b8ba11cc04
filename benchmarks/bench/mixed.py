"""The wait for an answer on a flow with every kind of route, and the share of hidden handoffs.

The four calls have 16 ordinary turns and 24 handoffs: 7 on a topic, 4 on a tool's result, 2 on a
yes or no, 2 on details given, 2 when the agent has finished, and 7 others. One system at a time
takes them, staggered, after one turn to warm up. Each sample has a new process, so Segue has
learnt nothing. Answers are spoken at three times a natural pace, to save time. A handoff is hidden
if the simulator was asked for its answer before it had begun to name the route. The 200 earlier
calls are typed.
"""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from bench import systems, timed_calls
from bench.caller import connect
from bench.script import FIRST_TOKEN_MS, MIXED, MIXED_CALLS, MIXED_FLOW, Line
from bench.systems import Options, System

EARLIER_CALLS = 200
EARLIER_AT_ONCE = 40
LEARNING_S = 35
"""A worker reads 100 stored calls every 10 seconds."""

HANDOFFS = {line.say for line in MIXED if line.to}
GROUPS = {
    "ordinary": {line.say for line in MIXED} - HANDOFFS,
    "handoffs": HANDOFFS,
    "no_tool": {line.say for line in MIXED if line.to and not line.tool},
}


def hidden(ledger: list[dict]) -> int:
    """The handoffs whose answer was asked for before the model had begun to name the route."""

    def last_at(say: str, kind: str) -> float | None:
        own = [entry for entry in ledger if (entry["say"], entry["kind"]) == (say, kind)]
        return max((entry["at"] for entry in own if entry["finished"]), default=None)

    times = [(last_at(say, "handoff"), last_at(say, "answer")) for say in HANDOFFS]
    return sum(
        bool(decided and answered and answered < decided + FIRST_TOKEN_MS / 1000)
        for decided, answered in times
    )


def _for_segue(url: str, streaming: bool) -> dict[str, Any]:
    """Its tools are requests, as the peers' are. With no silence set, the recogniser ends turns."""

    def request(name: str, tool: dict) -> dict:
        body = {key: f"{{{{args.{key}}}}}" for key in tool["parameters"]["properties"]}
        return {**tool, "http": {"url": f"{url}/tools/{name}", "body": body}}

    tools = {name: request(name, tool) for name, tool in MIXED_FLOW["tools"].items()}
    audio = {"input": MIXED_FLOW["audio"]["input"]} if streaming else MIXED_FLOW["audio"]
    return {**MIXED_FLOW, "tools": tools, "audio": audio}


async def _typed_call(system: System, lines: list[Line], turns: asyncio.Semaphore) -> None:
    async with turns, connect(system, system.agent) as socket:
        text_only = {"type": "realtime", "output_modalities": ["text"]}
        await socket.send_json({"type": "session.update", "session": text_only})
        for line in lines:
            content = [{"type": "input_text", "text": line.say}]
            item = {"type": "message", "role": "user", "content": content}
            await socket.send_json({"type": "conversation.item.create", "item": item})
            await socket.send_json({"type": "response.create"})
            while (await socket.receive_json(timeout=30)).get("text") != line.answer:
                pass


@asynccontextmanager
async def _after_earlier_calls(start: timed_calls.Start, name: str) -> AsyncIterator[System]:
    chance, turns = random.Random(0), asyncio.Semaphore(EARLIER_AT_ONCE)
    scripts = chance.choices(list(MIXED_CALLS.values()), k=EARLIER_CALLS)
    calls = [[chance.choice(line.reworded()) for line in lines] for lines in scripts]
    async with start(name) as system:
        await asyncio.gather(*(_typed_call(system, lines, turns) for lines in calls))
        await asyncio.sleep(LEARNING_S)
        yield system


async def measure(options: Options, streaming: bool = False) -> dict:
    async with systems.simulator() as providers:

        def segue(name: str):
            flow = _for_segue(f"{providers.url}/{name}/v1", streaming)
            return systems.segue(name, providers, [flow], streaming=streaming)

        peer = partial(
            systems.peer, providers=providers, options=options, flow=MIXED_FLOW, streaming=streaming
        )
        starts = {"segue": segue, "livekit": peer, "pipecat": peer}
        if not streaming:
            starts |= {"openai": peer, "segue-learnt": partial(_after_earlier_calls, segue)}
        result, calls = {"systems": {}, "errors": {}}, list(MIXED_CALLS.values())
        for name in filter(options.wants, starts):
            start = starts[name]
            ledgers = await timed_calls.add(result, name, start, providers, calls, GROUPS, options)
            if ledgers:
                share = sum(map(hidden, ledgers)) / len(HANDOFFS) / len(ledgers)
                result["systems"][name]["hidden"] = share
                print(f"  {name} hid {share:.0%} of the handoffs")
    return result
