"""Decides what a caller's turn does to a stage's fields, and whether a model is needed.

The engine asks `advance` whenever the agent could speak. A turn goes through these steps, and
each that needs a job returns `WAITING` and is entered again when the result comes:

1. The words are read.
2. Unless they are plainly just an answer, the router sees them first.
3. If they gave nothing, the audio is transcribed again for the expected type.
4. The reading is applied: values, corrections, a yes or a no.
5. A model answers a side question, or silently checks whether the turn was for one of its routes.
6. The next question is asked.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum, auto
from typing import Any, Literal

from segue.agent.fields import DICTATED, FREE_TEXT, RECORD_TOOL, Value
from segue.call import log
from segue.call.engine.agenda import Agenda, PendingReply
from segue.call.engine.collect.questions import Questions
from segue.call.engine.collect.reading import Readings
from segue.call.engine.context import EngineContext
from segue.call.engine.handoff.router import RouterDecisions
from segue.call.engine.output.drafts import Drafts
from segue.call.engine.output.planner import Planner
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.language import asks_for_language
from segue.call.log.state import ToolUse, Turn
from segue.call.ports import FieldReading
from segue.call.prompt.context_policy import visible

ValueEnding = Literal["pending", "complete", "unfinished", "unclear", "none"]


class Progress(Enum):
    MOVED = auto()
    WAITING = auto()
    PASS = auto()
    """The collector has nothing to do, so any pending reply is the model's."""


