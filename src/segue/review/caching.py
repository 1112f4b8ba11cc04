"""Names each value that keeps a long prompt from being cached across calls."""

from collections.abc import Iterator

from segue.agent import templates
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem
from segue.call.prompt.token_budget import tokens
from segue.review.break_even import SHORTEST_CACHED

_STEADY = {"system_vars.date", "system_vars.direction", "system_vars.agent_phone_number"}


def early_values(agent: Agent) -> Iterator[Problem]:
    def varies(path: str) -> bool:
        # A variable with a default is taken for a setting, which few calls change.
        declared = agent.vars.get(path.removeprefix("vars."))
        return path not in _STEADY and (declared is None or declared.default is None)

    places = {id(options): place for place, options in agent.handoffs()}
    most: dict[tuple[Place, str], int] = {}
    for name in agent.stage_names:
        texts = list(_in_order(agent, name, places))
        for index, (place, text) in enumerate(texts):
            if value := templates.first_value(text, varies):
                after = [text[value.end() :], *(later for _, later in texts[index + 1 :])]
                key = place, value[0]
                most[key] = max(most.get(key, 0), tokens(" ".join(after)))
                break
    for (place, token), size in most.items():
        if size >= SHORTEST_CACHED:
            message = (
                f"{token} differs between calls, so a provider cannot reuse the {size:,} or so "
                "tokens after it from its cache; move it to the end of a stage's instructions"
            )
            yield Problem(place, message, "warning")


def _in_order(agent: Agent, name: str, places: dict[int, Place]) -> Iterator[tuple[Place, str]]:
    """The stage's templates as a provider reads them: tools first, and routes are tools."""
    stage = agent.stage(name)
    for route in stage.routes:
        if route.decide != "router":
            yield (*places[id(route)], "when"), route.when
    if stage.inherit_instructions:
        yield ("instructions",), agent.instructions
    if agent.stages:
        yield ("stages", name, "instructions"), agent.stages[name].instructions
