"""The tables as they are now. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    false,
)

from segue.store.columns import AnyText, Json, Moment

MAX_NUMBER = 2**31 - 1

metadata = MetaData()


def required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def optional(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind) for name, kind in types.items()]


def part_of(name: str, parent: str) -> Column[str]:
    return Column(name, AnyText, ForeignKey(parent, ondelete="CASCADE"), primary_key=True)


definitions = Table(
    "definitions",
    metadata,
    Column("id", AnyText, primary_key=True),
    *required(kind=AnyText, name=AnyText, draft=Json, revision=Integer, last_version=Integer),
    *required(created_at=Moment, updated_at=Moment),
    *optional(published_version=Integer, published_at=Moment, new_name=AnyText),
    Column("disabled", Boolean, nullable=False, server_default=false()),
    Index("definitions_name", "kind", "name", unique=True),
    Index("definitions_new_name", "kind", "new_name", unique=True),
)
"""A row for each agent or stored tool, with its draft and the number of its live version."""

replaced_drafts = Table(
    "replaced_drafts",
    metadata,
    part_of("definition_id", "definitions.id"),
    Column("revision", Integer, primary_key=True),
    *required(draft=Json, replaced_by=AnyText, replaced_at=Moment),
)

versions = Table(
    "versions",
    metadata,
    part_of("definition_id", "definitions.id"),
    Column("number", Integer, primary_key=True),
    *required(source=Json, compiled=Json, notes=Json, published_at=Moment),
)
"""`source` is as submitted. `compiled` is native, with its tools and knowledge written in."""

outlines = Table(
    "outlines",
    metadata,
    Column("definition_id", AnyText, primary_key=True),
    Column("number", Integer, primary_key=True),
    *required(outline=Json, deleted_at=Moment),
)
"""What calls' timelines need of a deleted version: its routes' conditions and its last stages."""

links = Table(
    "links",
    metadata,
    part_of("definition_id", "definitions.id"),
    Column("number", Integer, primary_key=True),
    Column("target", AnyText, primary_key=True),
    Index("links_target", "target"),
)
"""A row for each agent or tool that a version needs."""

calls = Table(
    "calls",
    metadata,
    Column("id", AnyText, primary_key=True),
    *required(kind=AnyText, channel=AnyText, agent=AnyText, version=Integer, owner=AnyText),
    *required(booking=Json, metadata=Json, epoch=Integer, listed=Boolean, recorded=Boolean),
    *required(conversation_id=AnyText, started_at=Moment, updated_at=Moment),
    *optional(agent_id=AnyText, token_id=AnyText, contact=AnyText),
    *optional(ended_at=Moment, end_reason=AnyText),
    # Any change to a call, or to its log, resets this, so that it is summarized again.
    Column("summarized", Boolean, nullable=False, server_default=false(), onupdate=False),
    Index("calls_summarized", "summarized", "started_at"),
    Index("calls_started", "started_at", "id"),
    Index("calls_agent", "agent_id", "started_at"),
    Index("calls_conversation", "conversation_id"),
    Index("calls_contact", "contact"),
)

entries = Table(
    "entries",
    metadata,
    part_of("call_id", "calls.id"),
    Column("seq", Integer, primary_key=True),
    *required(at_ms=BigInteger, kind=AnyText, fields=AnyText),
    *optional(private=AnyText),
)
"""A row for each fact in a call's log."""

deliveries = Table(
    "deliveries",
    metadata,
    part_of("call_id", "calls.id"),
    Column("seq", Integer, primary_key=True),
    *required(failures=Integer, due_at=Moment),
    *optional(body=AnyText),
    Index("deliveries_due", "due_at"),
)
"""A row for each webhook that is still to be sent."""

keys = Table(
    "keys",
    metadata,
    Column("id", AnyText, primary_key=True),
    *required(name=AnyText, digest=AnyText, scope=AnyText, created_at=Moment),
    *optional(revoked_at=Moment),
    Index("keys_digest", "digest", unique=True),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", AnyText, primary_key=True),
    *required(digest=AnyText, key_id=AnyText, call_id=AnyText, booking=Json, columns=Json),
    *required(expires_at=Moment),
    *optional(origin=AnyText),
    Index("tokens_digest", "digest", unique=True),
    Index("tokens_expiry", "expires_at"),
)
