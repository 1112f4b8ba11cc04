"""Public keys, and the recent calls that count against their limits."""

from alembic import op
from sqlalchemy import BigInteger, Column, DateTime, ForeignKey, Integer, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "public_keys",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("name", "key", "agent_id", "origins")),
        Column("per_minute", Integer, nullable=False),
        Column("per_day", Integer, nullable=False),
        Column("calls", BigInteger, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("revoked_at", DateTime),
    )
    op.create_index("public_keys_key", "public_keys", ["key"], unique=True)
    op.create_table(
        "public_key_calls",
        Column("key_id", Text, ForeignKey("public_keys.id", ondelete="CASCADE"), primary_key=True),
        Column("number", BigInteger, primary_key=True),
        Column("at", DateTime, nullable=False),
    )
