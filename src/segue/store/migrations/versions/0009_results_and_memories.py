"""The analyses of ended calls, their values in a shape to count, and what is remembered."""

from typing import Any

from alembic import op
from sqlalchemy import Column, DateTime, Double, ForeignKey, Integer, Text

revision = "0009"
down_revision = "0008"


def _call(*, primary_key: bool) -> Column[Any]:
    parent = ForeignKey("calls.id", ondelete="CASCADE")
    return Column("call_id", Text, parent, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "analyses",
        _call(primary_key=True),
        Column("seq", Integer, primary_key=True),
        Column("attempts", Integer, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("result", "used")),
        Column("due_at", DateTime),
    )
    op.create_index("analyses_due", "analyses", ["due_at"])
    op.create_table(
        "results",
        _call(primary_key=False),
        Column("opener", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("started_at", DateTime, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("name", "value")),
        Column("choice", Text),
        Column("number", Double),
    )
    op.create_index("results_call", "results", ["call_id"])
    op.create_index(
        "results_funnel", "results", ["opener", "name", "choice", "version", "started_at"]
    )
    op.create_table(
        "memories",
        _call(primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("agent", "contact", "userdata")),
        *(Column(name, DateTime, nullable=False) for name in ("at", "expires_at")),
        Column("summary", Text),
    )
    op.create_index("memories_contact", "memories", ["contact", "agent", "at"])
    op.create_index("memories_expiry", "memories", ["expires_at"])
