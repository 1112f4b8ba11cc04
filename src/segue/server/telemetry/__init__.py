"""Metrics, spans and log lines for the calls that this worker runs."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from segue.agent.model import Agent
from segue.analytics import timeline_events
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call import events, log
from segue.call.log.end_reasons import EndReason
from segue.server.calls.live_call import LiveCall, Observer
from segue.server.telemetry import logs
from segue.server.telemetry.metrics import OTHER, Metrics
from segue.settings import Settings
from segue.store.log_writer import LogWriter

if TYPE_CHECKING:
    from segue.server.telemetry.spans import CallSpans, Tracing

logger = logging.getLogger(__name__)


class Telemetry:
    """Holds the worker's metrics and its trace exporter, and makes an observer for each call."""

    def __init__(self, settings: Settings, log_writer: LogWriter) -> None:
        self.metrics = Metrics(log_writer)
        self.exposed = self.metrics.registry
        """What /metrics shows."""
        self._default_model = settings.llm.model
        self._tracing: Tracing | None = None
        if settings.traces.url:
            # The SDK and protobuf would slow every start, and most servers never use them.
            from segue.server.telemetry import spans

            self._tracing = spans.Tracing(settings.traces)

    @contextmanager
    def observe(self, live_call: LiveCall) -> Iterator[Observer]:
        """Watch a call for as long as it runs here."""
        spans = self._tracing.call(live_call.call) if self._tracing else None
        observer = _CallObserver(live_call, self.metrics, spans, self._default_model)
        with (
            logs.following(live_call.call.id, observer.timeline),
            self.metrics.live.track_inprogress(),
        ):
            try:
                yield Observer(observer.on_event, observer.on_entry)
            finally:
                observer.close()

    async def aclose(self) -> None:
        if self._tracing:
            await asyncio.to_thread(self._tracing.close)


class _CallObserver:
    """Builds one call's timeline from its entries, and reports each event as it completes."""

    def __init__(
        self,
        live_call: LiveCall,
        metrics: Metrics,
        spans: "CallSpans | None",
        default_model: str | None,
    ) -> None:
        self._default_model = default_model
        self._agents: dict[str, Agent] = {}
        self.timeline = TimelineBuilder()
        self._live_call, self._metrics, self._spans = live_call, metrics, spans
        self._reason: str = EndReason.SERVER_ERROR
        self._own_tools: set[str] = set()
        self._broken = False

    def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.TranscriptReady) and event.error:
            self._metrics.failed("transcription")
        elif isinstance(event, events.Notice) and event.code == "router_failed":
            self._metrics.failed("router")
        elif isinstance(event, events.Notice) and event.code == "provider_fallback":
            self._metrics.failed("fallback")

    def on_entry(self, entry: log.Entry) -> None:
        if not self._broken:
            try:
                self._note(entry)
            except Exception:  # Watching a call must never be what ends it.
                self._broken = True
                logger.exception("Call %s: its telemetry has stopped", self._live_call.call.id)

    def close(self) -> None:
        call = self._live_call.call
        agent = self.timeline.stays[0].agent if self.timeline.stays else call.agent
        self._metrics.ended(agent if call.version else OTHER, self._reason)
        logs.note(call.id, "call_ended", "ended (%s)", reason=self._reason)
        if self._spans:
            self._spans.close(self.timeline, self._reason)

    def _note(self, entry: log.Entry) -> None:
        timeline, call, fact = self.timeline, self._live_call.call, entry.fact
        stays = len(timeline.stays)
        event = timeline.add(entry)
        if len(timeline.stays) > stays:
            self._entered(timeline.stays[-1], fact)
        if (
            isinstance(fact, log.ToolCalled)
            and fact.name in self._live_call.runner.session().active.tools
        ):
            self._own_tools.add(fact.name)
        if isinstance(fact, log.TokensSpent):
            self._metrics.spent(timeline.stays[-1], timeline_events.Tokens.of(fact.usage))
        if event is None:
            return
        self._metrics.count(event, timeline, self._own_tools)
        if self._spans:
            self._spans.add(event, timeline, self._model(timeline.stays[event.stay]))
        if isinstance(event, timeline_events.EndEvent):
            self._reason = event.reason
        elif isinstance(event, timeline_events.HandoffEvent) and event.reason:
            text = "the handoff by %s was aborted (%s)"
            logs.note(call.id, "handoff_aborted", text, route=event.route, reason=event.reason)
        elif isinstance(event, timeline_events.ToolEvent) and event.status != "ok":
            name = event.name if event.name in self._own_tools else OTHER
            logs.note(call.id, "tool_failed", "tool %s gave %s", tool=name, status=event.status)

    def _model(self, stay: timeline_events.Stay) -> str | None:
        """Agents are kept, since an entry can arrive after a handoff has left its agent."""
        if self._live_call.is_open:
            active = self._live_call.runner.session().active.agent
            self._agents[active.name] = active
        agent = self._agents.get(stay.agent)
        if agent is None or stay.stage not in agent.stage_names:
            return None
        return agent.stage(stay.stage).model or (
            self._default_model if agent.pipeline == "cascade" else None
        )

    def _entered(self, stay: timeline_events.Stay, fact: log.Fact) -> None:
        if self._spans:
            self._spans.enter(self.timeline)
        if isinstance(fact, log.CallStarted):
            self._metrics.started(stay, self._live_call.call.kind)
        event = {log.CallStarted: "call_started", log.CallResumed: "call_resumed"}.get(
            type(fact), "stage_entered"
        )
        text = event.removeprefix("call_").replace("_", " ") + ": %s/%s"
        logs.note(self._live_call.call.id, event, text, agent=stay.agent, stage=stay.stage)
