"""From what the agent has to say to the plan for a draft."""

from segue.agent import templates
from segue.agent.tools import Source
from segue.call import events
from segue.call.effects import Search
from segue.call.engine.agenda import Debt, Line
from segue.call.engine.cached_query import Inquiry
from segue.call.engine.context import Call
from segue.call.engine.output.drafts import Plan
from segue.call.engine.output.synthesis import Delivery
from segue.call.inputs import Done, Failed, Request
from segue.call.log import Ask
from segue.call.log.state import CallState, Turn
from segue.call.prompt.context_policy import visible
from segue.call.prompt.variables import scope_of
from segue.call.prompt.view import build_view, hints_of, voice_of
from segue.call.stage import Placement


class Planner:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._knowledge = Inquiry[tuple[tuple[Source, ...], str], tuple[str, ...]](
            call, lambda job, question: Search(job, *question), self._passages
        )

    def line(self, line: Line) -> Plan:
        call = self._call
        delivery = self._delivery(call.state, call.here, Request())
        if not line.generated:
            return Plan(line.text, delivery)
        ask = Ask(cue=line.text, tools=False, speak=delivery is not None)
        return Plan(build_view(call.state, call.here, call.limits, ask), delivery, ask)

    def reply(self, state: CallState, here: Placement, debt: Debt, steps: int) -> Plan | None:
        """The plan for `debt` at `here`, where the call need not be yet. None during a search."""
        request, cue = debt.request or Request(), debt.cue
        delivery = self._delivery(state, here, request)
        passages: tuple[str, ...] | None = ()
        if greeting := debt.greeting:
            words = templates.render(greeting.text or greeting.prompt or "", scope_of(state, here))
            if not greeting.prompt:
                return Plan(words, delivery)
            cue = words
        elif here.stage.knowledge and state.untranscribed:
            return None
        elif here.stage.knowledge and (question := _question(state, here)):
            passages = self._knowledge.ask((here.stage.knowledge, question))
        if passages is None:
            return None
        tools = steps < self._call.limits.max_steps and not greeting
        ask = Ask(request.overrides, cue, tools, delivery is not None, passages)
        return Plan(build_view(state, here, self._call.limits, ask), delivery, ask)

    def _delivery(self, state: CallState, here: Placement, request: Request) -> Delivery | None:
        audio = self._call.audio
        if not (audio.speak if request.speak is None else request.speak):
            return None
        voice = voice_of(state, here, request.overrides)
        return Delivery(audio.output, voice, hints_of(state, here, "").language)

    def _passages(self, answer: Done | Failed) -> tuple[str, ...]:
        if isinstance(answer, Done):
            return answer.passages
        self._call.emit(events.Notice("knowledge_failed", answer.error))
        return ()


def _question(state: CallState, here: Placement) -> str | None:
    turns = (item for item in visible(state, here) if isinstance(item, Turn))
    return next((turn.text for turn in turns if turn.role == "user"), None)
