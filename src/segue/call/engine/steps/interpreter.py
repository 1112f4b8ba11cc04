"""Runs step lists, one step at a time, for tools and hooks alike."""

import re
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from segue.agent import expressions, templates
from segue.agent.lines import PerLanguage
from segue.agent.steps import (
    DTMF,
    DTMF_FORM,
    MAX_NUMBERS,
    Check,
    Handoff,
    Http,
    Mcp,
    Python,
    Step,
    Transfer,
)
from segue.agent.transfer_rules import Name
from segue.call import events, log
from segue.call.effects import CheckNumbers, Dial, Invoke, PressKeys
from segue.call.engine.agenda import Agenda, ToolBatch
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.language import set_language
from segue.call.inputs import Failed, JobDone
from segue.call.log.end_reasons import EndReason
from segue.call.log.transfers import failure, next_number
from segue.call.prompt import numbers
from segue.call.prompt.token_budget import CUT
from segue.call.prompt.variables import scope_of, with_remembered, with_value, worded
from segue.call.services import Invocation
from segue.call.stage import ActiveStage

NO_RESULT = "it gave no result in time. Whether it ran is unknown."
NOT_ALLOWED = "The number is outside the server's phone.allowed_prefixes."
REPLY = "Say what comes next, briefly."
MAX_RESULT_CHARACTERS = 16_000
MAX_BRIEF_CHARACTERS = 2000
MAX_VALUE_CHARACTERS = 1_000_000

StartHandoff = Callable[[Handoff, ToolBatch, Mapping[str, Any]], str | None]
"""Starts a handoff by rule, or says why not."""


@dataclass(eq=False)
class StepRun:
    """One step list in progress: the steps that are left, and the results so far."""

    id: str
    active: ActiveStage
    todo: deque[Step | Mcp]
    deadline: float
    finished: Callable[["StepRun"], None]
    args: Mapping[str, Any] = field(default_factory=dict)
    hook: str | None = None
    tool: str = ""
    batch: ToolBatch = field(default_factory=ToolBatch)
    """For a tool, the calls that were made together with it."""
    tooldata: dict[str, Any] = field(default_factory=dict)
    trusted: set[Name] = field(default_factory=set)
    """The `tooldata` names that a transfer may ring."""
    shown: list[Any] = field(default_factory=list)
    status: log.ToolStatus = "ok"
    error: str | None = None
    answered: bool = False
    """Its last step has made a reply needless, by speaking, handing off or ending."""
    spoke: bool = False
    not_put_through: str | None = None
    """Why a transfer failed, or a handoff that it had spoken of was refused."""
    job: str | None = None
    dialling: bool = False
    on_the_line: bool = False
    """It is pressing keys, or is about to dial."""
    actions: int = 0

    @property
    def output(self) -> str:
        """A tool's result, as the model is given it."""
        if self.error:
            text = f"Error: {self.error}"
        else:
            text = templates.as_text(self.shown[0] if len(self.shown) == 1 else self.shown or None)
        if len(text) > MAX_RESULT_CHARACTERS:
            return text[:MAX_RESULT_CHARACTERS] + CUT
        return text or "Done."


