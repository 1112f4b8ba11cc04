"""This worker's Prometheus metrics."""

from collections.abc import Collection
from typing import Generic, TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from segue.analytics import timeline_events
from segue.analytics.timeline_builder import TimelineBuilder
from segue.server.calls.loop_lag import LoopLag
from segue.server.calls.overload import Overload
from segue.store.log_writer import LogWriter

M = TypeVar("M", Counter, Histogram)

OTHER = "(other)"
MAX_SERIES = 1000
WAIT_BUCKETS = (0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30)

_AUTHORED = ("agent", "stage", "tool")


class _Bounded(Generic[M]):
    """A metric whose authored labels become `OTHER` once it has `MAX_SERIES` sets of them."""

    def __init__(
        self, kind: type[M], registry: CollectorRegistry, name: str, help: str, *labels: str
    ):
        options = {"buckets": WAIT_BUCKETS} if kind is Histogram else {}
        self._metric: M = kind(f"segue_{name}", help, labels, registry=registry, **options)  # type: ignore[arg-type]
        self._labels = labels
        self._series: dict[tuple[str, ...], M] = {}

    def __call__(self, *values: str) -> M:
        if values not in self._series and len(self._series) >= MAX_SERIES:
            pairs = zip(self._labels, values, strict=True)
            values = tuple(OTHER if label in _AUTHORED else value for label, value in pairs)
        if values not in self._series:
            encodable = (value[:200].encode(errors="replace").decode() for value in values)
            self._series[values] = self._metric.labels(*encodable)
        return self._series[values]


class Metrics:
    """Holds the counters and histograms. Each call's observer adds to them."""

    def __init__(self, log_writer: LogWriter) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.live = Gauge("segue_live_calls", "Calls that this worker runs.", registry=registry)
        Gauge(
            "segue_log_buffered_bytes", "Call logs that wait for the database.", registry=registry
        ).set_function(lambda: log_writer.buffered)
        self.webhook_backlog = Gauge(
            "segue_webhook_backlog", "Webhooks that wait to be sent.", registry=registry
        )

        def counter(name: str, help: str, *labels: str) -> _Bounded[Counter]:
            return _Bounded(Counter, registry, name, help, *labels)

        def seconds(name: str, help: str, *labels: str) -> _Bounded[Histogram]:
            return _Bounded(Histogram, registry, f"{name}_seconds", help, *labels)

        place = ("agent", "stage")
        self._started = counter("calls_started", "New calls.", "agent", "type")
        self._ended = counter("calls_ended", "Calls that stopped running here.", "agent", "reason")
        self._waits = seconds("turn_wait", "From a caller's turn to the first output.", *place)
        self._handoffs = counter("handoffs", "Handoffs, by source.", *place, "decider", "status")
        self._handoff_time = seconds("handoff", "Completed handoffs, start to end.", "decider")
        self._tools = counter("tool_calls", "Tool calls with a result.", "agent", "tool", "status")
        self._tool_time = seconds("tool", "From a tool's call to its result.", "agent", "tool")
        self._tokens = counter("tokens", "Model tokens.", *place, "kind")
        self._failures = counter("provider_failures", "Failures that a call met.", "kind")
        for kind in ("response", "transcription", "router", "fallback"):
            self._failures(kind)  # An alert on its rate needs the zero before the first one.

    def watch_load(self, lag: LoopLag, overload: Overload) -> None:
        Gauge(
            "segue_loop_lag_seconds", "How late the event loop runs.", registry=self.registry
        ).set_function(lambda: lag.seconds)
        Gauge(
            "segue_loop_busy_ratio", "The event loop's share of a core.", registry=self.registry
        ).set_function(lambda: lag.busy)
        overload.on_refusal = Counter(
            "segue_calls_shed", "New calls refused for overload.", registry=self.registry
        ).inc

    def started(self, stay: timeline_events.Stay, kind: str) -> None:
        self._started(_place(stay)[0], kind).inc()

    def ended(self, agent: str, reason: str) -> None:
        self._ended(agent, reason).inc()

    def failed(self, kind: str) -> None:
        self._failures(kind).inc()

    def spent(self, stay: timeline_events.Stay, tokens: timeline_events.Tokens) -> None:
        for kind, count in tokens:
            if count > 0:
                self._tokens(*_place(stay), kind).inc(count)

    def count(
        self, event: timeline_events.Event, timeline: TimelineBuilder, own_tools: Collection[str]
    ) -> None:
        """`own_tools` are those that an agent declares: a model or a client can name any other."""
        stay = timeline.stays[event.stay]
        place = agent, _ = _place(stay)
        match event:
            case timeline_events.ResponseEvent():
                self.spent(stay, event.tokens)
                if event.status == "failed":
                    self.failed("response")
                if event.answers and event.first_output_ms is not None:
                    turn = timeline.turns[event.answers]
                    wait = self._waits(*_place(timeline.stays[turn.stay]))
                    wait.observe((event.first_output_ms - turn.at_ms) / 1000)
            case timeline_events.WasteEvent():
                self.spent(stay, timeline_events.Tokens(wasted=event.tokens))
            case timeline_events.HandoffEvent():
                self._handoffs(*place, event.decider, event.status).inc()
                if event.status == "completed":
                    self._handoff_time(event.decider).observe(_seconds(event))
            case timeline_events.ToolEvent():
                name = event.name if stay.version and event.name in own_tools else OTHER
                self._tools(agent, name, event.status).inc()
                self._tool_time(agent, name).observe(_seconds(event))


def _place(stay: timeline_events.Stay) -> tuple[str, str]:
    """An agent that is no published version can be made up anew for each call."""
    return (stay.agent, stay.stage) if stay.version else (OTHER, OTHER)


def _seconds(event: timeline_events.HandoffEvent | timeline_events.ToolEvent) -> float:
    return ((event.ended_ms or event.at_ms) - event.at_ms) / 1000
