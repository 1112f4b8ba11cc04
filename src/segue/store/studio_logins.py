"""Studio's sign-in links and sessions. Revoking a key deletes those that it made."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select

from segue.store.columns import now
from segue.store.database import Database
from segue.store.tables import keys, tokens

_NO_CALL = ""


@dataclass(frozen=True)
class StudioLogin:
    key_id: str
    scope: str | None
    """None unless the key is stored and still valid."""
    seal: str


class StudioLogins:
    """Logins are rows of the `tokens` table, found by the digest of their secret."""

    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, digest: str, key_id: str, seal: str, lifetime: timedelta) -> None:
        row = {"id": f"pass_{secrets.token_hex(12)}", "digest": digest, "key_id": key_id}
        rest = {"call_id": _NO_CALL, "booking": {}, "columns": {"seal": seal}}

        def work(db: Connection) -> None:
            db.execute(
                delete(tokens).filter_by(call_id=_NO_CALL).where(tokens.c.expires_at < now())
            )
            db.execute(insert(tokens).values(**row, **rest, expires_at=now() + lifetime))

        await self._db.write(work)

    async def find(self, digest: str) -> StudioLogin | None:
        valid = (keys.c.id == tokens.c.key_id) & keys.c.revoked_at.is_(None)
        query = select(tokens.c.key_id, keys.c.scope, tokens.c["columns"]).outerjoin(keys, valid)
        query = query.where(tokens.c.digest == digest, tokens.c.expires_at > now())
        row = await self._db.read(lambda db: db.execute(query).first())
        return StudioLogin(row[0], row[1], row[2]["seal"]) if row else None

    async def remove(self, digest: str) -> bool:
        """Delete the login. Of concurrent attempts, only one returns True."""
        change = delete(tokens).filter_by(digest=digest, call_id=_NO_CALL).returning(tokens.c.id)
        return await self._db.write(lambda db: db.scalar(change)) is not None
