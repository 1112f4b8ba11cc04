"""The turns of a saved call: what the caller did, and what is expected after it."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from segue.agent.fields import RECORD_TOOL
from segue.agent.model import Route
from segue.agent.tools import DELEGATE_TOOL
from segue.call import log
from segue.call.log.end_reasons import EndReason, is_final
from segue.call.log.state import ALREADY_AT_WORK, Turn, replay
from segue.call.redaction.mask import REDACTED
from segue.errors import SegueError
from segue.scenarios.moments import (
    Cut,
    agent_is_speaking,
    cut_among_fields,
    hook_is_waiting,
    is_finished_reply,
    model_is_replying,
)
from segue.scenarios.saved_stubs import Json, SavedStubs
from segue.scenarios.schema import Moment

PRIVATE = "The rest of the call, from its first private turn. Those words are not stored."
MASKED_TURN = "The rest of the call, from its first redacted turn. Those words are not stored."
MASKED_VALUE = f"Redacted values. None is expected; fill in any {REDACTED} that the flow needs."
UNANSWERED = "The caller's last words, which the agent never answered."
FAILED = "The rest of the call, from a turn in which a reply failed."
NOISE = "The rest of the call, from a turn whose handoff was stopped by a noise or a dropped line."
OLD_SILENCE = "The rest of the call, from a silence whose length this log does not hold."

_NO_CLIENT = "Error: this tool runs in a client app"
_DELEGATE_REPORT = re.compile(
    r'given to .+? (?:(?:answered|failed): (".*") \(information|(.*))', re.S
)
"""The log keeps a delegate's words only in the message that gave them to the model."""
_NO_EFFECT = (log.TurnRevised, log.AudioTranscribed, log.DraftWasted, log.LanguageSet)


class _Stop(Exception):
    """The call cannot be replayed beyond here. Its message is what the scenario then lacks."""