class StepInterpreter:
    """Holds the step lists in progress. `advance` takes one step, and a job's result another."""

    def __init__(self, call: EngineContext, agenda: Agenda, start_handoff: StartHandoff) -> None:
        self.running: list[StepRun] = []
        self.presses = 0
        """How many `send_dtmf` steps have finished."""
        self._call, self._agenda, self._start_handoff = call, agenda, start_handoff

    @property
    def blocking(self) -> bool:
        """No reply may start while a hook runs, a transfer rings or keys are pressed."""
        return any(run.hook or run.dialling or run.on_the_line for run in self.running)

    @property
    def acting(self) -> bool:
        return any(run.job for run in self.running)

    def advance(self, *, speaking: bool) -> bool:
        hooked = False
        for run in self.running:
            # Hooks run one at a time, so that each sees what the one before it wrote.
            if run.hook and hooked:
                continue
            hooked = hooked or bool(run.hook)
            if not (run.job or run.todo):
                self._finish(run)
            elif not run.dialling and self._call.reached(run.deadline):
                self.stop(run, NO_RESULT)
            elif run.job or not self._step(run, speaking or bool(self._agenda.lines)):
                continue
            return True
        return False

    def stop(self, run: StepRun, why: str) -> None:
        self._call.cancel(run.job)
        run.status, run.error = "unknown", why
        self._finish(run)

    def abandon_transfers(self) -> None:
        """Drop ringing transfers without a result. The carrier's next request will log it."""
        for run in [run for run in self.running if run.dialling]:
            self._call.cancel(run.job)
            self.running.remove(run)

    def _finish(self, run: StepRun) -> None:
        self.running.remove(run)
        run.finished(run)

    def _step(self, run: StepRun, speaking: bool) -> bool:
        step = run.todo[0]
        needs_line = isinstance(step, Step) and (step.transfer or step.send_dtmf)
        if needs_line and (speaking or self._agenda.listening):
            return False
        run.todo.popleft()
        scope = {
            **with_remembered(scope_of(self._call.state, run.active), self._call.state, run.active),
            "args": run.args,
            "tooldata": run.tooldata,
        }
        if isinstance(step, Mcp):
            self._invoke(run, step, scope, "abort")
        elif action := step.http or step.python:
            self._invoke(run, action, scope, step.on_error)
        elif step.check:
            run.todo.extendleft(
                reversed(step.then if _passes(step.check, scope) else step.otherwise)
            )
        elif step.set_variable is not None:
            known = self._trusted(run)
            trusted = [n for n, v in step.set_variable.items() if numbers.is_trusted(v, known)]
            self._assign(run, templates.fill(step.set_variable, scope), trusted)
        elif step.set_language:
            if why := set_language(self._call, templates.render(step.set_language, scope)):
                self._fail(run, why, step.on_error)
        elif step.clear:
            self._clear(step.clear)
        elif step.handoff:
            self._hand_off(run, step.handoff, scope, step.on_error)
        elif step.transfer:
            self._transfer(run, step.transfer, scope)
        elif step.send_dtmf:
            self._press(run, templates.render(step.send_dtmf, scope), step.on_error)
        elif step.end_call:
            self._end_call(run, EndReason.SILENCE if run.hook == "on_silence" else EndReason.ENDED)
        else:
            self._speak(run, step, scope)
        return True

    def _clear(self, names: Sequence[str]) -> None:
        active = self._call.active
        if own := [name for name in names if name in active.stage.collect]:
            self._call.record(log.FieldsSet(dict.fromkeys(own)))

    def _speak(self, run: StepRun, step: Step, scope: templates.Scope) -> None:
        call = self._call
        aloud = bool(step.say) and call.audio.speak
        scope = worded(scope, call.state, run.active, aloud=aloud)
        if step.say:
            run.spoke = True
            self._agenda.say(templates.render(step.say, scope), protected=not step.interruptible)
        elif note := step.add_message:
            turn = log.TurnAdded(call.new_id("item"), note.role, templates.render(note.text, scope))
            call.record_as(run.active.privacy, turn)
        elif step.generate_reply:
            cue = templates.render(step.generate_reply.instructions, scope).strip()
            self._agenda.say(cue or REPLY, generated=True)
            run.answered = True

    def _invoke(
        self, run: StepRun, action: Http | Python | Mcp, scope: templates.Scope, on_error: str
    ) -> None:
        call = self._call
        run.job, run.answered, run.actions = call.new_id("run"), False, run.actions + 1
        own = action.args if isinstance(action, Python) else None
        arguments = run.args if own is None else templates.fill(own, scope)
        invocation = Invocation(
            action,
            arguments,
            scope,
            f"{call.id}-{run.id}-{run.actions}",
            call.id,
            run.hook or run.tool,
        )

        def answered(answer: JobDone | Failed) -> None:
            run.job = None
            if isinstance(answer, Failed):
                run.status = "unknown" if answer.unknown else run.status
                self._fail(run, answer.error, on_error)
                return
            value = answer.outcome.value
            saved = {to: templates.lookup(value, at) for to, at in action.save.items()}
            self._assign(run, saved, saved)
            # A function may have changed only one part of a value that the caller supplied.
            old, known = scope["userdata"], self._trusted(run)
            changed = answer.outcome.userdata
            whole = [
                name
                for name in changed
                if ("userdata", name) in known or not isinstance(old.get(name), dict | list)
            ]
            self._write(run, changed, whole)
            if not action.silent:
                run.shown.append(value)

        call.start(Invoke(run.job, invocation), answered)

    def _fail(self, run: StepRun, error: str, on_error: str) -> None:
        if on_error == "continue":
            run.tooldata = {**run.tooldata, "error": error}
            run.trusted.discard(("tooldata", "error"))
            run.shown.append({"error": error})
        else:
            run.status, run.error = "error" if run.status == "ok" else run.status, error
            run.todo.clear()

    def _trusted(self, run: StepRun) -> set[Name]:
        return run.trusted | numbers.trusted_userdata(self._call.state, run.active.privacy)

    def _assign(self, run: StepRun, values: Mapping[str, Any], trusted: Collection[str]) -> None:
        if len(templates.as_text(values)) > MAX_VALUE_CHARACTERS:
            self._fail(run, f"a value is over {MAX_VALUE_CHARACTERS:,} characters.", "abort")
            return
        for name, value in values.items():
            root, key, *rest = name.split(".")
            local = root == "tooldata"
            old = (run.tooldata if local else scope_of(self._call.state, run.active)[root]).get(key)
            keeps_parts = bool(rest) and isinstance(old, dict)
            sound = name in trusted and (not keeps_parts or (root, key) in self._trusted(run))
            if local:
                run.tooldata = with_value(run.tooldata, [key, *rest], value)
                (run.trusted.add if sound else run.trusted.discard)((root, key))
            else:
                self._write(run, {key: with_value(old, rest, value)}, [key] if sound else [])

    def _write(self, run: StepRun, values: Mapping[str, Any], trusted: Collection[str]) -> None:
        active = run.active
        exported = {name.removeprefix("userdata.") for name in active.stage.exports}
        kept = {name: v for name, v in values.items() if active.privacy and name not in exported}
        shared = {name: value for name, value in values.items() if name not in kept}
        for private, part in ((active.privacy, kept), (None, shared)):
            if part:
                names = tuple(name for name in part if name in trusted)
                self._call.record_as(private, log.UserdataSet(part, names))

    def _hand_off(
        self, run: StepRun, handoff: Handoff, scope: templates.Scope, on_error: str
    ) -> None:
        # Only a tool can outlast its stage, since no handoff commits while a hook runs.
        moved = not run.hook and run.active is not self._call.active
        why = (
            "the call has moved on since."
            if moved
            else self._start_handoff(handoff, run.batch, scope)
        )
        if why:
            self._fail(run, why, on_error)
            if run.spoke and run.error and not self._call.state.handoff:
                run.not_put_through = why
        else:
            run.answered = True
            run.todo.clear()

    def _press(self, run: StepRun, keys: str, on_error: str) -> None:
        if not re.fullmatch(DTMF, keys := re.sub(r"[\s()-]", "", keys)):
            self._fail(run, f"send_dtmf needs {DTMF_FORM}.", on_error)
            return

        def pressed(answer: JobDone | Failed) -> None:
            run.job, run.on_the_line = None, False
            if isinstance(answer, Failed):
                self._fail(run, answer.error, on_error)
            else:  # It is the menu's turn to speak.
                run.answered, self.presses = True, self.presses + 1

        run.job, run.on_the_line = self._call.new_id("keys"), True
        self._call.start(PressKeys(run.job, keys), pressed)

    def _transfer(self, run: StepRun, transfer: Transfer, scope: templates.Scope) -> None:
        call = self._call
        found = numbers.resolve(transfer, scope, self._trusted(run), call.state.vars)

        def checked(answer: JobDone | Failed) -> None:
            run.job, run.on_the_line = None, False
            refused = found.unwritten if isinstance(answer, Failed) else answer.outcome.value or ()
            allowed = [number for number in found.to_ring if number not in refused][:MAX_NUMBERS]
            error = NOT_ALLOWED if refused else found.fault
            if allowed:
                if error:
                    call.emit(events.Notice("transfer_number_skipped", error))
                self._dial(run, self._describe(run, transfer, allowed, scope))
            else:
                call.record(log.TransferTried("", error))
                self._not_transferred(run, error or "", transfer.on_failure)

        if found.unwritten:
            run.job, run.on_the_line = call.new_id("check"), True
            call.start(CheckNumbers(run.job, tuple(found.unwritten)), checked)
        else:
            checked(JobDone(""))

    def _describe(
        self, run: StepRun, transfer: Transfer, to: Sequence[str], scope: templates.Scope
    ) -> log.TransferBegan:
        call, brief, text = self._call, transfer.brief, ""
        # The person is one of the agent's staff, who need not speak the caller's language.
        language = (
            call.language if isinstance(brief, PerLanguage) else run.active.agent.first_language
        )
        if brief and not run.active.privacy:
            text = templates.render(brief, worded(scope, call.state, run.active, aloud=True))
        return log.TransferBegan(
            to[0],
            transfer.timeout_s,
            transfer.on_failure,
            run.id,
            run.hook,
            tuple(to[1:]),
            transfer.warm or bool(brief),
            text[:MAX_BRIEF_CHARACTERS],
            language,
        )

    def _dial(self, run: StepRun, began: log.TransferBegan) -> None:
        call = self._call
        run.job, run.dialling = call.new_id("dial"), True
        call.record(began)
        call.start(Dial(run.job, began), partial(self._dialled, run, began))

    def _dialled(self, run: StepRun, began: log.TransferBegan, answer: JobDone | Failed) -> None:
        run.job, run.dialling = None, False
        error = answer.error if isinstance(answer, Failed) else None
        self._call.record(log.TransferTried(began.to, error))
        if not error:
            self._end_call(run, EndReason.TRANSFERRED)
        elif following := next_number(began):
            self._dial(run, following)
        else:
            self._not_transferred(run, error, began.on_failure)

    def _not_transferred(self, run: StepRun, error: str, on_failure: str) -> None:
        run.not_put_through = failure(error)
        run.answered = False  # A line that came before the transfer is no answer to this.
        self._fail(run, run.not_put_through, "abort")
        if on_failure == "end_call":
            self._end_call(run, EndReason.ENDED)

    def _end_call(self, run: StepRun, reason: str) -> None:
        self._agenda.end_call(reason)
        run.answered = True
        run.todo.clear()


def _passes(check: Check, scope: templates.Scope) -> bool:
    if check.op is None:
        return expressions.holds(check.expression, scope)
    left, right = templates.fill(check.left, scope), templates.fill(check.right, scope)
    return expressions.compare(left, check.op, right)
