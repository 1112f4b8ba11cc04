"""The tables of public keys. A change here needs a migration."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table

from segue.store.columns import AnyText, Json, Moment
from segue.store.tables import metadata, optional, part_of, required

public_keys = Table(
    "public_keys",
    metadata,
    Column("id", AnyText, primary_key=True),
    *required(name=AnyText, key=AnyText, agent_id=AnyText, origins=Json),
    *required(per_minute=Integer, per_day=Integer, calls=BigInteger, created_at=Moment),
    *optional(revoked_at=Moment),
    Index("public_keys_key", "key", unique=True),
)

public_key_calls = Table(
    "public_key_calls",
    metadata,
    part_of("key_id", "public_keys.id"),
    Column("number", BigInteger, primary_key=True),
    *required(at=Moment),
)
"""When each of a key's latest calls began, as far back as its limits look."""