class SavedTurns:
    """The turns and stubs so far, the current stage, and what the agent is in the middle of."""

    def __init__(self, entries: Sequence[log.Entry], opening: log.Position) -> None:
        self.turns: list[Json] = [{"stage": opening.stage}]
        self.stubs, self.agents = SavedStubs(), [opening.agent]
        self.lacks: list[str] = []
        self.delegates: dict[str, str] = {}
        """The name for each job's id."""
        self._entries, self._history = entries, replay(entries).history
        self._at, self._name = opening, opening.stage
        self._fields, self._refused = _fields_by_stage(entries), _refused_calls(entries)
        self._running: dict[str, tuple[log.ToolCalled, Json]] = {}
        self._batches: set[str] = set()
        self._handoff: str | None = None
        """`pending`, or `aborted` from an interruption until the caller's words."""
        self._owed = False
        """A reply is due, or was cut off."""
        self._untouched = False
        """Nothing has come of the caller's latest line."""
        self._unsure = False
        """A fixed line was the last thing said. A reply is logged only once it has ended."""
        self._news = 0
        """Where a delegate's report is in the log, until a reply has seen it."""
        self._replies = 0
        """How many the model has finished in this turn, apart from lines that fill a wait."""
        self._silent = self._ended = False

    def build(self, then: Route | None) -> None:
        try:
            for entry in self._entries:
                self._note(entry)
        except _Stop as stop:
            if then:
                raise SegueError(f"No test can reach that turn. It would lack: {stop}") from None
            self.lacks.append(str(stop))
        for call, _ in self._running.values():  # The log ends before their results.
            self.stubs.add(call.name, self._request(call), {"returns": None})
        if then:
            self.turns[-1].pop("stage", None)
            self.turns[-1].setdefault("handoff", []).append(then.agent or then.to)
            self.agents += filter(None, [then.agent])
        elif self._untouched and not self._ended:
            self._drop_turn(UNANSWERED)
        elif not self._ended and ((moment := self._busy(self._entries[-1])) or self._unsure):
            self._add({"hangs_up": True}, moment or "reply")

    def _busy(self, at: log.Entry) -> Moment | None:
        if self._handoff:
            return "handoff"
        if hook_is_waiting(self._entries, at):
            return "hook"
        started_now = any(turn is self.turns[-1] for _, turn in self._running.values())
        return "tool" if started_now else "reply" if self._owed or self._news else None

    @property
    def _collecting(self) -> bool:
        return (self._at.agent, self._at.stage) in self._fields

    def _add(self, action: Json, interrupts: Moment | None = None, heard: str = "") -> None:
        last, replies, self._replies = self.turns[-1], self._replies, 0
        if interrupts:
            last.pop("stage", None)  # The turn was not over.
            action["interrupts"] = interrupts
        # A replay already waits for the replies that made the expected calls and handoffs.
        if interrupts == "reply" and replies > len(last.get("tool", []) + last.get("handoff", [])):
            action["after_replies"] = replies
        if heard:
            action["heard"] = heard
        self.turns.append(action if "hangs_up" in action else action | {"stage": self._name})
        self._handoff = self._handoff if self._handoff == "pending" else None
        self._owed = self._untouched = self._silent = False

    def _drop_turn(self, lack: str) -> None:
        """If it cut the turn before it short, a hang-up does that in its place."""
        self.lacks.append(lack)
        dropped = self.turns.pop()
        if moment := dropped.get("interrupts"):
            self.turns.append({"hangs_up": True, "interrupts": moment})
        self.turns = self.turns or [{}]
        self._ended = True

    def _stop_before_turn(self, lack: str) -> _Stop:
        self._drop_turn(lack)
        return _Stop(lack)

    def _note(self, entry: log.Entry) -> None:
        turn, fact = self.turns[-1], entry.fact
        match fact:
            case log.TurnAdded(role="user"):
                return self._caller(entry, fact)
            case log.SilenceNoticed():
                seconds = fact.duration_ms / 1000
                self._add({"silence": int(seconds) if seconds.is_integer() else seconds})
                self._owed = self._silent = True
            case log.CallResumed():
                self._resumed(fact)
            case log.HandoffStarted():
                self._handoff = "pending"
            case log.HandoffAborted():
                hung_up = fact.error is not None and self._nothing_after(entry)
                self._handoff = "aborted" if hung_up or not fact.error else None
                if fact.reason == "user_interruption" and "interrupts" in turn and self._untouched:
                    self._handoff = None  # A typed line is logged before the abort that it causes.
                    return None
            case log.HandoffCompleted(position=to):
                self._drop_hidden_values(turn, to)
                self._name = to.stage if to.agent == self._at.agent else to.agent
                self._at, turn["stage"], self._handoff, self._owed = to, self._name, None, True
                turn.setdefault("handoff", []).append(self._name)
                self.agents.append(to.agent)
            case log.FieldsSet() if not entry.private:
                turn.setdefault("collected", {}).update(self._unmasked(fact.values))
            case log.ToolCalled():
                self._called(turn, fact, private=bool(entry.private))
            case log.ToolReturned():
                self._note_repeat(fact)
                if not (running := self._running.pop(fact.call_id, None)):
                    return None
                self._returned(running[0], fact)
            case log.UserdataSet():
                self.stubs.wrote(fact.values)
            case log.HookRan():
                if fact.name == "on_silence" and not any("silence" in each for each in self.turns):
                    raise _Stop(OLD_SILENCE)
                result = {"error": fact.error} if fact.error else {"returns": None}
                self.stubs.add(fact.name, {"stage": self._at.stage}, result)
                if fact.name == "on_exit":
                    return None
            case log.TransferTried() if fact.to:
                turn.setdefault("transfer", []).append(fact.to)
                self.stubs.add("transfer", {}, {"error": fact.error} if fact.error else {})
            case log.DelegateStarted():
                self.delegates[fact.id] = fact.name
                self._expect_delegate(fact.id)
            case log.DelegateEnded(status="stopped_by_user"):
                self._expect_delegate(fact.id, stop=True)
            case log.DelegateEnded():
                self._delegate_ended(entry, fact)
            case log.ResponseLogged():
                self._responded(fact)
            case log.CallEnded():
                return self._call_ended(fact.reason)
        self._untouched &= isinstance(fact, _NO_EFFECT)
        return None

    def _caller(self, entry: log.Entry, fact: log.TurnAdded) -> None:
        said = self._history.get(fact.id)
        words = said.text.strip() if isinstance(said, Turn) and said.text else ""
        if entry.private or REDACTED in words:
            raise _Stop(PRIVATE if entry.private else MASKED_TURN)
        if not words:
            return
        moment, heard = self._cut_by(entry)
        if self._untouched and moment != "thinking":
            # After a pause, the agent took both parts as one request.
            self.turns[-1]["caller"] += f" {words}"
            return
        self._add({"caller": words}, moment, heard)
        self._owed = self._untouched = True

    def _cut_by(self, line: log.Entry) -> Cut:
        busy = self._busy(line)
        if not self._collecting or busy in ("handoff", "tool", "hook"):
            return Cut(busy)
        if len(self.turns) == 1 and self._asks_nothing_before(line):
            return Cut("reply")  # In a chat, the first message comes before the first question.
        return cut_among_fields(self._entries, line, news=bool(self._news)) if busy else Cut(None)

    def _asks_nothing_before(self, entry: log.Entry) -> bool:
        earlier = (each.fact for each in self._entries if each.seq < entry.seq)
        return self._collecting and not any(isinstance(fact, log.FieldAsked) for fact in earlier)

    def _nothing_after(self, entry: log.Entry) -> bool:
        """Whether the agent starts no other reply before the call is over."""
        later = (each.fact for each in self._entries if each.seq > entry.seq)
        return not any(
            isinstance(fact, log.ResponseLogged)
            and fact.started_ms >= entry.at_ms
            and fact.status != "cancelled"
            for fact in later
        )

    def _expect_delegate(self, job: str, **more: bool) -> None:
        """Not its query, which no model words the same way twice."""
        arguments = {"subagent_name": self.delegates[job], **more}
        self.turns[-1].setdefault("tool", []).append({"name": DELEGATE_TOOL, "args": arguments})

    def _note_repeat(self, result: log.ToolReturned) -> None:
        """A report that came after a repeated request must do so again, or that starts a job."""
        for job, name in self.delegates.items():
            if result.output == f"{name} {ALREADY_AT_WORK}.":
                self._expect_delegate(job)
                return

    def _delegate_ended(self, entry: log.Entry, fact: log.DelegateEnded) -> None:
        """A job that was stopped, replaced or dropped has no report, and needs no turn."""
        after = next((each for each in self._entries if each.seq > entry.seq), entry)
        told = after.fact
        if not (isinstance(told, log.TurnAdded) and told.role == "system"):
            return
        if after.private:
            raise _Stop(PRIVATE)
        if not (report := _DELEGATE_REPORT.search(told.text or "")):
            return
        words = str(_json(report[1])) if report[1] else report[2].removeprefix("failed: ")
        if is_masked(words):
            self.lacks.append(MASKED_VALUE)
        outcome = {"returns": words} if fact.status == "completed" else {"error": words or "failed"}
        handoff, silent = self._handoff, self._silent
        self._owed |= model_is_replying(self._entries, entry)
        asking = self._collecting and agent_is_speaking(self._entries, entry)
        moment = self._busy(entry) or ("question" if asking else None)
        self._add({"delegate": {"name": self.delegates[fact.id]} | outcome}, moment)
        self._handoff, self._silent, self._owed, self._news = handoff, silent, True, after.seq

    def _resumed(self, fact: log.CallResumed) -> None:
        if fact.afresh:
            self._at, self._name = fact.position, fact.position.stage
            self._running, self._handoff, self._news = {}, None, 0
            self._add({"goes_idle": True})
        elif self._handoff:
            raise self._stop_before_turn(NOISE)

    def _responded(self, response: log.ResponseLogged) -> None:
        said = self._history.get(response.item_id or "")
        aside = isinstance(said, Turn) and said.aside
        self._replies += is_finished_reply(response) and not aside
        self._unsure = not (response.sent or self._collecting)
        if response.sent and response.sent.seq >= self._news and not response.sent.ask.cue:
            self._news = 0
        if response.status == "failed":
            raise self._stop_before_turn(FAILED)
        if response.status == "cancelled":
            self._owed = True
        elif self._handoff == "aborted":
            raise self._stop_before_turn(NOISE)
        elif response.id not in self._batches:
            self._owed &= aside and not self._silent

    def _call_ended(self, reason: str) -> None:
        self._unsure = False
        if is_final(reason) or reason == EndReason.VOICEMAIL:
            if self._untouched:  # The agent was already ending the call.
                self.lacks.append(UNANSWERED)
                self.turns.pop()
            self.turns[-1]["ended"] = self._ended = True

    def _drop_hidden_values(self, turn: Json, to: log.Position) -> None:
        """Another agent sees no values, and a stage's own field hides one of the same name."""
        values, own = turn.pop("collected", {}), self._fields.get((to.agent, to.stage), ())
        seen = {name: value for name, value in values.items() if name not in own}
        if seen and to.agent == self._at.agent:
            turn["collected"] = seen

    def _called(self, turn: Json, call: log.ToolCalled, *, private: bool) -> None:
        self._batches.add(call.batch)
        # The recording tool's values and a delegate's job are expected from their own facts.
        built_in = call.runner == "handoff" or call.name in (RECORD_TOOL, DELEGATE_TOOL)
        self._owed |= call.call_id in self._refused
        if built_in or call.call_id in self._refused:
            return
        self._running[call.call_id] = call, turn
        if not private:
            turn.setdefault("tool", []).append({"name": call.name} | self._request(call))

    def _returned(self, call: log.ToolCalled, result: log.ToolReturned) -> None:
        self._owed = True
        error = {"error": result.output.removeprefix("Error: ") or "failed"}
        answer = {"returns": _json(result.output)} if result.status == "ok" else error
        self.stubs.add(call.name, self._request(call), answer)

    def _request(self, call: log.ToolCalled) -> Json:
        given = _json(call.arguments)
        arguments = self._unmasked(given) if isinstance(given, dict) else None
        return {"args": arguments} if arguments else {}

    def _unmasked(self, values: Mapping[str, Any]) -> Json:
        kept = {name: value for name, value in values.items() if not is_masked(value)}
        if len(kept) < len(values):
            self.lacks.append(MASKED_VALUE)
        return kept


def _refused_calls(entries: Sequence[log.Entry]) -> set[str]:
    """The calls that were answered with an error on the spot, and so never ran.

    A client tool that the call had no client for is not one: a scenario's caller would run it.
    """
    return {
        call.call_id
        for first, second in pairwise(entries)
        if isinstance(call := first.fact, log.ToolCalled)
        and isinstance(result := second.fact, log.ToolReturned)
        and (result.call_id, result.status, second.at_ms) == (call.call_id, "error", first.at_ms)
        and not result.output.startswith(_NO_CLIENT)
    }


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


def is_masked(value: Any) -> bool:
    return REDACTED in json.dumps(value)


def _json(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