class Collector:
    """Holds what the latest turn has left to do. `Questions` holds the agent's next words."""

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        hooks: Hooks,
        routing: RouterDecisions,
        drafts: Drafts,
        planner: Planner,
        *,
        caller_speaks_first: bool,
    ) -> None:
        self._call, self._agenda, self._routing = call, agenda, routing
        self._drafts, self._planner = drafts, planner
        self._readings, self._questions = Readings(call), Questions(call, agenda, hooks)
        self._silent_start = caller_speaks_first
        self._visit = self._turns_seen = self._changed_seq = 0
        """The stage visit, the count of turns and the change of values that were last noticed."""
        self._read_seq = 0
        """The last turn that was read."""
        self._partly_heard: dict[str, str] = {}
        self._reset()

    def _reset(self) -> None:
        self._ask_due = False
        """The next question is to be put, even if no reply is pending."""
        self._model_due = False
        """A model is to answer aloud before that."""
        self._check_due = False
        """A model is to see the turn in silence, in case it was for a route."""
        self._unconfirmed: dict[str, Value] = {}
        """Free text, which is a value only if the model takes no route on the turn."""
        self._missed: str | None = None
        """The question that loses an attempt, unless a model finds a value in the turn."""
        self._proposed: Mapping[str, Any] | None = None
        self._wordless: str | None = None
        """A turn whose transcript was empty, and whose audio is to be read again."""
        self._questions.reset()

    @property
    def collecting(self) -> bool:
        call = self._call
        return bool(call.active.stage.collect) and call.state.collection.status == "open"

    @property
    def busy(self) -> bool:
        return bool(self._call.active.stage.collect) and bool(
            self._proposed is not None
            or self._wordless
            or (self._ask_due and not self._new_turns())
        )

    # What the rest of the engine tells it, and asks of it

    def resumed(self, *, afresh: bool) -> None:
        self._changed_seq = self._call.state.seq
        if not afresh:
            self._visit = self._call.state.stage_visit

    def watch(self, item_id: str | None, heard: Callable[[], str]) -> None:
        """Note how much of the line in progress had been heard when a turn came in over it."""
        if self._turns_seen != self._agenda.turns:
            self._turns_seen = self._agenda.turns
            self._partly_heard = {item_id: heard()} if item_id else {}

    def skip_turns(self) -> None:
        """What has been said so far answers no question."""
        self._read_seq = self._call.state.seq

    def model_replying(self) -> None:
        self._model_due, self._questions.hook_spoke = False, None
        self._ask_due = self.collecting

    def propose(self, values: Mapping[str, Any]) -> None:
        self._proposed = {**(self._proposed or {}), **values}

    def wordless_turn(self, item_id: str) -> None:
        """A very short answer is often transcribed as nothing."""
        self._wordless = item_id if self.collecting else None

    def awaited_type(self) -> str | None:
        expected = self._readings.expected if self.collecting else None
        return expected.type if expected else None

    def awaited_length(self) -> int | None:
        """How many keys make a whole answer."""
        expected = self._readings.expected if self.collecting else None
        if expected and (expected.type == "yes_no" or 0 < len(expected.options) < 10):
            return 1
        return expected.length if expected else None

    def ending_of(self, interim: str) -> ValueEnding:
        """How an interim transcript leaves the awaited value."""
        if (reading := self._readings.read(interim.strip())) is None:
            return "pending"
        if reading.ending:
            return reading.ending
        understood = self._readings.answers(reading) or reading.act not in (None, "greeting")
        return "unclear" if self.awaited_type() in DICTATED and not understood else "none"

    # The state machine

    def advance(self, reply: PendingReply | None) -> Progress:
        call = self._call
        if self._visit != call.state.stage_visit:
            self._reset()
            self._visit, self._ask_due = call.state.stage_visit, self.collecting
            self._ask_due &= not (self._silent_start and self._agenda.turns == 0)
        if not call.active.stage.collect or (reply and reply.greeting):
            return Progress.PASS
        if call.state.collection.changed_seq > self._changed_seq:  # Perhaps by a `clear` step.
            self._changed_seq, self._ask_due = call.state.collection.changed_seq, self.collecting
        if self._wordless:
            return self._recover_words(self._wordless)
        if reply and self._questions.hook_spoke is not None and not self.collecting:
            return self._after_hook()
        if call.state.collection.status not in ("open", "failed"):
            self._reset()
            return Progress.PASS
        if self._new_turns():
            self._proposed = None  # The caller's newer words come first.
            if reply is None:
                return Progress.PASS  # The client has yet to ask for a response.
        if self._proposed is not None:
            return self._check_proposal(self._proposed)
        if (reply or self._ask_due) and (turns := self._unread()):
            return self._read(turns)
        if reply and self._check_due:
            return self._check_routes(reply)
        if not self.collecting or (reply and self._needs_model(reply)):
            return Progress.PASS
        return self._ask() if reply or self._ask_due else Progress.PASS

    def _unread(self) -> list[Turn]:
        return self._readings.turns_since(max(self._read_seq, self._call.state.fields_seq))

    def _new_turns(self) -> bool:
        """Whether an unread turn was taken in this stage, and not on the way to it."""
        arrival = self._call.state.arrival
        return any(arrival is None or turn.seq > arrival.seq for turn in self._unread())

    def _read(self, turns: list[Turn]) -> Progress:
        readings, routing = self._readings, self._routing
        text = " ".join(turn.text or "" for turn in turns)
        if (reading := readings.read(text)) is None:
            return Progress.WAITING
        fields, led_here = self._call.active.stage.collect, not self._new_turns()
        chose = any(fields[name].type == "choice" for name in reading.values)
        if changed_language := not chose and asks_for_language(self._call, text):
            reading = FieldReading(act="greeting", plain=True)  # So the question comes again.
        free_text = any(fields[name].type in FREE_TEXT for name in reading.values)
        in_reply = self._questions.came_just_before(turns[-1])
        agrees = in_reply and self._agrees(reading)
        plain = reading.plain
        if not (led_here or agrees or (plain and not free_text)):
            if not routing.stays():
                return Progress.MOVED if self._call.state.handoff else Progress.WAITING
            # Words that look like a name may still be the topic of a route.
            if plain:
                if (likely := routing.prediction(self._call.state, [t.id for t in turns])) is None:
                    return Progress.WAITING
                plain = likely.route is None
        understood = led_here or changed_language or readings.answers(reading)
        if not understood and reading.act in (None, "greeting"):
            last = turns[-1]
            if last.spoken and (progress := self._read_again(last.id)) is not Progress.PASS:
                return progress
        unrouted, self._read_seq = self._agenda.take_unrouted(), turns[-1].seq
        self._questions.hook_spoke, self._ask_due = None, self.collecting
        if led_here:
            self._apply_values(reading, reading.values)
        elif agrees:
            self._ask_due, self._model_due = False, reading.act == "question"
            self._agenda.route_again(() if plain else unrouted)
            self._questions.confirm()
        else:
            self._apply(reading if in_reply else self._without_answer(reading), turns, plain=plain)
        return Progress.MOVED

    def _without_answer(self, reading: FieldReading) -> FieldReading:
        """A yes or no to some other line does no more than a greeting: the question comes again."""
        if reading.answer is None:
            return reading
        asked = self._call.state.collection.asked
        values = {n: v for n, v in reading.values.items() if n != asked or v is not reading.answer}
        return replace(reading, values=values, answer=None, act=reading.act or "greeting")

    def _agrees(self, reading: FieldReading) -> bool:
        """Whether the turn is a yes to values that were heard, and changes none of them."""
        collection = self._call.state.collection
        return (
            self.collecting
            and collection.asked == log.READ_BACK
            and reading.answer is True
            and not (reading.rejected or reading.disputed or self._questions.open_field())
            and all(collection.values.get(name) == v for name, v in reading.values.items())
            and self._questions.values_were_heard(self._partly_heard)
        )

    def _read_again(self, item_id: str) -> Progress:
        """Put a second transcript in place of the first, if it holds an answer."""
        if (text := self._readings.second_transcript(item_id)) is None:
            return Progress.WAITING
        first = self._call.turn(item_id).text or ""
        if not text or text == first:
            return Progress.PASS
        if (reading := self._readings.read(text)) is None:
            return Progress.WAITING
        # The words that a shorter transcript leaves out may have taken the yes back.
        cut_short = reading.answer and len(text.split()) < len(first.split()) - 1
        if cut_short or not self._readings.answers(reading):
            return Progress.PASS
        self._call.record(log.TurnRevised(item_id, text))
        return Progress.MOVED

    def _recover_words(self, item_id: str) -> Progress:
        known = item_id in self._call.state.history
        if (progress := self._read_again(item_id) if known else Progress.PASS) is Progress.WAITING:
            return progress
        self._wordless, detection = None, self._call.audio.turn_detection
        if progress is Progress.MOVED:
            self._read_seq = min(self._read_seq, self._call.turn(item_id).seq - 1)
            self._agenda.caller_spoke(item_id)
            if detection and detection.create_response:
                self._agenda.request_reply()
        return Progress.MOVED

    def _apply(self, reading: FieldReading, turns: list[Turn], *, plain: bool) -> None:
        call, questions = self._call, self._questions
        fields, asked = call.active.stage.collect, call.state.collection.asked
        routable = not plain and bool(self._routing.candidates("model"))
        held = {n: v for n, v in reading.values.items() if routable and fields[n].type in FREE_TEXT}
        # A turn that cut the model off was not for a route, or it would have been repeated.
        earlier, self._unconfirmed, self._missed = self._unconfirmed, held, None
        values = {n: v for n, v in {**earlier, **reading.values}.items() if n not in held}
        changed = self._apply_values(reading, values)
        if not self.collecting and not held:
            return
        optional = asked in fields and not fields[asked].required
        declined = reading.act == "skip" or (reading.answer is False and optional)
        # "No, Friday", when Friday was read back, leaves open what is wrong.
        objects = self._readings.confirming and reading.answer is False
        if reading.act == "question":
            self._model_due = True
        elif changed or held or reading.rejected or (reading.values and not objects):
            self._check_due = routable or self._routing.opened_for_model()
        elif reading.act == "wait":
            self._ask_due = False
            self._agenda.answer_with(call.lines.take_your_time)
        elif reading.act == "repeat":
            lines = self._readings.agent_lines(turns)[:-1]
            questions.preface = [line.text for line in lines if line.text and not line.cut]
        elif asked and optional and declined:
            call.record(log.FieldMissed(asked, "skipped"))
            self._check_due = routable
        elif self._readings.confirming and reading.answer is not None:
            self._check_due = routable
            if not reading.answer:
                if asked == log.WHICH_IS_WRONG:
                    call.record(log.FieldMissed(log.READ_BACK, "no_answer"))
                questions.ask_which_is_wrong()
        elif reading.act != "greeting":
            self._missed = asked
            # A capable model may make sense of it, propose a value, or take a route.
            self._model_due = call.active.traits.picks_routes and not plain
            if asked and not self._model_due:
                questions.preface = [call.lines.needed if declined else call.lines.not_understood]

    def _apply_values(self, reading: FieldReading, values: Mapping[str, Value]) -> bool:
        changed = self._questions.set_values({**dict.fromkeys(reading.disputed), **values})
        for name, why in reading.rejected.items():
            if self.collecting:
                self._questions.reject(name, why)
        self._ask_due |= self.collecting
        return changed

    def _check_proposal(self, proposed: Mapping[str, Any]) -> Progress:
        if (reading := self._readings.read("", proposed)) is None:
            return Progress.WAITING
        self._proposed = None
        if self._apply_values(reading, reading.values) or reading.rejected:
            self._missed = None
        self._unconfirmed = {n: v for n, v in self._unconfirmed.items() if n not in reading.values}
        return Progress.MOVED

    def _check_routes(self, reply: PendingReply) -> Progress:
        """Let the model see the turn. Its reply is used only if it calls a tool."""
        call = self._call
        plan = self._planner.reply(call.state, call.active, reply, self._agenda.tool_rounds)
        if draft := plan and self._drafts.begin(plan):
            self._drafts.discard(keep=draft)  # The check of an earlier turn may still be running.
        if plan is None or (draft and not draft.generated):
            return Progress.WAITING
        # A speech-to-speech model makes no drafts, so it has to answer aloud.
        self._check_due, self._model_due = False, self._model_due or not draft or bool(draft.calls)
        if not self._model_due:
            self._drafts.discard()
        return Progress.MOVED

    def _needs_model(self, reply: PendingReply) -> bool:
        state = self._call.state
        if self._model_due or reply.news or reply.cue or self._report_is_unheard():
            return True
        if reply.request and reply.request.overrides.instructions:
            return True
        last = next(reversed(state.history.values()), None)
        if last is None or last.seq < state.fields_seq or state.collection.asked is None:
            return False
        return last.name != RECORD_TOOL if isinstance(last, ToolUse) else last.role == "system"

    def _report_is_unheard(self) -> bool:
        """Whether the caller spoke before hearing a word of the reply to a delegate's report."""
        state = self._call.state
        items = visible(state, self._call.active) if state.untold_seq else ()
        return any(item.seq == state.untold_seq for item in items)

    def _ask(self) -> Progress:
        call, questions = self._call, self._questions
        questions.set_values(self._unconfirmed)
        self._unconfirmed = {}
        # A value may have opened a guard. Once all are in, the read-back and the hook come first.
        if questions.open_field() and not self._routing.stays():
            return Progress.MOVED if call.state.handoff else Progress.WAITING
        if missed := self._missed:
            counted = missed if missed in call.active.stage.collect else log.READ_BACK
            call.record(log.FieldMissed(counted, "no_answer"))
            if missed == log.WHICH_IS_WRONG:
                questions.ask_which_is_wrong()
        self._ask_due = self._check_due = False
        self._missed, questions.hook_spoke = None, None
        questions.ask_next()
        return Progress.MOVED

    def _after_hook(self) -> Progress:
        """The collection has ended, and its hook has left the call in this stage."""
        call, spoke = self._call, self._questions.hook_spoke
        if self._new_turns():
            self._questions.hook_spoke = None
            return Progress.MOVED
        capable = not call.active.traits.starter
        if capable and (not spoke or self._routing.opened_for_model()):
            return Progress.PASS
        if not self._routing.stays():
            return Progress.MOVED if call.state.handoff else Progress.WAITING
        if self._model_due:
            return Progress.PASS
        self._questions.hook_spoke = None
        self._agenda.answer_with("" if spoke else call.lines.thanks)
        return Progress.MOVED
