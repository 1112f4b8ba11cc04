"""Formats calls for other programs and terminals, escaping what a caller wrote."""

import json
import re

from segue.agent.templates import as_text
from segue.analytics.listing import CallLine
from segue.analytics.timeline import Timeline
from segue.analytics.timeline_events import Shown, TurnEvent

_CALL_COLUMNS = (
    *("id", "type", "channel", "agent", "version", "contact_key", "started_at", "ended_at"),
    *("duration_ms", "outcome", "end_reason", "path", "turns", "tokens"),
)
_ANALYSIS_COLUMNS = ("status", "outcome", "summary", "fields")
CSV_COLUMNS = (*_CALL_COLUMNS, "transcript", *(f"analysis_{name}" for name in _ANALYSIS_COLUMNS))

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A spreadsheet set to split on semicolons starts a cell after one, and a row at each line.
_FORMULA = re.compile('(?:^|(?<=[;\n]))(?=[^\\S\n]*(?:"[^\\S\n]*)*[-=+@－＝＋＠])')


def escaped(text: str) -> str:
    """On one line, with control characters written as escapes."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def json_line(shown: Shown) -> str:
    return json.dumps(shown.model_dump(mode="json"))


def path_of(call: CallLine) -> str:
    steps = (s.stage if s.agent == call.agent else f"{s.agent}/{s.stage}" for s in call.path)
    return " > ".join(steps)


def words_of(turn: TurnEvent) -> str:
    return "[private]" if turn.private else turn.text or ""


def marked_words(turn: TurnEvent) -> str:
    """With whatever a client has taken back, which must not vanish from the operator's record."""
    unheard = f" [truncated by the client: {turn.unheard.strip()}]" if turn.unheard else ""
    return words_of(turn) + unheard + " [deleted by the client]" * turn.deleted


def csv_row(timeline: Timeline) -> list[str]:
    turns = (e for e in timeline.events if isinstance(e, TurnEvent))
    values = timeline.call.model_dump(mode="json") | {"path": path_of(timeline.call)}
    cells = ["" if values[name] is None else escaped(str(values[name])) for name in _CALL_COLUMNS]
    cells.append("\n".join(f"{turn.role}: {escaped(marked_words(turn))}" for turn in turns))
    analysis = timeline.analysis.model_dump() if timeline.analysis else {}
    cells += [escaped(as_text(analysis.get(name) or None)) for name in _ANALYSIS_COLUMNS]
    return [_FORMULA.sub("'", cell) for cell in cells]
