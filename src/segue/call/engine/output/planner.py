"""Turns a queued line or the pending reply into the plan for a draft."""

from dataclasses import replace

from segue.agent import templates
from segue.agent.tools import Source
from segue.call import events
from segue.call.effects import FixedLine, Search
from segue.call.engine.agenda import PendingReply, QueuedLine
from segue.call.engine.cached_query import CachedQuery
from segue.call.engine.context import EngineContext
from segue.call.engine.output.drafts import Plan
from segue.call.engine.output.synthesis import SpeechSettings
from segue.call.inputs import CreateResponse, Failed, JobDone
from segue.call.log import Ask
from segue.call.log.state import CallState, Turn
from segue.call.prompt.context_policy import visible
from segue.call.prompt.grounding import Sources, rules_for
from segue.call.prompt.language import language_of
from segue.call.prompt.variables import worded_scope
from segue.call.prompt.view import build_view, voice_of
from segue.call.stage import ActiveStage


class Planner:
    """Holds the last few knowledge searches, so that a guess and the real reply share one."""

    def __init__(self, call: EngineContext) -> None:
        self._call, self._sources = call, Sources()
        self._knowledge = CachedQuery[tuple[tuple[Source, ...], str], tuple[str, ...]](
            call, lambda job, question: Search(job, *question), self._passages
        )

    def line(self, line: QueuedLine) -> Plan:
        call = self._call
        speech_settings = self._speech_settings(
            call.state, call.active, line.request or CreateResponse()
        )
        if speech_settings and not line.generated:
            fixed = FixedLine(call.active.agent.name, line.apology)
            speech_settings = replace(speech_settings, fixed=fixed)
        if not line.generated:
            return Plan(line.text, speech_settings)
        ask = Ask(cue=line.text, tools=False, speak=speech_settings is not None)
        return self._generated(call.state, call.active, speech_settings, ask)

    def reply(
        self, state: CallState, active: ActiveStage, reply: PendingReply, steps: int
    ) -> Plan | None:
        """The plan for `reply` in that stage, perhaps a predicted one. None during a search."""
        request, cue = reply.request or CreateResponse(), reply.cue
        speech_settings = self._speech_settings(state, active, request)
        passages: tuple[str, ...] | None = ()
        if greeting := reply.greeting:
            scope = worded_scope(state, active, aloud=bool(speech_settings and greeting.text))
            words = templates.render(greeting.text or greeting.prompt or "", scope)
            if not greeting.prompt:
                return Plan(words, speech_settings)
            cue = words
        elif active.stage.knowledge and state.untranscribed:
            return None
        elif active.stage.knowledge and (question := _question(state, active)):
            passages = self._knowledge.ask((active.stage.knowledge, question))
        if passages is None:
            return None
        tools = steps < self._call.limits.max_steps and not greeting
        ask = Ask(request.overrides, cue, tools, speech_settings is not None, passages)
        return self._generated(state, active, speech_settings, ask)

    def _generated(
        self, state: CallState, active: ActiveStage, speech: SpeechSettings | None, ask: Ask
    ) -> Plan:
        view = build_view(state, active, self._call.limits, ask)
        rules = None if view.voice else rules_for(state, active, self._sources)
        return Plan(view, speech, ask, rules)

    def _speech_settings(
        self, state: CallState, active: ActiveStage, request: CreateResponse
    ) -> SpeechSettings | None:
        audio = self._call.audio
        if not (audio.speak if request.speak is None else request.speak):
            return None
        voice = voice_of(state, active, request.overrides)
        return SpeechSettings(audio.output, voice, language_of(state, active))

    def _passages(self, answer: JobDone | Failed) -> tuple[str, ...]:
        if isinstance(answer, JobDone):
            return answer.passages
        self._call.emit(events.Notice("knowledge_failed", answer.error))
        return ()


def _question(state: CallState, active: ActiveStage) -> str | None:
    turns = (item for item in visible(state, active) if isinstance(item, Turn))
    return next((turn.text for turn in turns if turn.role == "user"), None)
