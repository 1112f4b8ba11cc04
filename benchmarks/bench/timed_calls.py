"""Times scripted calls on one system, and counts the model calls that they cost."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import asdict

from bench import systems
from bench.caller import Turn, converse, summary
from bench.script import SCRIPTS, Line
from bench.systems import Options, System

SETUP_S = 2.5
"""All calls are up before any speaks, since setting one up can stall a peer's other calls."""
SPREAD_S = 4.5
"""About one turn, so that the calls' busy moments do not coincide."""

Start = Callable[[str], AbstractAsyncContextManager[System]]


def _row(turns: list[Turn], ledger: list[dict]) -> dict:
    return summary(turns) | {
        "calls": len(ledger) / len(turns),
        "input": sum(entry["input"] for entry in ledger) / len(turns),
        "output": sum(entry["output"] for entry in ledger) / len(turns),
    }


async def _round(system: System, providers: System, calls: list[list[Line]]) -> tuple[list, list]:
    warming = SCRIPTS["density"][0]  # For lazy imports and first connections.
    await converse(system, [Line(warming.say)], SETUP_S)
    await systems.settle(providers, system.name)
    spoken = await asyncio.gather(
        *(
            converse(system, lines, SETUP_S + SPREAD_S * n / len(calls))
            for n, lines in enumerate(calls)
        )
    )
    return [turn for call in spoken for turn in call], await systems.settle(providers, system.name)


async def add(
    result: dict,
    name: str,
    start: Start,
    providers: System,
    calls: list[list[Line]],
    groups: dict[str, set[str]],
    options: Options,
) -> list[list[dict]]:
    """Add a row for each group of lines to the `result`, and return each round's ledger."""
    turns, ledgers = [], []
    try:
        for _ in range(options.samples):
            # A new process each time, or Segue would have learnt from these very words.
            async with start(name) as system:
                own, ledger = await _round(system, providers, calls)
            turns += own
            ledgers.append(ledger)
    except (RuntimeError, OSError) as error:
        result["errors"][name] = str(error)
        return []
    entries = [entry for ledger in ledgers for entry in ledger]
    rows = {"all": _row(turns, entries)}
    for group, says in groups.items():
        if own := [turn for turn in turns if turn.say in says]:
            rows[group] = _row(own, [entry for entry in entries if entry["say"] in says])
    for group, row in rows.items():
        print(f"  {name} {group}:", {key: value and round(value, 1) for key, value in row.items()})
    result["systems"][name] = {"kinds": rows, "turns": [asdict(turn) for turn in turns]}
    return ledgers
