"""Each request to place a call, so that none is dialled twice."""

from alembic import op
from sqlalchemy import Column, DateTime, Text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "dials",
        Column("key", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("request", "call_id", "status")),
        Column("created_at", DateTime, nullable=False),
        Column("error", Text),
        Column("give_up_at", DateTime),
    )
    op.create_index("dials_created", "dials", ["created_at"])
    op.create_index("dials_give_up", "dials", ["give_up_at"])
