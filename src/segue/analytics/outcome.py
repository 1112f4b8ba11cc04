"""What it means for a call to complete or to drop."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from segue.analytics import timeline_events
from segue.call.log.end_reasons import EndReason, is_suspended
from segue.settings import Settings
from segue.store.calls import CallRow
from segue.store.columns import now

Outcome = Literal["live", "completed", "dropped", "failed"]

MIN_PATIENCE_S = 600

_BY_THE_AGENT = (EndReason.ENDED, EndReason.TRANSFERRED)
_BY_THE_SERVER = (EndReason.SERVER_ERROR, EndReason.TIME_LIMIT, EndReason.LOST, EndReason.FAILED)
_UNREACHED = (EndReason.BUSY, EndReason.NO_ANSWER, EndReason.VOICEMAIL)


def given_up_before(settings: Settings) -> datetime:
    """An open call whose log last changed before this time counts as abandoned."""
    return now() - timedelta(seconds=max(settings.resume_window_s, MIN_PATIENCE_S))


def end_reason(call: CallRow, given_up: datetime) -> str | None:
    """None while the call runs or waits to be resumed."""
    if call.end_reason and not is_suspended(call.end_reason):
        return call.end_reason
    if call.updated_at >= given_up:
        return None
    # A chat has no hang-up: its caller just stops writing.
    return EndReason.IDLE if call.kind == "chat" else EndReason.LOST


def caller_left(reason: str | None) -> bool:
    return reason is not None and reason not in (*_BY_THE_AGENT, *_BY_THE_SERVER, *_UNREACHED)


def judge(reason: str | None, *, last_stage: bool) -> Outcome:
    if reason is None:
        return "live"
    if reason in _BY_THE_SERVER:
        return "failed"
    if reason in _UNREACHED:
        return "dropped"
    return "completed" if last_stage or reason in _BY_THE_AGENT else "dropped"


def gave_up(events: Sequence[timeline_events.Event]) -> bool:
    """Whether the caller's last turn led to `on_failure`, or to a failed transfer or collection."""
    for event in reversed(events):
        match event:
            case timeline_events.TurnEvent(role="user"):
                return False
            case (
                timeline_events.HookEvent(name="on_failure")
                | timeline_events.TransferEvent(error=str())
                | timeline_events.CollectionEndEvent(status="failed")
            ):
                return True
    return False
