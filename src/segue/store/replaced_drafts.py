"""The drafts that newer ones have replaced, so that no write loses anybody's work."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select

from segue.store.columns import now
from segue.store.tables import MAX_NUMBER, replaced_drafts

MAX_KEPT = 50
"""For each agent or tool."""

Cause = Literal["save", "rollback", "publish"]

_row = replaced_drafts.c


@dataclass(frozen=True)
class ReplacedDraft:
    revision: int
    replaced_by: Cause
    replaced_at: datetime


def keep(db: Connection, id: str, revision: int, draft: dict[str, Any], cause: Cause) -> None:
    about = vars(ReplacedDraft(revision, cause, now()))
    db.execute(insert(replaced_drafts).values(definition_id=id, draft=draft, **about))
    newest = select(_row.revision).filter_by(definition_id=id).order_by(_row.revision.desc())
    too_old = _row.revision.not_in(newest.limit(MAX_KEPT).correlate(None))
    db.execute(delete(replaced_drafts).where(_row.definition_id == id, too_old))


def listed(db: Connection, id: str) -> list[ReplacedDraft]:
    query = select(_row.revision, _row.replaced_by, _row.replaced_at).filter_by(definition_id=id)
    return [ReplacedDraft(*row) for row in db.execute(query.order_by(_row.revision.desc()))]


def find(db: Connection, id: str, revision: int) -> dict[str, Any] | None:
    query = select(_row.draft).filter_by(definition_id=id, revision=revision)
    return db.scalar(query) if 0 < revision <= MAX_NUMBER else None
