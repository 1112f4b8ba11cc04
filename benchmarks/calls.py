"""The list and the funnel over many stored calls: `python benchmarks/calls.py [--calls N]`.

It stores made-up logs, has the real summarizer read them, and times requests to a real server.
The counts that the funnel gives are checked against those that the logs were made from.

The calls are of one five-stage agent, over 90 days, with about 21 entries each. Each figure is the
median of five requests. `--database-url` runs it on PostgreSQL.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from sqlalchemy import Connection, insert

from segue.agent.model import Agent
from segue.call import log
from segue.call.log.storage import to_record
from segue.call.ports import Traits, Usage
from segue.call.runner.client import NoClient
from segue.registry.call_setup import CallSetup, PinnedAgent
from segue.server.calls.live_call import LiveCall
from segue.server.process.hosting import host
from segue.server.runtime import Runtime
from segue.settings import Settings
from segue.store import tables
from segue.store.calls import CallRow
from segue.store.columns import dumps, now

KEY = "benchmark"
RUNS = 5
DAYS = 90
WAYS = {
    "front": ("billing", "orders"),
    "billing": ("payment", "front"),
    "orders": ("payment", "front"),
    "payment": ("receipt",),
    "receipt": (),
}
AGENT = Agent.model_validate(
    {
        "name": "shop",
        "channel": "text",
        "stages": {
            stage: {"routes": [{"to": to, "when": f"It is about {to}."} for to in ways]}
            for stage, ways in WAYS.items()
        },
    }
)
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("a", "ee", "o", "ai") for c in "dlmnrt"]
SENT = log.Sent(1, log.Ask(), Traits())


def facts(rng: random.Random, origin: str, path: list[str]) -> Iterator[tuple[int, log.Fact]]:
    """One call, with a turn or two in each stage. Fills in `path`."""
    at, stage = 0, "front"
    yield at, log.CallStarted(log.Position("shop", 1, stage, origin))
    while True:
        path.append(stage)
        for _ in range(rng.randint(1, 2)):
            at += 5000
            asked, said, wait = f"u{at}", f"a{at}", rng.randint(300, 1500)
            yield at, log.TurnAdded(asked, "user", " ".join(rng.choices(WORDS, k=10)))
            if rng.random() < 0.1:
                yield at, log.ToolCalled(f"t{at}", f"c{at}", "lookup", "{}", "server", "b")
                yield at, log.ToolReturned(f"r{at}", f"c{at}", "{}", rng.choice(("ok", "error")))
            yield at, log.TurnAdded(said, "assistant", " ".join(rng.choices(WORDS, k=20)))
            done = partial(log.ResponseLogged, f"p{at}", "completed", Usage(400, 30))
            yield at + wait, done(None, wait, said, at, at, at + 200, SENT)
        at += 2000
        if not WAYS[stage] or rng.random() < 0.25:
            yield at, log.CallEnded("hung_up")
            return
        to = rng.choice(WAYS[stage])
        yield at, log.HandoffStarted(f"h{at}", to, to, "c", "model")
        yield at, log.HandoffCompleted(f"h{at}", log.Position("shop", 1, stage := to, origin))


def expected(count: int) -> tuple[Counter[str], Counter[str]]:
    """The calls that reach each stage, and those that drop there."""
    rng, reached, dropped = random.Random(1), Counter[str](), Counter[str]()
    for _ in range(count):
        path: list[str] = []
        list(facts(rng, "", path))
        reached.update(set(path))
        dropped[path[-1]] += bool(WAYS[path[-1]])
    return reached, dropped


async def fill(runtime: Runtime, count: int) -> int:
    """Gives the number of entries."""
    agent_id = await runtime.store.agents.identify("shop")
    booking = CallSetup(
        seats=(PinnedAgent(name="shop", agent_id=agent_id, version=1),)
    ).model_dump()
    rng, first = random.Random(1), now() - timedelta(days=DAYS)
    total = 0

    def add(numbers: range, db: Connection) -> int:
        calls, entries = [], []
        for number in numbers:
            id, at = f"sess_{number:032x}", first + timedelta(DAYS * number / count)
            for seq, (at_ms, fact) in enumerate(facts(rng, f"agent:{agent_id}", []), 1):
                kind, fields = to_record(fact)
                row = {"call_id": id, "seq": seq, "at_ms": at_ms}
                entries.append(row | {"kind": kind, "fields": dumps(fields)})
            times = dict.fromkeys(("started_at", "updated_at", "ended_at"), at)
            call = CallRow(id, "socket", "text", "shop", agent_id, 1, booking, "key", id)
            calls.append(vars(call) | times | {"end_reason": "hung_up"})
        db.execute(insert(tables.calls), calls)
        db.execute(insert(tables.entries), entries)
        return len(entries)

    for start in range(0, count, 500):
        numbers = range(start, min(start + 500, count))
        total += await runtime.store.database.write(partial(add, numbers))
    return total


async def timed(client: httpx2.AsyncClient, label: str, path: str) -> Any:
    seconds, cpu = [], []
    for _ in range(RUNS):
        started, used = time.perf_counter(), time.process_time()
        reply = (await client.get(f"/v1/analytics/{path}")).raise_for_status().json()
        seconds.append(time.perf_counter() - started)
        cpu.append(time.process_time() - used)
    found = reply["total"] if "total" in reply else reply["calls"]["calls"]
    figures = (statistics.median(seconds), max(seconds), statistics.median(cpu))
    print(f"{label:36}{found:>8,}" + "".join(f"{each * 1000:>10.0f}" for each in figures))
    return reply


async def ask(url: str, count: int, reached: Counter[str], dropped: Counter[str]) -> None:
    headers = {"Authorization": f"Bearer {KEY}"}
    async with httpx2.AsyncClient(
        base_url=url, headers=headers, trust_env=False, timeout=60
    ) as http:
        print(f"{'':36}{'calls':>8}{'median ms':>10}{'max ms':>10}{'CPU ms':>10}")
        funnel = await timed(http, "funnel", "funnel?agent=shop&version=1")
        assert {s["stage"]: s["reached"]["calls"] for s in funnel["stages"]} == reached
        assert Counter({s["stage"]: s["dropped"]["calls"] for s in funnel["stages"]}) == dropped
        await timed(http, "funnel, every agent", "funnel")
        week = f"{now() - timedelta(days=7):%FT%T}"
        await timed(http, "funnel, last 7 days", f"funnel?agent=shop&start={week}")
        for label, query in {
            "list": "agent=shop",
            "list, last page": f"agent=shop&offset={max(count - 50, 0)}",
            "list, two common words": f"agent=shop&q={WORDS[0]}+{WORDS[99]}",
            "list, a word that nobody said": "agent=shop&q=zebra",
            "list, reached the first stage": funnel["stages"][0]["reached"]["query"],
            "list, dropped at a stage": funnel["stages"][1]["dropped"]["query"],
            "list, an edge": funnel["edges"][0]["query"],
        }.items():
            await timed(http, label, f"calls?{query}")


def watching(runtime: Runtime, calls: int = 500) -> None:
    """What the metrics and log lines cost a live call, apart from writing the lines."""
    rng = random.Random(2)
    logs = [
        [log.Entry(n, *each) for n, each in enumerate(facts(rng, "", []), 1)] for _ in range(calls)
    ]
    logs = [[e for e in each if not isinstance(e.fact, log.ToolCalled)] for each in logs]
    row = CallRow("sess_0", "socket", "text", "shop", None, 1, {}, "key", "conv_0")
    started = time.thread_time()
    for entries in logs:
        line = LiveCall(row, NoClient(), runtime.store.log_writer)
        with runtime.telemetry.attend(line) as watcher:
            for entry in entries:
                watcher.logged(entry)
    print(f"Telemetry: {(time.thread_time() - started) / calls * 1000:.2f} ms of CPU a call")


async def main(count: int, database_url: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        given: dict[str, Any] = {"api_key": KEY, "database_url": database_url}
        settings = Settings(port=0, data_dir=Path(folder), **given)
        async with host(settings, [AGENT]) as server:
            runtime = server.runtime
            watching(runtime)
            if not await runtime.store.calls.page(1):
                print(f"Stored {count:,} calls, with {await fill(runtime, count):,} entries.")
                started = time.process_time()
                await runtime.analytics.indexer.finish()
                each_ms = (time.process_time() - started) / count * 1000
                print(f"Summarizing: {each_ms:.2f} ms of CPU a call")
            await ask(server.url, count, *await asyncio.to_thread(expected, count))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--database-url", help="An empty database, or one that it has filled.")
    options = parser.parse_args()
    asyncio.run(main(options.calls, options.database_url))
