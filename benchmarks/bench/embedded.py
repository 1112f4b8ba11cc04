"""Segue on its embedded models. Nothing here is simulated but the caller.

Two calls each have five ordinary turns and then a handoff, which the router decides. Answers are
capped at 32 tokens and heard to their end.
"""

import asyncio
import json
import statistics
import sys
from contextlib import suppress
from dataclasses import asdict

from bench import systems
from bench.caller import Turn, dial, summary
from bench.recordings import recording
from bench.script import Line, read
from bench.systems import RESULTS, ROOT, Options

PATIENCE_S = 60


async def _segue(flows: dict) -> dict[str, list[Turn]]:
    """Each sample gets a new server, or its cache would already hold much of the call."""
    calls = {}
    async with systems.segue("embedded", None, [flow["agent"] for flow in flows.values()]) as segue:
        for name, flow in flows.items():
            async with dial(segue, flow["agent"]["name"]) as caller:
                calls[name] = [await caller.ask(Line(say), PATIENCE_S) for say in flow["lines"]]
            print(
                f"  {name}:",
                [(turn.ms and round(turn.ms), turn.handed_off) for turn in calls[name]],
            )
    return calls


async def _plain() -> list[dict]:
    path = RESULTS / "plain.turns"
    with (RESULTS / "plain.log").open("w") as log:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bench.plain", path, cwd=ROOT, stdout=log, stderr=log
        )
        try:
            if await process.wait():
                raise RuntimeError("The plain pipeline failed: see results/plain.log")
        finally:
            with suppress(ProcessLookupError):
                process.kill()
    return json.loads(path.read_bytes())


async def measure(options: Options) -> dict:
    flows = read("embedded.yaml")
    for flow in flows.values():
        for say in flow["lines"]:
            recording(say)
    turns: dict[str, list[Turn]] = {"ordinary": [], **{name: [] for name in flows}}
    plain, errors = [], {}
    for _ in range(options.samples):
        for name, (*before, last) in (await _segue(flows)).items():
            turns["ordinary"] += [turn for turn in before if not turn.handed_off]
            if last.handed_off and not any(turn.handed_off for turn in before):
                turns[name].append(last)
            else:
                errors[name] = "a call did not hand off at its sixth turn, and is left out"
        plain += await _plain()
    rows = {name: summary(own) for name, own in turns.items()}
    rows["plain"] = summary([Turn(each["say"], ms=each["ms"]) for each in plain]) | {
        step: statistics.median(each[step] for each in plain) for step in ("stt", "llm", "tts")
    }
    print(" ", rows)
    raw = {name: [asdict(turn) for turn in own] for name, own in turns.items()}
    return {"rows": rows, "errors": errors, "turns": {**raw, "plain": plain}}
