"""The wait for an answer on a flow of topics, by whether the route was predicted.

There are four calls of 14 turns. A handoff is predicted if Segue's router favours the route that
the scripted model takes, and otherwise its target is not drafted. The peers are timed on the same
lines. The script sets the mix of kinds, so it is no measure of how often predictions are right.
With `decide: router`, a call ends before the first line on which the router and the script
disagree.
"""

from functools import partial

from bench import systems, timed_calls
from bench.script import FLOOR_MS, FLOW, HANDOFF_FLOOR_MS, SCRIPTS, Line
from bench.systems import Options
from segue.agent.model import Agent
from segue.call.ports import Message
from segue.routing.cases import make_query
from segue.routing.router import SemanticRouter
from segue.settings import load_settings

CALLS = 4
"""More would keep a peer's process busy enough to slow its turns."""
ROUTED = {**FLOW, "routes": [{**route, "decide": "router"} for route in FLOW["routes"]]}


async def classify(lines: list[Line]) -> dict[str, str]:
    """Each line's kind, from what Segue's router favours and what the scripted model does."""
    router, agent = SemanticRouter(load_settings().models_dir), Agent.model_validate(FLOW)
    kinds, history = {}, ()
    for line in lines:
        favoured = (await router.choose(make_query(agent, line.stage, line.say, history))).route
        if line.to is None:
            kinds[line.say] = "false_alarm" if favoured else "ordinary"
        else:
            kinds[line.say] = "right" if favoured == line.to else "wrong"
        history = (*history, Message("user", line.say), Message("assistant", line.answer))[-6:]
    return kinds


async def measure(options: Options) -> dict:
    lines = SCRIPTS["latency"]
    kinds = await classify(lines)
    groups = {
        name: {say for say, kind in kinds.items() if kind in own}
        for name, own in {
            "ordinary": ("ordinary", "false_alarm"),
            "right": ("right",),
            "wrong": ("wrong",),
        }.items()
    }
    # Where the router decides, the call leaves the script once the two disagree.
    agreed = [kinds[line.say] in ("ordinary", "right") for line in lines]
    routed = lines[: [*agreed, False].index(False)]
    async with systems.simulator() as providers:
        segue = partial(systems.segue, providers=providers)
        starts = {
            "segue": segue,
            "segue-off": partial(segue, env=systems.SEGUE_OFF),
            "segue-router": partial(segue, agents=[ROUTED]),
            **dict.fromkeys(
                systems.PEERS, partial(systems.peer, providers=providers, options=options)
            ),
        }
        result = {"systems": {}, "errors": {}}
        for name in filter(options.wants, starts):
            calls = [routed if name == "segue-router" else lines] * CALLS
            await timed_calls.add(result, name, starts[name], providers, calls, groups, options)
    return result | {"floors": {"ordinary": FLOOR_MS, "handoff": HANDOFF_FLOOR_MS}, "lines": kinds}
