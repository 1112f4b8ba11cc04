"""The webhooks that are still to be sent."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "deliveries",
        Column("call_id", Text, ForeignKey("calls.id", ondelete="CASCADE"), primary_key=True),
        Column("seq", Integer, primary_key=True),
        Column("failures", Integer, nullable=False),
        Column("due_at", DateTime, nullable=False),
        Column("body", Text),
    )
    op.create_index("deliveries_due", "deliveries", ["due_at"])
