"""Billed input of one call through five stages, against the same rules in one prompt.

The call is typed, and uses seven tools. The single prompt also runs on Segue. To reach each size,
all instructions grow by one factor, by repeating their own words. A prompt's start is cached if an
earlier request began the same way, by the rule of OpenAI before GPT-5.6 (from 1,024 tokens, in
steps of 128, with free writes) or of vLLM (blocks of 16). A cold caller meets an empty cache. A
warm one finds the rules cached but none of its own history, and the targets use that call. Where
no condition is a topic, every decision drafts three targets, and nothing has been learnt. The
break-even size is interpolated between seven sizes.
"""

import asyncio
import json
from collections import Counter
from collections.abc import Sequence

from bench import rules, systems
from bench.caller import connect
from bench.model import ONE_PROMPT
from bench.script import SCRIPTS, Line
from bench.systems import Options, System
from segue.formats.translation import read_native
from segue.review import break_even
from segue.settings import Settings

SIZES = (2000, 2500, 3000, 4000, 6000, 10_000, 30_000)
PRICES = (0.1, 0.25)
"""Of cached input, as a share of the price of other input."""
CACHE_RULES = {"openai": (1024, 128), "blocks": (16, 16)}
"""The shortest prefix that is cached, and the step in which it grows."""
AGENTS = {"segue-off": dict, "segue": dict, "unread": rules.unread, ONE_PROMPT: rules.one_prompt}
CALLS = {"cold": SCRIPTS["earlier"] + SCRIPTS["tokens"][1:], "warm": SCRIPTS["tokens"]}
SIZES_AT_ONCE = 4
MOST_RUNS = 8
STAGGER_S = 0.7
"""Between the sizes, so that their calls do not all open at once."""

Ledgers = dict[tuple[str, int], dict[str, list[dict]]]
"""The model calls of each agent, size and call."""


async def _chat(system: System, agent: str, lines: list[Line]) -> None:
    async with connect(system, agent) as socket:

        async def submit(**item: object) -> None:
            await socket.send_json({"type": "conversation.item.create", "item": item})
            await socket.send_json({"type": "response.create"})

        for line in lines:
            content = [{"type": "input_text", "text": line.say}]
            await submit(type="message", role="user", content=content)
            said = ""
            while said != line.answer:
                event = await socket.receive_json(timeout=60)
                if event["type"] == "error":
                    raise RuntimeError(f"{agent}: {event['error']}")
                for item in event["response"]["output"] if event["type"] == "response.done" else ():
                    if item["type"] == "function_call":
                        output = json.dumps(line.tool[2])
                        await submit(
                            type="function_call_output", call_id=item["call_id"], output=output
                        )
                    else:
                        said = item["content"][0]["text"]


def totals(ledger: list[dict]) -> dict:
    cached = {
        name: sum(entry["known"] // step * step for entry in ledger if entry["known"] >= least)
        for name, (least, step) in CACHE_RULES.items()
    }
    return {"calls": len(ledger), "input": sum(e["input"] for e in ledger), "cached": cached}


def guessed_throughout(ledger: list[dict], lines: list[Line], drafts: int) -> bool:
    """Whether each of the model's decisions had its drafts beside it."""
    made = Counter(entry["say"] for entry in ledger)
    return all(made[line.say] >= (1 + drafts) * (2 if line.tool else 1) for line in lines)


async def _calls(system: System, providers: System, account: str) -> dict[str, list[dict]]:
    ledgers = {}
    for call, lines in CALLS.items():
        await _chat(system, f"{account}-{call}", lines)
        ledgers[call] = await systems.settle(providers, account)
    return ledgers


async def _run(names: Sequence[str], sizes: Sequence[int], env: dict[str, str]) -> Ledgers:
    """One server runs these agents at once, each on an account and so with a cache of its own."""
    accounts = {(name, size): f"{name}-{size}" for name in names for size in sizes}
    agents = [
        # Under one name, the second call's guesses would learn from the first call's lines.
        AGENTS[name](rules.grown(size))
        | {"name": f"{account}-{call}", "channel": "text", "model": f"{account}/{name}"}
        for (name, size), account in accounts.items()
        for call in CALLS
    ]
    async with systems.simulator() as providers:
        services = {
            account: {"url": f"{providers.url}/{account}/v1", "strict_roles": False}
            for account in accounts.values()
        }
        env = {**env, "SEGUE_PROVIDERS": json.dumps(services)}
        async with (
            systems.segue(f"tokens-{names[0]}", providers, agents, env) as system,
            asyncio.TaskGroup() as group,
        ):
            tasks = {}
            for size in sizes:
                await asyncio.sleep(STAGGER_S)
                for key in ((name, size) for name in names):
                    tasks[key] = group.create_task(_calls(system, providers, accounts[key]))
    return {key: task.result() for key, task in tasks.items()}


async def _guessing(drafts: int) -> Ledgers:
    """Segue stops guessing when its event loop lags, which would lower the bill.

    The agent whose drafts are foreseeable shows when that happened, and that size runs again.
    """
    found: Ledgers = {}
    left = list(SIZES)
    for _ in range(MOST_RUNS):
        sizes, left = left[:SIZES_AT_ONCE], left[SIZES_AT_ONCE:]
        found |= await _run(("segue", "unread"), sizes, {})
        for size in sizes:
            calls = found["unread", size]
            if not all(guessed_throughout(calls[call], CALLS[call], drafts) for call in CALLS):
                print(f"  guessing stopped at {size} tokens, which will run again")
                left.append(size)
        if not left:
            return found
    raise RuntimeError("The machine is too busy for Segue to guess.")


def _estimates(name: str, drafts: int) -> dict:
    """What `segue check` says of the same agents."""
    found = {}
    for size in SIZES:
        sizes = break_even.rules_of(read_native(AGENTS[name](rules.grown(size)))[0])
        found[str(size)] = {
            "whole": sizes.whole,
            "ratio": {str(p): break_even.ratio(sizes, drafts, p) for p in PRICES},
            "break_even": {str(p): break_even.break_even(sizes, drafts, p) for p in PRICES},
        }
    return found


async def measure(options: Options) -> dict:
    drafts = Settings.model_fields["max_drafts"].default
    found = await _guessing(drafts)
    found |= await _run(("segue-off", ONE_PROMPT), SIZES, systems.SEGUE_OFF)
    return {
        "systems": {
            name: {
                str(size): {call: totals(ledger) for call, ledger in found[name, size].items()}
                for size in SIZES
            }
            for name in AGENTS
        },
        "estimates": {
            name: _estimates(name, most) for name, most in (("segue-off", 0), ("unread", drafts))
        },
        "sizes": SIZES,
        "prices": PRICES,
        "turns": len(SCRIPTS["tokens"]),
    }
