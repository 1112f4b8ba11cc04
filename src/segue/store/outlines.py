"""The outlines of deleted agent versions, kept for as long as a call may have used them."""

from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, delete, exists, select

from segue.agent.model import Agent
from segue.agent.outline import Outline, outline_of
from segue.store.columns import now
from segue.store.database import insert_new
from segue.store.tables import calls, outlines, versions


def make(db: Connection, id: str, number: int | None = None) -> list[dict[str, Any]]:
    """The rows for one version, or for all. It parses each, so do not hold a write lock."""
    query = select(versions.c.number).filter_by(definition_id=id)
    rows = []
    for each in [n for n in db.scalars(query) if number in (None, n)]:
        key = {"definition_id": id, "number": each}
        try:
            agent = Agent.model_validate(db.scalar(select(versions.c.compiled).filter_by(**key)))
        except ValidationError:
            continue  # A version that cannot be read must still be deletable.
        rows.append(key | {"outline": outline_of(agent).model_dump(mode="json")})
    return rows


def keep(db: Connection, rows: list[dict[str, Any]]) -> None:
    if rows:
        db.execute(insert_new(db, outlines), [row | {"deleted_at": now()} for row in rows])
    db.execute(delete(outlines).where(~exists().where(calls.c.started_at <= outlines.c.deleted_at)))


def find(db: Connection, id: str, number: int) -> Outline | None:
    found = db.scalar(select(outlines.c.outline).filter_by(definition_id=id, number=number))
    return Outline.model_validate(found) if found else None
