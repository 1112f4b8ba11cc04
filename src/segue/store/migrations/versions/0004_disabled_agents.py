"""An agent can be closed to new calls."""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    column = Column("disabled", Boolean, nullable=False, server_default=false())
    op.add_column("definitions", column)
