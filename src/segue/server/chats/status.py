"""A chat's status. It is kept in the call's row, since workers share nothing else."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from segue.call.log.end_reasons import EndReason, is_final
from segue.store.calls import CallRow

Status = Literal["running", "done", "error", "canceled"]

EXPIRY_S = 24 * 3600
ABANDONED_S = 60
"""With no heartbeat from its worker for this long, a turn counts as cut off."""
REMEMBERED = 200
OUTLASTS_END_CALL = "outlasts_end_call"
"""A key of the row's metadata. If it is true, `end_call` closes only the chat's window."""
CUT_OFF = "The answer was cut off."


@dataclass(frozen=True)
class ChatStatusRecord:
    created_at: float = 0
    turn: str | None = None
    """The newest message that a worker has taken on."""
    claimed_at: float = 0
    running: bool = False
    settled_at: float = 0
    superseded: dict[str, str] = field(default_factory=dict)
    """For the last few canceled messages, the one that took over."""
    cut_off: list[str] = field(default_factory=list)
    closed: str | None = None
    closed_at: float = 0

    @classmethod
    def of(cls, row: CallRow) -> "ChatStatusRecord":
        return cls(**row.metadata.get("chat", {}))

    def columns(self, row: CallRow) -> dict[str, Any]:
        return {"metadata": {**row.metadata, "chat": dict(vars(self))}}

    def settled(self, *, cut_off: bool) -> "ChatStatusRecord":
        lost = [self.turn] if cut_off and self.running and self.turn else []
        cut = [*self.cut_off, *lost][-REMEMBERED:]
        return replace(self, running=False, settled_at=time.time(), cut_off=cut)


def claim(row: CallRow, turn: str) -> ChatStatusRecord:
    """The status record once `turn` is the message being answered."""
    old = ChatStatusRecord.of(row)
    superseded = old.superseded
    if earlier := answering(row):
        superseded = superseded | {earlier: turn}
    elif old.running:
        old = old.settled(cut_off=True)
    # A message that was refused earlier may be coming again.
    kept = [(id, by) for id, by in superseded.items() if id != turn][-REMEMBERED:]
    cut = [id for id in old.cut_off if id != turn]
    return replace(
        old, turn=turn, claimed_at=time.time(), running=True, superseded=dict(kept), cut_off=cut
    )


def answering(row: CallRow) -> str | None:
    record = ChatStatusRecord.of(row)
    alive = time.time() - row.updated_at.timestamp() < ABANDONED_S
    return record.turn if record.running and alive else None


def quiet_s(row: CallRow) -> float:
    """How long it has been since the last message was answered."""
    record = ChatStatusRecord.of(row)
    return 0 if answering(row) else time.time() - max(record.claimed_at, record.settled_at)


def reopens(row: CallRow) -> bool:
    """Whether `end_call` has closed the window of a chat that outlasts it."""
    return row.end_reason == EndReason.ENDED and bool(row.metadata.get(OUTLASTS_END_CALL))


def ending(row: CallRow) -> tuple[str, float] | None:
    """Why and when the chat ended, if it has."""
    record = ChatStatusRecord.of(row)
    if record.closed:
        return record.closed, record.closed_at
    if row.ended_at and row.end_reason and is_final(row.end_reason) and not reopens(row):
        reason = "end_call" if row.end_reason == EndReason.ENDED else row.end_reason
        return reason, row.ended_at.timestamp()
    expires = max(record.claimed_at, row.started_at.timestamp()) + EXPIRY_S
    return ("expired", expires) if expires < time.time() else None


def outcome(row: CallRow, turn: str, error: str | None) -> tuple[Status, str | None]:
    """A turn's status and error, given any failure that the log shows."""
    record = ChatStatusRecord.of(row)
    if turn in record.superseded:
        return "canceled", None
    if turn == answering(row):
        return "running", None
    if turn in record.cut_off or (record.running and turn == record.turn):
        return "error", CUT_OFF
    return ("error" if error else "done"), error
