"""Reads scenario files, and checks them against their agents before anything runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import nodes

from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, gathered, near_miss, read
from segue.errors import SegueError
from segue.formats import read_agent
from segue.formats.document import Document, read_document
from segue.scenarios import collected
from segue.scenarios.schema import ACTIONS, ScenarioFile, Script, Turn

_ADD_FILE = "; add its file under agent, or with another --agent"
_INHERITED = ("now", "remembered", "caller_number", "direction", "answered_by", "test_model")


@dataclass(frozen=True)
class Scenario:
    path: Path
    script: Script = field(repr=False)
    agents: tuple[Agent, ...] = field(repr=False)
    """The first one answers the call."""
    lines: tuple[int, ...] = field(repr=False)
    """Where each turn is in the file."""

    def __str__(self) -> str:
        return self.script.name


def load_scenarios(path: str | Path, agents: Sequence[str | Path] = ()) -> list[Scenario]:
    """Read a scenario file, or raise `SegueError`. `agents` take the place of its `agent` key."""
    path = Path(path)
    document = read_document(path)
    if not isinstance(document.data, dict) or document.data.keys() & {"stages", "instructions"}:
        raise SegueError(f"{path}:1: error: should hold `scenarios`, and name their `agent`")
    file, problems = read(ScenarioFile, document.data)
    if not (problems or agents or file.agent):
        problems = [Problem(("agent",), "is required: name the agent's file, or use --agent")]
    _refuse(path, document, problems)
    _refuse_respelled_numbers(path, document)
    loaded = tuple(
        map(read_agent, map(Path, agents or [path.parent / name for name in file.agent]))
    )
    scripts = enumerate(file.scenarios)
    faults = (fault for n, script in scripts for fault in _faults(script, loaded, ("scenarios", n)))
    _refuse(path, document, gathered(faults))
    scenarios = []
    for index, script in enumerate(file.scenarios):
        place = ("scenarios", index)
        shared = {
            key: getattr(file, key) | getattr(script, key) for key in ("vars", "userdata", "stubs")
        }
        for key in ("live_tools", "live_delegates"):
            shared[key] = getattr(file if getattr(script, key) is None else script, key)
        lines = tuple(document.line((*place, "turns", n)) for n in range(len(script.turns)))
        for key in _INHERITED:
            shared[key] = getattr(script, key) or getattr(file, key)
        script = script.model_copy(update=shared)
        if script.answered_by and script.direction != "outbound":
            problem = Problem((*place, "answered_by"), "needs direction: outbound")
            _refuse(path, document, [problem])
        answers = [n for n, turn in enumerate(script.turns) if turn.delegate]
        if answers and script.live_delegates is not False:
            at = (*place, "turns", answers[0], "delegate")
            _refuse(path, document, [Problem(at, "needs live_delegates: false")])
        scenarios.append(Scenario(path, script, loaded, lines))
    return scenarios


def _refuse(path: Path, document: Document, problems: list[Problem]) -> None:
    if problems:
        lines = (f"{path}:{document.line(each.place)}: error: {each}" for each in problems[:200])
        raise SegueError("\n".join(lines))


def _refuse_respelled_numbers(path: Path, document: Document) -> None:
    """YAML reads the PIN 0042 as 42, and drops the plus of a phone number."""
    found = [document.root]
    for node in found:
        if isinstance(node, nodes.MappingNode):
            found += (value for _, value in node.value)
        elif isinstance(node, nodes.SequenceNode):
            found += node.value
        elif (
            node
            and str(node.tag).endswith(":int")
            and not re.fullmatch(r"0|-?[1-9]\d*", node.value)
        ):
            cause = f"{node.value[:40]} would be read as another number; put quotes around it"
            raise SegueError(f"{path}:{node.start_mark.line + 1}: error: {cause}")


def _faults(script: Script, agents: Sequence[Agent], place: Place) -> Iterator[Problem]:
    starts = agents[0].stage_names
    if script.stage and script.stage not in starts:
        message = f"there is no stage '{script.stage}'{near_miss(script.stage, starts)}"
        yield Problem((*place, "stage"), message)
    known = [name for agent in agents for name in (agent.name, *agent.stage_names)]
    targets = {options.agent for agent in agents for _, options in agent.handoffs()}
    delegates = {name for agent in agents for _, each in agent.owners() for name in each.delegates}
    for index, turn in enumerate(script.turns):
        at = (*place, "turns", index)
        yield from _action_faults(turn, script.turns[index - 1] if index else None, at)
        for key in ("stage", "handoff", "tool", "transfer", "send_dtmf", "voicemail", "ended"):
            if key in turn.model_fields_set and getattr(turn, key) is None:
                yield Problem((*at, key), "has no value, so it would check nothing")
        if turn.simulate:
            fields = {name for a in agents for stage in a.stages.values() for name in stage.collect}
            answers = {name: v for name, v in turn.simulate.facts.items() if name in fields}
            yield from collected.faults(answers, agents, (*at, "simulate", "facts"))
        if turn.delegate and (name := turn.delegate.name) not in delegates:
            message = f"there is no delegate '{name}'{near_miss(name, delegates)}"
            yield Problem((*at, "delegate"), message)
        yield from collected.faults(turn.collected, agents, (*at, "collected"))
        named: dict[str, Sequence[str | None]] = {
            "stage": [turn.stage],
            "handoff": list(turn.handoff or ()),
            "simulate": [turn.simulate.until if turn.simulate else None],
        }
        for key, names in named.items():
            for name in (name for name in names if name and name not in known):
                hint = _ADD_FILE if name in targets else near_miss(name, known)
                yield Problem((*at, key), f"there is no stage or agent '{name}'{hint}")


def _action_faults(turn: Turn, before: Turn | None, at: Place) -> Iterator[Problem]:
    if len(turn.actions) > 1:
        yield Problem((*at, turn.actions[1]), f"needs a turn of its own, after {turn.actions[0]}")
    elif before and not turn.actions:
        others = ", ".join(ACTIONS[1:])
        message = f"is required, except to check the call's opening; or give one of {others}"
        yield Problem((*at, "caller"), message)
    elif turn.interrupts and not (turn.caller or turn.hangs_up or turn.delegate):
        yield Problem((*at, "interrupts"), "needs caller or hangs_up, or delegate")
    elif turn.after_replies and not turn.interrupts:
        yield Problem((*at, "after_replies"), "needs interrupts")
    elif turn.heard and not (turn.caller and turn.interrupts in ("reply", "question")):
        yield Problem((*at, "heard"), "needs a caller who interrupts a reply or a question")
    elif turn.interrupts and before and before.simulate:
        yield Problem((*at, "interrupts"), "cannot follow a simulated caller")
