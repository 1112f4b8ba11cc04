"""Drafts: generations that make no event, history or tool run until they are promoted."""

from dataclasses import dataclass, field, replace

from segue.call import log
from segue.call.effects import Generate
from segue.call.engine.context import EngineContext
from segue.call.engine.output.screen import Screen
from segue.call.engine.output.synthesis import SpeechSettings, Synthesis
from segue.call.inputs import Failed, Generated
from segue.call.meter import Meter, Use
from segue.call.ports import Finish, ToolCall, ToolCallStarted, Usage, View
from segue.call.prompt import token_budget
from segue.call.prompt.grounding import ReplyRules

MAX_CHARACTERS = 100_000
MAX_CALLS = 32


@dataclass(frozen=True, slots=True)
class Plan:
    """All that decides what a draft will be. Equal plans can share one draft."""

    source: View | str
    """A view to generate from, or fixed words."""
    speech_settings: SpeechSettings | None
    ask: log.Ask | None = field(default=None, compare=False)
    rules: ReplyRules | None = None


class Draft:
    """Holds one generation's text, tool calls and audio, as its jobs deliver them."""

    def __init__(self, call: EngineContext, plan: Plan) -> None:
        self.view = plan.source if isinstance(plan.source, View) else None
        self.plan = plan
        self.text = ""
        """What may be sent, which is less than the model wrote if its rules dropped some."""
        self.calls: list[ToolCall] = []
        self.begun_call: ToolCallStarted | None = None
        """The latest tool call that the model has begun, or finished."""
        self.finish: Finish | None = None
        self.error: str | None = None
        self.made_at = call.now
        self.first_token_at: float | None = None
        self._call, self._meter = call, Meter()
        self._own_voice = bool(self.view and self.view.voice)
        settings = plan.speech_settings
        self.speech = (
            Synthesis(
                call, settings, self._meter, own_voice=self._own_voice, streamed=bool(self.view)
            )
            if settings
            else None
        )
        self.screen = (
            Screen(plan.rules, self.view, spoken=bool(settings))
            if plan.rules and self.view
            else None
        )
        self._written = 0
        self._stopped = False
        self._job = call.new_id("gen")
        if isinstance(plan.source, View):
            form = plan.speech_settings.format if plan.speech_settings else call.audio.output
            call.start(Generate(self._job, plan.source, form, self._meter), self._on_chunk)
        else:
            self._add(plan.source)
            self._add(Finish())

    @property
    def generated(self) -> bool:
        return self.finish is not None or self.error is not None

    @property
    def failure(self) -> str | None:
        return self.error or (self.speech.error if self.speech else None)

    @property
    def usage(self) -> Usage:
        """An estimate if the stream was cut off, since it then reports none."""
        if self.finish or not self.view or self._refused:
            return (self.finish or Finish()).usage
        return self._estimate(self.view)

    @property
    def estimated(self) -> bool:
        return not self._refused and (self.finish is None or self._stopped)

    @property
    def _refused(self) -> bool:
        """The request failed before any output, and so is not charged for."""
        return self.error is not None and self.first_token_at is None

    def take_used(self) -> tuple[Use, ...]:
        """What its generation and its speech are charged for, once it is over."""
        speech, model = self._meter.take(), self._meter.asked
        if not (model and self.view) or self._refused:
            return speech
        if self.finish and (reported := self.finish.usage.amounts()):
            return Use(model, reported, self._stopped), *speech
        # Some services report no usage even for a whole reply.
        return Use(model, self._estimate(self.view).amounts(), estimated=True), *speech

    def _estimate(self, view: View) -> Usage:
        texts = [view.instructions, *(message.text for message in view.messages)]
        texts += [f"{tool.name}{tool.description}{tool.parameters}" for tool in view.tools]
        written = self._written + sum(len(call.name + call.arguments) for call in self.calls)
        return Usage(sum(map(token_budget.tokens, texts)), written // 4)

    def advance(self, *, opening_only: bool = False) -> None:
        if self.speech:
            self.speech.advance(opening_only=opening_only)

    def speak_phrase(self) -> None:
        """Synthesize the start of the unfinished sentence, if nothing else is waiting to be."""
        if not (self.speech and self.speech.made) or self.generated:
            return
        if self.screen:
            self._pass(self.screen.take_phrase())
        else:
            for phrase in self.speech.take_phrase():
                self.speech.add_piece(phrase)

    def cancel(self) -> None:
        self._call.cancel(self._job)
        if self.speech:
            self.speech.cancel()

    def _on_chunk(self, answer: Generated | Failed) -> None:
        if isinstance(answer, Generated):
            if self.first_token_at is None:
                self.first_token_at = self._call.now
            self._add(answer.chunk)
            if self._written > MAX_CHARACTERS or len(self.calls) > MAX_CALLS:
                self._call.cancel(self._job)
                self._add(Finish(reason="max_output_tokens"))
            elif self.screen and self.screen.full and not (self.finish or self._may_call):
                self._call.cancel(self._job)
                self._stopped = True
                self._add(Finish(self.usage))
            return
        self.error = answer.error
        if self.speech:
            self.speech.close(whole=False)

    @property
    def _may_call(self) -> bool:
        """A tool call comes after the words, so such a model is left to finish, unheard."""
        return bool(self.view and self.view.tools and self.view.tool_choice != "none")

    def _add(self, chunk: str | bytes | ToolCallStarted | ToolCall | Finish) -> None:
        if isinstance(chunk, str):
            self._written += len(chunk)
            if self.screen:
                self._pass(self.screen.push(chunk))
                return
            self.text += chunk
            if self.speech:
                self.speech.add_text(chunk)
        elif isinstance(chunk, bytes):
            if self.speech and self._own_voice:
                self.speech.add_audio(chunk)
        elif isinstance(chunk, ToolCallStarted):
            self.begun_call = chunk
        elif isinstance(chunk, ToolCall):
            self.calls.append(chunk)
            self.begun_call = ToolCallStarted(chunk.name, chunk.arguments)
        else:
            if self.screen:
                if self.screen.full and not self.calls:
                    chunk = replace(
                        chunk, reason="stop"
                    )  # It lost only words that were not wanted.
                self._pass(self.screen.close(calls_tool=bool(self.calls)))
            self.finish = chunk
            if self.speech:
                self.speech.close(whole=True)

    def _pass(self, pieces: list[str]) -> None:
        for piece in pieces:
            self.text += piece
            if self.speech:
                self.speech.add_piece(piece)


class Drafts:
    """Holds the drafts made ahead of need. One is used only if its plan proves exactly right."""

    def __init__(self, call: EngineContext, max_drafts: int) -> None:
        self._call, self._limit = call, max_drafts + 1  # The active stage's own is no guess.
        self._ahead: list[Draft] = []
        self._unspoken: set[Draft] = set()

    def begin(self, plan: Plan, *, speak: bool = True) -> Draft | None:
        """Without `speak`, nothing is synthesized until it is taken, or begun again with it."""
        # A speech-to-speech model holds the conversation itself, so it cannot try alternatives.
        if self._call.active.traits.hears:
            return None
        if (draft := next((each for each in self._ahead if each.plan == plan), None)) is None:
            self._ahead.append(draft := Draft(self._call, plan))
            self._unspoken.add(draft)
            if len(self._ahead) > self._limit:
                self._waste(self._ahead.pop(0))
        if speak:
            self._unspoken.discard(draft)
        return draft

    def take(self, plan: Plan) -> Draft:
        draft = next((d for d in self._ahead if d.plan == plan and not d.failure), None)
        if draft:
            self._ahead.remove(draft)
            self._unspoken.discard(draft)
        elif self._call.active.traits.shares_cpu:
            self.discard()
        return draft or Draft(self._call, plan)

    def discard(self, keep: Draft | None = None) -> None:
        wasted, self._ahead = self._ahead, [draft for draft in self._ahead if draft is keep]
        for draft in reversed(wasted):
            if draft is not keep:
                self._waste(draft)

    def advance(self) -> None:
        for draft in self._ahead:
            if draft not in self._unspoken:
                draft.advance(opening_only=True)

    def _waste(self, draft: Draft) -> None:
        draft.cancel()
        self._unspoken.discard(draft)
        if (used := draft.take_used()) or draft.view:
            self._call.record(log.DraftWasted(draft.usage, draft.estimated, used))
