"""The router's accuracy and speed: `python benchmarks/router.py SET.json... [--errors]`.

A set is `{"stages": {id: {"condition", "instructions"}}, "cases": [...]}`. A case has `active`
(a stage, or `$entrypoint`), `history`, `text` and `expect` (a stage, or `stay`). Every stage has
a route to each of the others. A case's `language` is given to the agent, unless `--undeclared`
is set, and each language is scored by itself too.

A set with no `stages` is one of conditions: each case has its own `routes`, as
`{target: condition}`, and `instructions`, in place of `active`.

Turns for routes that cannot be read count as misses, and about 28% of the turns should stay. A few
phrases were added to the router after `router_conditions_unseen.json` was first scored, so it now
gives 70.7%, which is no longer an unseen figure.

The weights were fitted on CLINC150 banking, SGD trips and other samples of the `tuning_` domains.
Neither those two sets, nor xSID's, nor the set of 52 turns is in the repository. xSID's cases
are opening turns, with English conditions, and only 5% of them should stay.

Two alternatives do not pay. With plain similarity and one threshold on the seven tuning sets,
all-MiniLM-L6-v2 scores 90.6%, all-MiniLM-L12-v2 90.1%, all-mpnet-base-v2 89.8% and e5-small-v2
81.7%. And staying when the two best topics are close trades misses for fewer wrong handoffs: on
CLINC150 banking, a margin of 0.04 gives 93.3% right with 3.7% of handoffs wrong.
"""

import argparse
import asyncio
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from segue.agent.model import Agent
from segue.call.ports import Message
from segue.routing.cases import STAY, make_query, speaking
from segue.routing.router import SemanticRouter
from segue.settings import load_settings

ENTRY = "$entrypoint"


def make_agent(stages: dict[str, Any], otherwise: bool) -> Agent:
    """With `otherwise`, the only way out of a stage is one route for everything else."""

    def routes(source: str) -> list[dict[str, Any]]:
        if otherwise and source != ENTRY:
            return [{"to": ENTRY, "when": "Anything else."}]
        return [{"to": to, "when": stages[to]["condition"]} for to in stages if to != source]

    definitions = {
        name: {"instructions": stages.get(name, {}).get("instructions", ""), "routes": routes(name)}
        for name in (ENTRY, *stages)
    }
    return Agent.model_validate({"name": "benchmark", "stages": definitions})


def make_stage(case: dict[str, Any]) -> Agent:
    routes = [{"to": to, "when": when} for to, when in case["routes"].items()]
    stages = {ENTRY: {"instructions": case.get("instructions", ""), "routes": routes}}
    targets: dict[str, Any] = {to: {} for to in case["routes"]}
    return Agent.model_validate({"name": "benchmark", "stages": stages | targets})


async def measure(router: SemanticRouter, path: Path, options: argparse.Namespace) -> str:
    errors, otherwise = options.errors, options.otherwise
    data = json.loads(await asyncio.to_thread(path.read_bytes))
    shared = [make_agent(data["stages"], otherwise)] if "stages" in data else []
    agents = shared * len(data["cases"]) or [make_stage(case) for case in data["cases"]]
    tags = [case.get("language") for case in data["cases"]]
    spoken = {tag: speaking(shared[0], tag) for tag in tags if tag}
    await router.warm([*(shared or agents), *spoken.values()])
    if not options.undeclared:
        agents = [spoken.get(tag, agent) for tag, agent in zip(tags, agents, strict=True)]
    by_language: Counter[str] = Counter()
    right = handoffs = wrong = 0
    times = []
    cpu = time.process_time()
    for agent, case in zip(agents, data["cases"], strict=True):
        active = case.get("active", ENTRY)
        history = tuple(Message(turn["role"], turn["text"]) for turn in case.get("history", ()))
        query = make_query(agent, active, case["text"], history)
        started = time.perf_counter()
        got = (await router.choose(query)).route or STAY
        times.append((time.perf_counter() - started) * 1000)
        leaves = otherwise and active != ENTRY and case["expect"] != STAY
        expect = ENTRY if leaves else case["expect"]
        right += got == expect
        by_language[case.get("language")] += got == expect
        handoffs += got != STAY
        wrong += got not in (STAY, expect)
        if errors and got != expect:
            before = history[-1].text[-50:] if history else ""
            print(f"  {active} | {before} | {case['text']} | {got}, not {expect}")
    cpu = (time.process_time() - cpu) * 1000 / len(times)
    slow = sorted(times)[len(times) * 95 // 100]
    return (
        f"{path.stem}: {right}/{len(times)} right ({right / len(times):.1%}), "
        f"{wrong}/{handoffs} handoffs wrong ({wrong / max(handoffs, 1):.1%}), "
        f"{wrong / len(times):.1%} of turns sent down a wrong route, "
        f"median {statistics.median(times):.0f} ms, p95 {slow:.0f} ms, mean CPU {cpu:.0f} ms"
    ) + "".join(f", {tag} {by_language[tag]}/{tags.count(tag)}" for tag in spoken)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the cases that went wrong")
    parser.add_argument(
        "--otherwise", action="store_true", help='give each stage only an "anything else" route'
    )
    parser.add_argument("--undeclared", action="store_true", help="give the agent no language")
    options = parser.parse_args()
    router = SemanticRouter(load_settings().models_dir)
    for path in options.sets:
        print(await measure(router, path, options))


if __name__ == "__main__":
    asyncio.run(main())
