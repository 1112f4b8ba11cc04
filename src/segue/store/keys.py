"""API keys and call tokens. Only their hashes are kept."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, Table, delete, exists, func, insert, literal, select, update

from segue.store.columns import now
from segue.store.database import Database, insert_new
from segue.store.errors import NotFound
from segue.store.studio_logins import StudioLogins
from segue.store.tables import calls, keys, tokens

Scope = Literal["admin", "read", "call"]

TOKEN_PREFIX = "sgt_"
FIRST_KEY = "key_first"
SETTINGS_KEY = "key_settings"
TOKEN_KEPT = timedelta(days=1)
"""A token outlives its expiry and its call's last turn, since it may resume that call."""


def digest(secret: str) -> str:
    """A fast hash is enough: these secrets are random, not chosen."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    scope: Scope
    created_at: datetime = field(default_factory=now)
    revoked_at: datetime | None = None


@dataclass(frozen=True)
class Token:
    key_id: str
    call_id: str
    booking: dict[str, Any]
    expires_at: datetime
    origin: str | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    """Other column values for its call's row."""
    id: str = field(default_factory=lambda: f"tok_{secrets.token_hex(12)}")


_KEY = [column for column in keys.c if column.name != "digest"]
_TOKEN = [column for column in tokens.c if column.name != "digest"]


class Keys:
    """API keys and call tokens in the database."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self.passes = StudioLogins(database)

    async def create(self, name: str, scope: Scope) -> tuple[Key, str]:
        key, secret = Key(f"key_{secrets.token_hex(8)}", name, scope), _secret("sg_")
        add = insert(keys).values(**vars(key), digest=digest(secret))
        await self._db.write(lambda db: db.execute(add))
        return key, secret

    async def create_first(self) -> str | None:
        """An admin key, for only one of the workers that start on a new database."""
        secret = _secret("sg_")
        row = {**vars(Key(FIRST_KEY, "first", "admin")), "digest": digest(secret)}
        made = await self._db.write(
            lambda db: db.scalar(insert_new(db, keys).values(row).returning(keys.c.id))
        )
        return secret if made else None

    async def page(self, limit: int | None = None, offset: int = 0) -> list[Key]:
        query = select(*_KEY).order_by(keys.c.created_at, keys.c.id).limit(limit).offset(offset)
        return await self._db.read(lambda db: [Key(**r._asdict()) for r in db.execute(query)])

    async def revoke(self, id: str) -> Key:
        """Revoke the key, and delete its call tokens."""
        return Key(**await self._db.write(lambda db: revoke_in(db, keys, id)))

    async def find(self, secret: str) -> Key | None:
        query = select(*_KEY).filter_by(digest=digest(secret), revoked_at=None)
        row = await self._db.read(lambda db: db.execute(query).first())
        return Key(**row._asdict()) if row else None

    async def issue(self, token: Token) -> str:
        return await self._db.write(lambda db: add_token(db, token))

    async def find_token(self, secret: str) -> Token | None:
        query = select(*_TOKEN).filter_by(digest=digest(secret))
        row = await self._db.read(lambda db: db.execute(query).first())
        return Token(**row._asdict()) if row else None


def add_token(db: Connection, token: Token) -> str:
    """Store a token, and give its secret."""
    secret, long_ago = _secret(TOKEN_PREFIX), now() - TOKEN_KEPT
    in_use = exists().where(calls.c.id == tokens.c.call_id, calls.c.updated_at > long_ago)
    db.execute(delete(tokens).where(tokens.c.expires_at < long_ago, ~in_use))
    db.execute(insert(tokens).values(**vars(token), digest=digest(secret)))
    return secret


def revoke_in(db: Connection, table: Table, id: str) -> dict[str, Any]:
    """Revoke a key of either kind, delete its call tokens, and give its row."""
    revoked = func.coalesce(table.c.revoked_at, literal(now(), table.c.revoked_at.type))
    shown = [column for column in table.c if column.name != "digest"]
    change = update(table).filter_by(id=id).values(revoked_at=revoked).returning(*shown)
    if not (row := db.execute(change).first()):
        raise NotFound(f"There is no key '{id[:200]}'.")
    db.execute(delete(tokens).filter_by(key_id=id))
    return row._asdict()


def _secret(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)
