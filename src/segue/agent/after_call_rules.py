"""Checks `analysis` and `memory`, and keeps what is remembered away from guards."""

import re
from collections.abc import Iterator

from segue.agent import expressions
from segue.agent.after_call import Analysis, Memory
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, near_miss
from segue.agent.reads import all_reads

FIELD_NAME = re.compile(r"[\w-]{1,64}")
FIELD_NAME_RULE = "a field's name has 1 to 64 letters, digits, _ or -"


def check_after_call(agent: Agent) -> Iterator[Problem]:
    if agent.analysis:
        yield from _analysis(agent.analysis)
    reads = list(all_reads(agent))
    for place, (root, *rest) in reads:
        if root == "remembered" and rest and (fault := _unreadable(agent.memory, rest)):
            yield Problem(place, fault)
    if agent.memory:
        yield from _opened_guards(agent, agent.memory, reads)


def _analysis(analysis: Analysis) -> Iterator[Problem]:
    for name, field in analysis.fields.items():
        place = ("analysis", "fields", name)
        if not FIELD_NAME.fullmatch(name):
            yield Problem(place, FIELD_NAME_RULE)
        if field.type == "choice" and not field.options:
            yield Problem(place, "a choice needs options")
        elif field.options and field.type != "choice":
            yield Problem((*place, "options"), "applies only to a choice")


def _unreadable(memory: Memory | None, path: list[str]) -> str | None:
    if memory is None:
        return "reads what is remembered, but the agent has no memory"
    match path:
        case ["summary"]:
            return None if memory.summaries else "reads the summary, but memory.summaries is 0"
        case ["userdata", name, *_] if not memory.keeps(name):
            return f"memory.userdata does not list '{name}'{near_miss(name, memory.userdata)}"
        case ["userdata", *_]:
            return None
    return "should read remembered.summary or remembered.userdata.NAME"


def _opened_guards(
    agent: Agent, memory: Memory, reads: list[tuple[Place, expressions.Path]]
) -> Iterator[Problem]:
    """Refuse a step that sets what a guard reads from, or because of, a remembered value."""
    guarded = {path[:2] for place, path in reads if place[-1] == "requires"}
    if not guarded:
        return
    copies: set[expressions.Path] = set()
    writes = {
        (*place, "set_variable", name): tuple(name.split(".")[:2])
        for place, step in agent.all_steps()
        for name in step.set_variable or ()
    }

    def is_remembered(path: expressions.Path) -> bool:
        prefilled = memory.prefill and path[0] == "userdata" and memory.keeps("".join(path[1:2]))
        return path[0] == "remembered" or prefilled or path[:2] in copies

    while True:
        within = {start for place, path in reads if is_remembered(path) for start in _reach(place)}
        found = [at for at in writes if any(at[:n] in within for n in range(len(at) + 1))]
        if not found:
            return
        for place in found:
            copies.add(name := writes.pop(place))
            if name in guarded:
                message = (
                    f"a guard reads {'.'.join(name)}, but it is set from what is remembered, and "
                    "a caller's number can be forged; set it from a server's answer"
                )
                yield Problem(place, message)


def _reach(read_at: Place) -> Iterator[Place]:
    """The places whose writes a value decides: the variable that it is put in, or two branches."""
    for index, key in enumerate(read_at):
        if key == "set_variable":
            yield read_at[: index + 2]
        elif key == "if":
            yield read_at[:index]
