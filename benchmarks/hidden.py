"""How many handoffs have a draft in time: `python benchmarks/hidden.py SET.json...`.

A set is one of conditions, as for router.py. The model is taken to decide as each case expects.
A handoff is hidden if its target is among those drafted while the model is still deciding.
Nothing has been learnt from earlier calls.
"""

import argparse
import asyncio
import json
from dataclasses import replace
from pathlib import Path

from router import ENTRY, make_stage

from segue.call.ports import Message
from segue.call.services import MAX_DRAFTS
from segue.routing.cases import STAY, make_query
from segue.routing.router import SemanticRouter
from segue.settings import load_settings


async def measure(router: SemanticRouter, cases: list[dict], max_drafts: int) -> str:
    handoffs = hidden = drafts = 0
    for case in cases:
        history = tuple(Message(turn["role"], turn["text"]) for turn in case.get("history", ()))
        query = make_query(make_stage(case), ENTRY, case["text"], history)
        routes = tuple(route.model_copy(update={"decide": "model"}) for route in query.routes)
        choice = await router.choose(replace(query, routes=routes, predicting=True))
        likely = [choice.route] if choice.likely is None else choice.likely
        drafted = [route for route in likely if route][:max_drafts]
        drafts += len(drafted)
        handoffs += case["expect"] != STAY
        hidden += case["expect"] in drafted
    return f"{hidden} of {handoffs} handoffs hidden, with {drafts / len(cases):.2f} drafts a turn"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--max-drafts", type=int, default=MAX_DRAFTS)
    given = parser.parse_args()
    shared = SemanticRouter(load_settings().models_dir)
    for path in given.sets:
        listed = json.loads(path.read_bytes())["cases"]
        print(f"{path.stem}: {asyncio.run(measure(shared, listed, given.max_drafts))}")
