"""Stored calls, laid out for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from math import floor, log10

from rich.cells import cell_len

from segue.agent.templates import as_text
from segue.analytics import timeline_events
from segue.analytics.bill import Bill, BillLine, Charge
from segue.analytics.collected import collections_of
from segue.analytics.export import escaped, marked_words, path_of
from segue.analytics.funnel import Funnel, FunnelResult
from segue.analytics.hidden_handoffs import Handoffs
from segue.analytics.listing import CallList
from segue.analytics.results import AnalysisResult
from segue.analytics.timeline import SentView, Timeline
from segue.display import counted

_ROLES = {"user": "caller", "assistant": "agent", "system": "note"}


def call_list(found: CallList) -> str:
    if not found.items:
        return "No calls."
    rows = [
        (
            *(call.id, f"{call.started_at:%F %T}", _agent(call.agent, call.version)),
            *(_clock(call.duration_ms), call.outcome, path_of(call)),
        )
        for call in found.items
    ]
    table = _table([("ID", "STARTED (UTC)", "AGENT", "LENGTH", "OUTCOME", "PATH"), *rows])
    return f"{table}\n{len(rows)} of {counted(found.total, 'call')}."


def timeline(call_timeline: Timeline) -> str:
    call, tokens = call_timeline.call, call_timeline.tokens
    ending = f"{call.outcome} ({call.end_reason})" if call.end_reason else call.outcome
    head = [
        f"{call.id}  {_agent(call.agent, call.version)}  {call.started_at:%F %T} UTC  {ending}",
        f"Path: {path_of(call)}",
        *([f"Collected: {_values(call_timeline.collected)}"] if call_timeline.collected else []),
        *(
            f"Fields of {each.stage}: {each.status}" + (f" at {each.field}" if each.field else "")
            for each in collections_of(call_timeline.stages)
        ),
        *(_analysis(call_timeline.analysis) if call_timeline.analysis else ()),
        f"Tokens: {tokens.input:,} in, {tokens.output:,} out, {tokens.wasted:,} wasted",
        *_cost(call_timeline.bill, call_timeline.handoffs),
        *(
            [f"Recording: {call_timeline.recording_s:.1f} s"]
            if call_timeline.recording_s is not None
            else []
        ),
    ]
    rows = [
        (_clock(event.at_ms), call_timeline.stages[event.stay].stage, label, text)
        for event in call_timeline.events
        for label, text in _describe(event)
    ]
    return "\n".join([*map(escaped, head), "", _table(rows)])


def _analysis(result: AnalysisResult) -> Iterator[str]:
    yield _with(f"Analysis {result.status}", result.summary or result.skip_reason or result.error)
    if result.outcome:
        yield _with(f"Judged as {result.outcome}", result.outcome_rationale)
    if found := {name: value for name, value in result.fields.items() if value is not None}:
        yield f"Results: {_values(found)}"


def view(sent: SentView) -> str:
    rows = [("instructions", line) for line in sent.instructions.split("\n")]
    for message in sent.messages:
        rows += [(message.role, message.text)] if message.text else []
        rows += [(message.role, f"{each.name}({each.arguments})") for each in message.tool_calls]
    rows += [("offered", f"{tool.name}: {tool.description}") for tool in sent.tools]
    return _table([*rows, *(("caveat", each) for each in sent.caveats)])


def funnel(found: Funnel) -> str:
    several = len({stage.agent_id for stage in found.stages}) > 1
    names = {s.id: f"{s.agent}/{s.stage}" if several else s.stage for s in found.stages}
    head = (
        "STAGE REACHED COMPLETED DROPPED FAILED LIVE ABORTED BAD_TOOLS LOOPS P50_MS P95_MS TOKENS"
    )
    rows: list[Sequence[object]] = [
        (
            names[s.id],
            *(cell.calls for cell in (s.reached, s.completed, s.dropped, s.failed, s.live)),
            *(cell.calls for cell in (s.aborted_handoffs, s.failed_tools, s.loops)),
            *("-" if ms is None else ms for ms in (s.waits.p50_ms, s.waits.p95_ms)),
            s.tokens.input + s.tokens.output + s.tokens.wasted,
        )
        for s in found.stages
    ]
    edges = [(f"{names[e.source]} > {names[e.target]}", e.calls) for e in found.edges]
    fields = [
        (names[s.id], f.name, *(c.calls for c in (f.asked, f.answered, f.reasked, f.gave_up)))
        for s in found.stages
        for f in s.fields
    ]
    totals = (
        f"{counted(found.calls.calls, 'call')}: {found.completed.calls:,} completed, "
        f"{found.dropped.calls:,} dropped, {found.failed.calls:,} failed, {found.live.calls:,} live"
    )
    cost = _cost(found.bill, found.handoffs)
    cost.insert(2, f"Per call: {_charge(found.bill.per_call)}")
    totals = "\n".join([totals, *map(escaped, cost if found.calls.calls else ())])
    tables = (
        [head.split(), *rows],
        [("HANDOFF", "CALLS"), *edges],
        [("STAGE", "FIELD", "ASKED", "ANSWERED", "REASKED", "GAVE_UP"), *fields],
        [("RESULT", "CALLS", "VALUES"), *map(_result_line, found.results)],
        [("FOR", "MODEL", "COST", "USED"), *map(_bill_line, found.bill.lines)],
    )
    return "\n\n".join([totals, *(_table(each) for each in tables if len(each) > 1)])


def _result_line(result: FunnelResult) -> tuple[object, ...]:
    counts = ", ".join(f"{value} {cell.calls:,}" for value, cell in result.values.items())
    return (
        result.name,
        result.calls,
        counts or ("-" if result.mean is None else f"mean {result.mean:g}"),
    )


def _cost(bill: Bill, handoffs: Handoffs) -> list[str]:
    parts = ("chat", "transcription", "speech")
    split = ", ".join(f"{name} {_charge(getattr(bill, name))}" for name in parts)
    lines = [
        f"Bill ({bill.currency}): {_charge(bill.total)}; {split}",
        f"Of that: wasted {_charge(bill.wasted)}, estimated {_charge(bill.estimated)}",
        *(f"Unpriced: {_unpriced(line)}" for line in bill.lines if line.cost is None),
    ]
    if (share := handoffs.hidden_share) is not None:
        decided = handoffs.hidden + handoffs.waited
        lines.append(
            f"Hidden: {handoffs.hidden:,} of the model's {decided:,} handoffs, {share:.0%}"
        )
    if handoffs.direct:
        lines.append(f"Handoffs by the router or a rule: {handoffs.direct:,}")
    return lines


def _charge(charge: Charge) -> str:
    if charge.unpriced:
        return f"{_money(charge.amount)} + unpriced" if charge.amount else "unpriced"
    return _money(charge.amount)


def _money(amount: float) -> str:
    """Three significant digits at least, since a call can cost a small part of a cent."""
    return f"{amount:,.{max(2, 2 - floor(log10(amount)))}f}" if amount else "0"


def _unpriced(line: BillLine) -> str:
    why = f"set {', '.join(line.missing)}" if line.missing else "the log does not name the model"
    return f"{line.kind}, {_model(line)}: {why}"


def _model(line: BillLine) -> str:
    return "/".join(filter(None, (line.provider, line.model))) or "unknown"


def _bill_line(line: BillLine) -> tuple[str, ...]:
    used = ", ".join(f"{amount:,} {unit}" for unit, amount in line.amounts.items())
    return (
        line.kind,
        _model(line),
        "unpriced" if line.cost is None else _money(line.cost),
        used or "-",
    )


def _describe(event: timeline_events.Event) -> Iterator[tuple[str, str]]:
    match event:
        case timeline_events.TurnEvent():
            wait = event.timing.wait_ms if event.timing else None
            notes = [f"[waited {wait} ms]"] * (wait is not None)
            notes += ["[cut off]"] * event.cut
            yield _ROLES[event.role], " ".join([marked_words(event), *notes])
        case timeline_events.ResponseEvent() if event.has_view or event.error:
            used = f"{event.tokens.input} in, {event.tokens.output} out"
            yield "response", _with(f"{event.id} {event.status}, {used}", event.error)
        case timeline_events.ToolEvent():
            yield "tool", _with(f"{event.name}({event.arguments}) {event.status}", event.output)
        case timeline_events.HandoffEvent():
            scores = ", ".join(f"{route} {score:.2f}" for route, score in event.scores.items())
            why = "".join(f" ({each})" for each in (event.when, scores) if each)
            text = f"to {event.to} by the {event.decider}{why}, {event.status}"
            text += ", hidden" if event.hidden else ""
            yield "handoff", _with(text, event.error or event.reason)
        case timeline_events.LanguageEvent():
            yield "language", f"{event.language}, set by the {event.by}"
        case timeline_events.DelegateEvent():
            yield "delegate", f"{event.name} {event.status}"
        case timeline_events.FieldAskedEvent():
            yield "asked", event.field
        case timeline_events.FieldsSetEvent():
            hidden = dict.fromkeys(event.values, "[private]")
            yield "collected", _values(hidden if event.private else event.values)
        case timeline_events.FieldMissedEvent():
            yield "missed", _with(event.field, event.reason)
        case timeline_events.CollectionEndEvent():
            yield "fields", _with(event.status, event.field)
        case timeline_events.HookEvent():
            yield "hook", _with(event.name, event.error)
        case timeline_events.TransferEvent():
            yield "transfer", _with(event.to, event.error)
        case timeline_events.DroppedTextEvent():
            why = f"{event.text} [{event.figure} is not grounded]"
            yield "not said", "[private]" if event.private else why
        case timeline_events.ResumeEvent():
            yield "resumed", "afresh" if event.afresh else ""
        case timeline_events.EndEvent():
            yield "ended", event.reason


def _values(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={as_text(value) or '[cleared]'}" for name, value in values.items())


def _with(text: str, detail: str | None) -> str:
    return f"{text}: {detail}" if detail else text


def _agent(name: str, version: int) -> str:
    return f"{name} v{version}" if version else name


def _clock(ms: int) -> str:
    tenths = ms // 100
    return f"{tenths // 600}:{tenths % 600 / 10:04.1f}"


def _table(rows: Sequence[Sequence[object]]) -> str:
    """Nothing is wrapped or cut short, so an id can always be copied."""
    cells = [[escaped(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in list(zip(*cells, strict=True))[:-1]]
    return "\n".join(
        "".join(
            cell + " " * (width + 2 - cell_len(cell))
            for cell, width in zip(row, widths, strict=False)
        )
        + row[-1]
        for row in cells
    )
