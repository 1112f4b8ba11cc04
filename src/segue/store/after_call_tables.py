"""The analyses of ended calls, and what is remembered of them for a returning caller."""

from sqlalchemy import Column, Index, Integer, Table

from segue.store.columns import AnyText, Json, Moment
from segue.store.tables import metadata, optional, part_of, required

analyses = Table(
    "analyses",
    metadata,
    part_of("call_id", "calls.id"),
    Column("seq", Integer, primary_key=True),
    *required(attempts=Integer, result=Json, used=Json),
    *optional(due_at=Moment),
    Index("analyses_due", "due_at"),
)
"""A row for each time that a call has ended. It has a `due_at` until it is finished."""

memories = Table(
    "memories",
    metadata,
    part_of("call_id", "calls.id"),
    *required(agent=AnyText, contact=AnyText, userdata=Json, at=Moment, expires_at=Moment),
    *optional(summary=AnyText),
    Index("memories_contact", "contact", "agent", "at"),
    Index("memories_expiry", "expires_at"),
)
