"""The funnel counts what calls used of each model, and which handoffs were hidden."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, DateTime, ForeignKey, Integer, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("hidden_handoffs", "waited_handoffs", "direct_handoffs"):
        op.add_column("visits", Column(name, BigInteger, nullable=False, server_default="0"))
    keys = {"role": Text, "provider": Text, "model": Text, "wasted": Boolean, "estimated": Boolean}
    tokens = (
        "input",
        "cached_input",
        "output",
        "audio_input",
        "cached_audio_input",
        "audio_output",
    )
    units = (*tokens, "audio_ms", "characters")
    op.create_table(
        "uses",
        Column("call_id", Text, ForeignKey("calls.id", ondelete="CASCADE"), nullable=False),
        Column("opener", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("started_at", DateTime, nullable=False),
        *(Column(name, kind, nullable=False) for name, kind in keys.items()),
        *(Column(unit, BigInteger) for unit in units),
    )
    op.create_index("uses_call", "uses", ["call_id"])
    op.create_index("uses_funnel", "uses", ["opener", *keys, "version", "started_at", *units])
    # The workers summarize every call again, and the old rows stay readable meanwhile.
    op.execute("UPDATE calls SET summarized = false")
