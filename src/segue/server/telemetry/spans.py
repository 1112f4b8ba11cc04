"""OpenTelemetry spans, timed by the log: a call, its stages, and what happened in each."""

import hashlib
import time
from typing import Any

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode, set_span_in_context

from segue import __version__
from segue.analytics import timeline_events
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call.log.end_reasons import EndReason
from segue.server.telemetry import gen_ai
from segue.settings.operations import Traces
from segue.store.calls import CallRow

EXPORT_TIMEOUT_S = 5
MAX_TEXT = 4096

Attributes = dict[str, Any]


class _Ids(RandomIdGenerator):
    """A call's trace id comes from its own, so a resumed call stays in one trace on any worker."""

    trace_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id


class Tracing:
    """Holds the tracer and its exporter, and decides which calls are sampled."""

    def __init__(self, settings: Traces) -> None:
        self.content, self._sample, self.ids = settings.content, settings.sample, _Ids()
        own = Resource.create({"service.name": "segue", "service.version": __version__})
        self._provider = TracerProvider(
            ALWAYS_ON,
            own.merge(OTELResourceDetector().detect()),
            shutdown_on_exit=False,
            id_generator=self.ids,
        )
        headers = {name: value.get_secret_value() for name, value in settings.headers.items()}
        exporter = OTLPSpanExporter(settings.url, headers=headers, timeout=EXPORT_TIMEOUT_S)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self.tracer = self._provider.get_tracer("segue", __version__)

    def call(self, call: CallRow) -> "CallSpans | None":
        trace_id = int.from_bytes(hashlib.sha256(call.id.encode()).digest()[:16])
        return CallSpans(self, call, trace_id) if trace_id < self._sample * 2**128 else None

    def close(self) -> None:
        """Blocks while the last spans are sent."""
        self._provider.shutdown()


class CallSpans:
    """Holds one call's open root and stage spans. Timeline events add finished spans under them."""

    def __init__(self, tracing: Tracing, call: CallRow, trace_id: int) -> None:
        self._tracing, self._call, self._trace_id = tracing, call, trace_id
        self._origin_ns = time.time_ns()
        self._root: Span | None = None
        self._stages: list[Span] = []

    def enter(self, timeline: TimelineBuilder) -> None:
        stay = timeline.stays[-1]
        if self._root is None:
            self._origin_ns = time.time_ns() - stay.started_ms * 10**6
            self._root = self._begin(stay.started_ms)
        if self._stages:
            self._stages[-1].end(self._ns(stay.started_ms))
        place = {"agent": stay.agent, "agent.version": stay.version, "stage": stay.stage}
        span = self._start(f"stage {stay.stage}", self._root, stay.started_ms, place)
        _describe(span, gen_ai.agent(stay.agent, stay.version))
        self._stages.append(span)

    def add(
        self, event: timeline_events.Event, timeline: TimelineBuilder, model: str | None
    ) -> None:
        """`model` is the one that the event's stage asks for."""
        match event:
            case timeline_events.ResponseEvent():
                if event.answers:
                    self._turn(timeline.turns[event.answers], event.ended_ms)
                said = timeline.turns.get(event.turn_id or "")
                facts: Attributes = {"response.id": event.id, "status": event.status}
                facts |= {f"tokens.{kind}": n for kind, n in event.tokens if kind != "wasted"}
                content = {"text": said.text if said else None, "error": event.error}
                standard, failed = gen_ai.response(event, model), event.status == "failed"
                self._span("response", event, facts, content, standard, failed=failed)
            case timeline_events.ToolEvent():
                facts = {"tool": event.name[:64], "runner": event.runner, "status": event.status}
                content = {"arguments": event.arguments, "output": event.output}
                failed = event.status != "ok"
                self._span(
                    f"tool {event.name[:64]}",
                    event,
                    facts,
                    content,
                    gen_ai.tool(event),
                    failed=failed,
                )
            case timeline_events.HandoffEvent():
                facts = event.model_dump(include={"route", "to", "decider", "status", "reason"})
                failed = event.reason == "error"
                self._span("handoff", event, facts, {"error": event.error}, {}, failed=failed)
            case timeline_events.DelegateEvent():
                failed = event.status in ("failed", "timeout", "unknown_target")
                facts = {"delegate": event.name[:64], "status": event.status}
                self._span("delegate", event, facts, {}, gen_ai.delegate(event), failed=failed)

    def close(self, timeline: TimelineBuilder, reason: str) -> None:
        end = self._ns(timeline.stays[-1].ended_ms) if timeline.stays else None
        for turn in timeline.turns.values():
            if turn.timing and turn.timing.response_id is None:
                self._turn(turn, turn.timing.transcribed_ms or turn.at_ms)
        if self._stages:
            self._stages[-1].end(end)
        root = self._root or self._begin(0)
        root.set_attribute("segue.end_reason", reason)
        if reason == EndReason.SERVER_ERROR:
            root.set_status(StatusCode.ERROR)
        root.end(end)

    def _begin(self, at_ms: int) -> Span:
        call, self._tracing.ids.trace_id = self._call, self._trace_id
        facts = {"agent": call.agent, "agent.version": call.version, "call.type": call.kind}
        return self._start("call", None, at_ms, facts)

    def _turn(self, turn: timeline_events.TurnEvent, end_ms: int) -> None:
        assert turn.timing
        facts = {"turn.id": turn.id, "spoken": turn.spoken, "wait_ms": turn.timing.wait_ms}
        facts |= self._content(turn, {"text": turn.text})
        span = self._start("turn", self._stages[turn.stay], turn.at_ms, facts)
        for name in ("transcribed", "drafted", "first_token", "first_output"):
            if (at := getattr(turn.timing, f"{name}_ms")) is not None:
                span.add_event(name, timestamp=self._ns(at))
        span.end(self._ns(end_ms))

    def _span(
        self,
        name: str,
        event: timeline_events.ResponseEvent
        | timeline_events.ToolEvent
        | timeline_events.HandoffEvent
        | timeline_events.DelegateEvent,
        facts: Attributes,
        content: Attributes,
        standard: gen_ai.Attributes,
        *,
        failed: bool,
    ) -> None:
        facts |= self._content(event, content)
        span = self._start(name, self._stages[event.stay], event.at_ms, facts)
        _describe(span, standard)
        if failed:
            span.set_status(StatusCode.ERROR)
        span.end(self._ns(event.ended_ms or event.at_ms))

    def _content(self, event: timeline_events.TimelineEvent, content: Attributes) -> Attributes:
        return {"private": True} if event.private else content if self._tracing.content else {}

    def _start(self, name: str, parent: Span | None, at_ms: int, facts: Attributes) -> Span:
        attributes = {
            f"segue.{key}": _text(value) if isinstance(value, str) else value
            for key, value in {"call.id": self._call.id, **facts}.items()
            if value is not None
        }
        attributes["gen_ai.conversation.id"] = self._call.conversation_id
        context = set_span_in_context(parent, Context()) if parent else Context()
        return self._tracing.tracer.start_span(
            _text(name), context, attributes=attributes, start_time=self._ns(at_ms)
        )

    def _ns(self, ms: int) -> int:
        return self._origin_ns + ms * 10**6


def _describe(span: Span, standard: gen_ai.Attributes) -> None:
    for key, value in standard.items():
        if value is not None:
            span.set_attribute(f"gen_ai.{key}", _text(value) if isinstance(value, str) else value)


def _text(text: str) -> str:
    """Protobuf refuses a lone surrogate, and the whole batch would be lost with it."""
    return text[:MAX_TEXT].encode(errors="replace").decode()
