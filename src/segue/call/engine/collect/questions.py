"""Chooses and words the next question, and runs the hooks when there is none left."""

from collections.abc import Mapping

from segue.agent.fields import Value
from segue.agent.lines import in_language
from segue.call import log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepRun
from segue.call.log.state import Turn
from segue.call.ports import Rejection
from segue.call.prompt import field_lines
from segue.call.prompt.fields import start_date

READ_BACK_ATTEMPTS = 3
FAILED_NOTE = "The caller confirmed the details, but acting on them {}. Do not say that it is done."


class Questions:
    """The agent's side of collecting. It holds what is to be said before the next question.

    The collection itself is in the log, so that a resumed call goes on from the same question.
    """

    def __init__(self, call: EngineContext, agenda: Agenda, hooks: Hooks) -> None:
        self._call, self._agenda, self._hooks = call, agenda, hooks
        self.preface: list[str] = []
        self.hook_spoke: bool | None = None
        """Set when a hook has ended the collection, and the reply to that has yet to start."""
        self._again: str | None = None
        """The question to put next, ahead of the usual order."""
        self._question_lines = 1
        """How many lines the last question took, with its preface."""

    def reset(self) -> None:
        self.preface, self.hook_spoke, self._again = [], None, None

    def set_values(self, values: Mapping[str, Value | None]) -> bool:
        """Log those that differ from what is held. Says whether any did."""
        held = self._call.state.collection.values
        if changed := {name: value for name, value in values.items() if held.get(name) != value}:
            self._call.record(log.FieldsSet(changed))
        return bool(changed)

    def reject(self, name: str, why: Rejection) -> None:
        """A value has failed its check, so the caller is told why and asked for it again."""
        call = self._call
        language, today = call.language, start_date(call.state)
        self.set_values({name: None})
        call.record(log.FieldMissed(name, why))
        if not self.preface:
            self.preface = [
                field_lines.reason(call.active.stage.collect[name], why, language, today)
            ]
            self._again = name

    def ask_which_is_wrong(self) -> None:
        values = self._call.state.collection.values
        if len(values) == 1:
            self.set_values(dict.fromkeys(values))
        else:
            self._again = log.WHICH_IS_WRONG

    def open_field(self) -> str | None:
        """The field to ask for next. An optional one needs an `ask`, or a value that went wrong."""
        collection, fields = self._call.state.collection, self._call.active.stage.collect
        reopened = {self._again, *collection.cleared}
        waiting = [
            name
            for name, field in fields.items()
            if name not in collection.values
            and name not in collection.skipped
            and (field.required or ((field.ask or name in reopened) and not self._spent(name)))
        ]
        return self._again if self._again in waiting else next(iter(waiting), None)

    def ask_next(self) -> None:
        """Queue the next question in place of the pending reply, or end the collection."""
        call, stage = self._call, self._call.active.stage
        name, again = self.open_field(), self._again
        preface, self.preface, self._again = self.preface, [], None
        if name is None and not stage.confirm:
            self.confirm()
            return
        if name is None:
            name = log.WHICH_IS_WRONG if again == log.WHICH_IS_WRONG else log.READ_BACK
        if self._spent(name):
            self._give_up(name)
            return
        call.record(log.FieldAsked(name))
        field, self._question_lines = stage.collect.get(name), 1
        if field is None:
            which = name == log.WHICH_IS_WRONG
            text = call.lines.which_is_wrong if which else call.render(stage.confirm or "")
        elif field.ask or call.active.traits.starter:
            text = (
                call.render(field.ask)
                if field.ask
                else field_lines.question(name, field, call.language)
            )
        else:
            self._question_lines += bool(preface)
            self._agenda.say(" ".join(preface))
            self._agenda.answer_with(
                field_lines.question_cue(name, field, call.language), generated=True
            )
            return
        self._agenda.answer_with(" ".join([*preface, text]))

    def came_just_before(self, turn: Turn) -> bool:
        """Whether the question was the last thing said, unlike "Are you still there?"."""
        state = self._call.state
        lines = [
            item
            for item in state.history.values()
            if isinstance(item, Turn) and item.role == "assistant" and item.text != ""
            if state.collection.asked_seq < item.seq < turn.seq
        ]
        # A holding line, which is an aside, may come before a question that a model words.
        counted = sum(not line.aside for line in lines)
        return 0 < counted <= self._question_lines and not lines[-1].aside

    def values_were_heard(self, partly_heard: Mapping[str, str]) -> bool:
        """Whether a read-back of the present values got at least as far as the last of them.

        `partly_heard` has how much of a line had been heard when the caller answered over it.
        """
        call = self._call
        template = in_language(call.active.stage.confirm or "", call.language)
        last = template.rfind("collected.")
        needed = call.render(template[: template.find("}}", last) + 2] if last >= 0 else "").strip()
        since = call.state.collection.changed_seq
        for item in reversed(call.state.history.values()):
            if item.seq < since:
                break
            if isinstance(item, Turn) and item.role == "assistant":
                heard = partly_heard.get(item.id, item.text)
                if heard and needed in heard:
                    return True
        return False

    def confirm(self) -> None:
        call = self._call
        # This is stored before the hook acts, so a resumed call cannot run it again.
        call.record(log.CollectionEnded("confirmed"))
        self._agenda.request_reply()
        steps, values = call.active.stage.hooks.on_collected, dict(call.state.collection.values)
        self.hook_spoke = False
        self._hooks.start("on_collected", steps, args=values, finished=self._collected)

    def _spent(self, name: str) -> bool:
        misses = self._call.state.collection.misses
        if field := self._call.active.stage.collect.get(name):
            return misses.get(name, 0) >= field.attempts
        return misses.get(log.READ_BACK, 0) >= READ_BACK_ATTEMPTS

    def _collected(self, run: StepRun) -> None:
        self.hook_spoke = run.spoke
        if run.error:
            unknown = run.status == "unknown"
            report_failure(self._call, self._agenda, unknown=unknown)
            self._failed(None)

    def _give_up(self, name: str) -> None:
        self._call.record(log.CollectionEnded("failed", name))
        self._agenda.request_reply()
        self._failed(self._call.lines.giving_up)

    def _failed(self, line: str | None) -> None:
        """Run `on_collect_failed`, or else say `line`."""
        active = self._call.active
        own, shared = active.stage.hooks.on_collect_failed, active.agent.hooks.on_collect_failed

        def finished(run: StepRun) -> None:
            if line and not (run.spoke or run.answered):
                self._agenda.say(line)

        self.hook_spoke = True
        if own or shared:
            place = active if own else active.for_agent
            self._hooks.start("on_collect_failed", own or shared, active=place, finished=finished)
        elif line:
            self._agenda.say(line)


def report_failure(call: EngineContext, agenda: Agenda, *, unknown: bool) -> None:
    """Tell the caller and the model that `on_collected` failed, so that neither assumes it ran."""
    note = FAILED_NOTE.format("may or may not have worked" if unknown else "failed")
    call.record(log.TurnAdded(call.new_id("item"), "system", note))
    agenda.say(call.lines.maybe_done if unknown else call.lines.not_done)
