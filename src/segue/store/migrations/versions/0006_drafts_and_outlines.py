"""A draft has its own name, replaced drafts are kept, and a deleted version leaves an outline."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, Integer, Text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("definitions", Column("new_name", Text))
    op.create_index("definitions_new_name", "definitions", ["kind", "new_name"], unique=True)
    parent = ForeignKey("definitions.id", ondelete="CASCADE")
    op.create_table(
        "replaced_drafts",
        Column("definition_id", Text, parent, primary_key=True),
        Column("revision", Integer, primary_key=True),
        Column("draft", Text, nullable=False),
        Column("replaced_by", Text, nullable=False),
        Column("replaced_at", DateTime, nullable=False),
    )
    op.create_table(
        "outlines",
        Column("definition_id", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("outline", Text, nullable=False),
        Column("deleted_at", DateTime, nullable=False),
    )
