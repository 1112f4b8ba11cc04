"""Warns of a guard or an `if` that is valid, but can never be true."""

import json
from collections.abc import Iterator
from typing import Any

from segue.agent import expressions, quantities, templates
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem
from segue.agent.steps import Check

_CLOCK = {"time": "17:00", "date": "2027-01-31", "now": "2027-01-31T17:00"}


def check_comparisons(agent: Agent) -> Iterator[Problem]:
    samples = _samples(agent)
    for place, check in _checks(agent):
        if check.expression and expressions.fault(check.expression, templates.STEP_ROOTS):
            continue
        for pair in _ordered_pairs(check):
            if why := _never_true(pair, samples):
                yield Problem(place, why, "warning")


def _checks(agent: Agent) -> Iterator[tuple[Place, Check]]:
    guarded = [*agent.handoffs(), *((("tools", key), tool) for key, tool in agent.tools.items())]
    for place, holder in guarded:
        if guard := getattr(holder, "requires", None):
            yield (*place, "requires"), Check.model_construct(expression=guard)
    for place, step in agent.all_steps():
        if step.check:
            yield (*place, "if"), step.check


def _samples(agent: Agent) -> dict[expressions.Path, str]:
    """An example of each value that is known to be a time or a date."""
    samples: dict[expressions.Path, str] = {("system_vars", k): v for k, v in _CLOCK.items()}
    fields = (each for stage in agent.stages.values() for each in stage.collect.items())
    samples.update({("collected", name): _CLOCK[f.type] for name, f in fields if f.type in _CLOCK})
    return samples


def _ordered_pairs(check: Check) -> list[tuple[Any, Any]]:
    if check.expression:
        return expressions.ordered_pairs(check.expression)
    return [(_side(check.left), _side(check.right))] if check.op in ("gt", "lt") else []


def _side(value: Any) -> Any:
    """As in `ordered_pairs`. Text around a token gives a path that has no known kind."""
    if not isinstance(value, str) or not any(templates.paths(value)):
        return value
    return tuple(templates.split(templates.lone_path(value) or ""))


def _never_true(pair: tuple[Any, Any], samples: dict[expressions.Path, str]) -> str | None:
    for side in pair:
        if not isinstance(side, tuple) and not quantities.comparable(side, side):
            return (
                f"an order comparison with {_shown(side)} is never true: write a number, "
                f'a time such as "{_CLOCK["time"]}" or a date such as "{_CLOCK["date"]}"'
            )
    known = [samples.get(side) if isinstance(side, tuple) else side for side in pair]
    if None in known or quantities.comparable(*known):
        return None
    hints = (
        f'; compare {_shown(s)} with a value like "{samples[s]}"' for s in samples if s in pair
    )
    left, right = map(_shown, pair)
    return f"an order comparison of {left} with {right} is never true{next(hints, '')}"


def _shown(side: Any) -> str:
    return ".".join(side) if isinstance(side, tuple) else json.dumps(side, ensure_ascii=False)[:60]
