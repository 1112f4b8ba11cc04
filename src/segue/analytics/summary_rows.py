"""The rows that represent one call in lists and funnels: a pure function of its timeline."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Table

from segue.analytics import timeline_events
from segue.analytics.call_agents import node_id
from segue.analytics.field_marks import FieldMark, field_marks
from segue.analytics.hidden_handoffs import handoff_kind
from segue.analytics.outcome import gave_up, judge
from segue.analytics.results import result_rows, texts_of
from segue.analytics.timeline_builder import TimelineBuilder
from segue.analytics.usage import MAX_COUNT, CallUsage
from segue.call.log.end_reasons import EndReason
from segue.store import summary_tables
from segue.store.calls import CallRow

Row = dict[str, Any]
Mark = Literal["edge", "aborted_handoff", "failed_tool", "loop"] | FieldMark

MAX_NAME = 128
"""A model can make up any name for a tool, and it has to fit in a URL."""


@dataclass(frozen=True)
class VisitInfo:
    """What the agent's definition says about one visit to a stage."""

    agent_key: str
    last_stage: bool


def searchable(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def said_in(builder: TimelineBuilder) -> Iterator[str]:
    """What a search reads: the turns, and then the analysis."""
    turns = (each for each in builder.events if isinstance(each, timeline_events.TurnEvent))
    said = ((t.text or "") + (t.unheard or "") for t in turns if t.role != "system")
    return filter(None, (*said, *(texts_of(builder.result) if builder.result else ())))


def summarize(
    call: CallRow,
    opener: str,
    builder: TimelineBuilder,
    visit_infos: Sequence[VisitInfo],
    reason: str | None,
) -> dict[Table, list[Row]]:
    stays = builder.stays
    nodes = [
        node_id(info.agent_key, stay.stage) for stay, info in zip(stays, visit_infos, strict=True)
    ]
    # Leaving with fields unconfirmed is a drop, even from a stage with no way out.
    may_end = [
        info.last_stage and (stay.collection is None or stay.collection.status == "confirmed")
        for stay, info in zip(stays, visit_infos, strict=True)
    ]
    never_began = "failed" if reason else "live"
    outcome = judge(reason, last_stage=may_end[-1]) if stays else never_began
    if reason == EndReason.ENDED and gave_up(builder.events):
        outcome = "failed"
    cohort: Row = {"call_id": call.id, "opener": opener}
    cohort |= {"version": call.version, "started_at": call.started_at}
    marks = _marks(builder, nodes)
    marks.update(field_marks(builder, nodes, reason))

    visits: dict[str, Row] = {}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for index, (stay, node) in enumerate(zip(stays, nodes, strict=True)):
        # The last visit to a stage decides the call's outcome there.
        if index + 1 == len(stays):
            left: str = outcome
        elif stays[index + 1].came_by == "handoff":
            left = "moved_on"
        else:
            left = judge(EndReason.IDLE, last_stage=may_end[index])
        visits[node] = {"node": node, "agent": stay.agent, "stage": stay.stage, "outcome": left}
        counts[node].update({f"{kind}_tokens": count for kind, count in stay.tokens})
    for (node, kind, _), times in marks.items():
        counts[node][kind] += times
    waits: dict[str, list[str]] = defaultdict(list)
    for event in builder.events:
        if isinstance(event, timeline_events.TurnEvent) and event.timing:
            counts[nodes[event.stay]]["turns"] += 1
            if event.timing.wait_ms is not None:
                waits[nodes[event.stay]].append(str(event.timing.wait_ms))
        elif isinstance(event, timeline_events.HandoffEvent) and (kind_of := handoff_kind(event)):
            counts[nodes[event.stay]][f"{kind_of}_handoffs"] += 1
    for node, visit in visits.items():
        visit |= {name: _bounded(counts[node][name]) for name in _COUNTED}
        visit["waits"] = ",".join(waits[node]) or None

    summary = {
        "outcome": outcome,
        "end_reason": reason,
        "path": [[node, stay.agent] for stay, node in zip(stays, nodes, strict=True)],
        "duration_ms": stays[-1].ended_ms if stays else 0,
        "turns": sum(visit["turns"] for visit in visits.values()),
        "tokens": _bounded(sum(s.tokens.input + s.tokens.output + s.tokens.wasted for s in stays)),
    }
    results = result_rows(builder.result) if builder.result else ()
    said = "\n".join(said_in(builder))
    return {
        summary_tables.summaries: [cohort | summary],
        summary_tables.wordings: [{"call_id": call.id, "words": searchable(said)}],
        summary_tables.visits: [cohort | visit for visit in visits.values()],
        summary_tables.marks: [
            cohort
            | {"node": node, "stage": visits[node]["stage"]}
            | {"kind": kind, "name": name, "times": times}
            for (node, kind, name), times in marks.items()
        ],
        summary_tables.uses: [cohort | row for row in _use_rows(builder.usage)],
        summary_tables.results: [cohort | row for row in results],
    }


_COUNTED = (
    *("turns", "aborted_handoff", "failed_tool", "loop"),
    *("input_tokens", "output_tokens", "cached_tokens", "wasted_tokens"),
    *summary_tables.HANDOFF_COUNTS,
)


def _bounded(count: int) -> int:
    return min(max(count, 0), MAX_COUNT)


def _use_rows(usage: CallUsage) -> list[Row]:
    return [
        key._asdict() | {unit: _bounded(amounts[unit]) or None for unit in summary_tables.UNITS}
        for key, amounts in usage.amounts.items()
    ]


def _marks(builder: TimelineBuilder, nodes: Sequence[str]) -> Counter[tuple[str, Mark, str]]:
    marks: Counter[tuple[str, Mark, str]] = Counter()
    handed = [stay.came_by == "handoff" for stay in builder.stays]
    for index in range(1, len(nodes)):
        if handed[index]:
            marks[nodes[index - 1], "edge", nodes[index]] += 1
            if handed[index - 1] and nodes[index - 2] == nodes[index]:
                marks[nodes[index], "loop", nodes[index - 1]] += 1
    for event in builder.events:
        if isinstance(event, timeline_events.HandoffEvent) and event.status == "aborted":
            marks[nodes[event.stay], "aborted_handoff", event.route[:MAX_NAME]] += 1
        elif isinstance(event, timeline_events.ToolEvent) and event.status in ("error", "unknown"):
            name = event.name[:MAX_NAME].encode(errors="replace").decode()
            marks[nodes[event.stay], "failed_tool", name] += 1
    return marks
