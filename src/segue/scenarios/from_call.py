"""A stored call as a scenario that expects what happened."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from segue.agent.fields import RECORD_TOOL
from segue.agent.tools import DELEGATE_TOOL
from segue.call import log
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import CallState, Turn, replay
from segue.errors import SegueError
from segue.formats.to_yaml import as_yaml

HEADER = "# Run with: segue test THIS_FILE --agent AGENT_FILE\n"
CUT_SHORT = "# It stops where a private stage begins, since those turns are not stored.\n"


def scenario_from(entries: Sequence[log.Entry], title: str) -> str:
    """A scenario file's text. Tools are stubbed with their results, so none runs again."""
    if not entries or not isinstance(started := entries[0].fact, log.CallStarted):
        raise SegueError("This call never began, so there is nothing to make a scenario from.")
    state = replay(entries)
    builder = _ScenarioBuilder(state, started.position, _fields_by_stage(entries))
    whole = all(builder.note(entry) for entry in entries)
    turns = [turn for turn in builder.turns if turn.keys() - {"stage"}] or builder.turns
    scenario = {"name": title, "vars": dict(started.vars), "userdata": dict(started.userdata)}
    # "Tomorrow" and the agent's hours must be the same whenever the scenario runs.
    scenario["now"] = started.system_vars.get("now", "")
    scenario["remembered"] = {key: value for key, value in started.remembered.items() if value}
    scenario = {key: value for key, value in {**scenario, "stubs": builder.stubs}.items() if value}
    document = json.loads(json.dumps({"scenarios": [{**scenario, "turns": turns}]}))
    return HEADER + ("" if whole else CUT_SHORT) + as_yaml(document)


class _ScenarioBuilder:
    """The turns and stubs so far, and the current stage. `note` adds each log entry in order."""

    def __init__(
        self, state: CallState, opening: log.Position, fields: Mapping[tuple[str, str], set[str]]
    ) -> None:
        self.turns: list[dict[str, Any]] = [{"stage": opening.stage}]
        self.stubs: dict[str, list[dict[str, Any]]] = {}
        self._state, self._at, self._name = state, opening, opening.stage
        self._fields = fields
        self._called: dict[str, log.ToolCalled] = {}
        self._written: dict[str, Any] = {}

    def note(self, entry: log.Entry) -> bool:
        """Returns False at the first private turn, where the scenario must stop."""
        turn = self.turns[-1]
        match fact := entry.fact:
            case log.TurnAdded(role="user"):
                if entry.private:
                    return False
                said = self._state.history.get(fact.id)
                if isinstance(said, Turn) and said.text and said.text.strip():
                    self.turns.append({"caller": said.text, "stage": self._name})
            case log.HandoffCompleted(position=to):
                self._drop_hidden_values(turn, to)
                self._name = to.stage if to.agent == self._at.agent else to.agent
                self._at, turn["stage"] = to, self._name
                turn.setdefault("handoff", []).append(self._name)
            case log.FieldsSet() if not entry.private:
                turn.setdefault("collected", {}).update(fact.values)
            case log.ToolCalled(name=name) if name == RECORD_TOOL:
                pass  # Its values are expected, however the next run comes by them.
            case log.ToolCalled() if fact.runner != "handoff" and not entry.private:
                self._called[fact.call_id] = fact
            case log.UserdataSet():
                self._written |= fact.values
            case log.ToolReturned() if called := self._called.get(fact.call_id):
                self._tool(turn, called, fact)
            case log.HookRan():
                self._stub(fact.name, {"error": fact.error} if fact.error else {"returns": None})
            case log.CallEnded(reason=EndReason.ENDED):
                turn["ended"] = True
        return True

    def _drop_hidden_values(self, turn: dict[str, Any], to: log.Position) -> None:
        """Another agent sees no values, and a stage's own field hides one of the same name."""
        values, own = turn.pop("collected", {}), self._fields.get((to.agent, to.stage), ())
        seen = {name: value for name, value in values.items() if name not in own}
        if seen and to.agent == self._at.agent:
            turn["collected"] = seen

    def _tool(self, turn: dict[str, Any], called: log.ToolCalled, result: log.ToolReturned) -> None:
        if result.status != "ok":
            self._stub(called.name, {"error": result.output.removeprefix("Error: ") or "failed"})
            return
        # A delegate's job is free text, which no model words the same way twice.
        arguments = None if called.name == DELEGATE_TOOL else _json(called.arguments)
        expected = {"name": called.name} | ({"args": arguments} if arguments else {})
        turn.setdefault("tool", []).append(expected)
        if called.name != DELEGATE_TOOL:
            self._stub(called.name, {"returns": _json(result.output)})

    def _stub(self, name: str, stub: dict[str, Any]) -> None:
        written, self._written = self._written, {}
        self.stubs.setdefault(name, []).append(stub | ({"userdata": written} if written else {}))


def _fields_by_stage(entries: Sequence[log.Entry]) -> dict[tuple[str, str], set[str]]:
    """The fields that the log shows each agent's stage to have."""
    fields, at = defaultdict(set), ("", "")
    for entry in entries:
        match fact := entry.fact:
            case log.CallStarted() | log.CallResumed() | log.HandoffCompleted():
                at = fact.position.agent, fact.position.stage
            case log.FieldAsked():
                fields[at].add(fact.field)
            case log.FieldsSet():
                fields[at].update(fact.values)
    return fields


def _json(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
