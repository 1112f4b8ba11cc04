"""Where a transfer's number may come from. The engine checks the same of each value in a call."""

import re
from collections.abc import Iterator
from typing import Any

from segue.agent import templates
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem
from segue.agent.steps import E164, Transfer

Name = tuple[str, ...]
"""A root and the key under it, such as `("userdata", "engineer")`."""

SOURCES = "a transfer's number may come only from the definition, vars or a server's answer"
STORES = ("userdata", "tooldata")


def name_of(path: str) -> Name:
    return tuple(templates.split(path)[:2])


def names_in(value: Any) -> set[Name]:
    """What the templates inside a JSON value read."""
    return {name_of(p) for text in templates.texts_in(value) for p in templates.paths(text)}


def check_transfers(agent: Agent) -> Iterator[Problem]:
    transfers = [(place, step.transfer) for place, step in agent.all_steps() if step.transfer]
    if not transfers:
        return
    copies, written = _copies_of_callers_words(agent), _written(agent)
    for place, transfer in transfers:
        yield from _numbers(transfer, copies, (*place, "transfer"))
        for name in sorted(names_in(list(transfer.numbers))):
            if name[:1] == ("userdata",) and written is not None and name not in written:
                message = f"no step here saves {'.'.join(name)}, and {SOURCES}"
                yield Problem((*place, "transfer"), message, "warning")
        stage = agent.stages.get(str(place[1])) if place[0] == "stages" else None
        stages = [stage] if stage else [s for s in agent.stages.values() if place[1] in s.tools]
        if transfer.brief and any(each.private for each in stages):
            message = "is not said from a private stage, since it would have to be stored"
            yield Problem((*place, "transfer", "brief"), message, "warning")


def _numbers(transfer: Transfer, copies: dict[Name, str], place: Place) -> Iterator[Problem]:
    for number in transfer.numbers:
        path = templates.lone_path(number)
        if path is None:
            if not re.fullmatch(E164, number):
                yield Problem(
                    place,
                    "needs a number in E.164 form, such as '+15550100123', or one token, "
                    "such as {{vars.on_call}}",
                )
        elif faults := list(templates.faults(number, templates.STEP_ROOTS)):
            yield Problem(place, faults[0])
        elif (name := name_of(path))[0] not in ("vars", *STORES):
            message = f"the model or the caller controls {path}; {SOURCES}, in E.164 form"
            yield Problem(place, message)
        elif name in copies:
            message = f"{path} is copied from {copies[name]}, which the model or the caller "
            yield Problem(place, f"{message}controls; {SOURCES}")
        elif path.default is not None and not re.fullmatch(E164, str(path.default)):
            yield Problem(place, "its default needs to be a number in E.164 form")


def _written(agent: Agent) -> set[Name] | None:
    """The names that the agent writes. None if it has a function, which may write any."""
    steps = [step for _, step in agent.all_steps()]
    if any(step.python for step in steps):
        return None
    actions = [*(step.http for step in steps), *(tool.mcp for tool in agent.tools.values())]
    saved = {name_of(name) for action in actions if action for name in action.save}
    return saved | {name_of(name) for step in steps for name in step.set_variable or ()}


def _copies_of_callers_words(agent: Agent) -> dict[Name, str]:
    """Each name that a `set_variable` step fills, however indirectly, with where that is from."""
    readers: dict[Name, list[Name]] = {}
    for _, step in agent.all_steps():
        for target, value in (step.set_variable or {}).items():
            for source in names_in(value):
                readers.setdefault(source, []).append(name_of(target))
    found = [(s, ".".join(s)) for s in sorted(readers) if s and s[0] not in ("vars", *STORES)]
    copies: dict[Name, str] = {}
    for source, origin in found:  # The list grows as copies of copies are found.
        for name in readers.pop(source, ()):
            copies.setdefault(name, origin)
            found.append((name, origin))
    return copies
