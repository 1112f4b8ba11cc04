"""Keys that a web page may show. All that one can do is get call tokens, within its limits."""

import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import Connection, delete, insert, select, update

from segue.agent.schema import Schema, Text, Whole
from segue.errors import SegueError
from segue.store.columns import now
from segue.store.database import Database
from segue.store.errors import NotFound
from segue.store.keys import Token, add_token, revoke_in
from segue.store.public_key_tables import public_key_calls, public_keys

ID_PREFIX, KEY_PREFIX = "pub_", "sgp_"
PER_MINUTE, PER_DAY, MAX_LIMIT = 10, 200, 1_000_000

_ORIGIN = re.compile(
    r"(https?)://((?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?/?"
)


def _as_browsers_send_it(origin: str) -> str:
    if not (parts := _ORIGIN.fullmatch(origin.strip().lower())):
        raise ValueError("should be like https://shop.example or https://*.shop.example")
    scheme, host, port = parts.groups()
    if not host.isascii():
        raise ValueError("should give its host in ASCII, in the xn-- form")
    usual = port is None or int(port) == (443 if scheme == "https" else 80)
    return f"{scheme}://{host}" + ("" if usual else f":{int(port)}")


Origin = Annotated[str, Field(max_length=300), AfterValidator(_as_browsers_send_it)]


class NewPublicKey(Schema):
    name: Text = Field(max_length=200)
    agent_id: Text
    """A stored agent's id or name. Its live version answers."""
    origins: tuple[Origin, ...] = Field(min_length=1, max_length=100)
    per_minute: Whole = Field(PER_MINUTE, ge=1, le=MAX_LIMIT)
    per_day: Whole = Field(PER_DAY, ge=1, le=MAX_LIMIT)


@dataclass(frozen=True)
class PublicKey:
    name: str
    agent_id: str
    origins: list[str]
    per_minute: int
    per_day: int
    id: str = field(default_factory=lambda: ID_PREFIX + secrets.token_hex(8))
    key: str = field(default_factory=lambda: KEY_PREFIX + secrets.token_hex(16))
    calls: int = 0
    """How many tokens it has been given in all."""
    created_at: datetime = field(default_factory=now)
    revoked_at: datetime | None = None

    def lists(self, origin: str) -> bool:
        patterns = (re.escape(each).replace(r"\*", r"[\w.-]+") for each in self.origins)
        return len(origin) <= 300 and any(re.fullmatch(each, origin) for each in patterns)


class LimitReached(SegueError):
    def __init__(self, message: str, wait: timedelta) -> None:
        super().__init__(message)
        self.wait = wait


class PublicKeys:
    """Public keys in the database, which also counts their calls for every worker."""

    def __init__(self, database: Database) -> None:
        self._db = database

    async def create(self, asked: NewPublicKey, agent_id: str) -> PublicKey:
        origins = list(dict.fromkeys(asked.origins))
        key = PublicKey(asked.name, agent_id, origins, asked.per_minute, asked.per_day)
        await self._db.write(lambda db: db.execute(insert(public_keys).values(vars(key))))
        return key

    async def page(self, limit: int | None = None, offset: int = 0) -> list[PublicKey]:
        query = select(public_keys).order_by(public_keys.c.created_at, public_keys.c.id)
        query = query.limit(limit).offset(offset)
        return await self._db.read(lambda db: [PublicKey(**r._asdict()) for r in db.execute(query)])

    async def find(self, key: str) -> PublicKey | None:
        query = select(public_keys).filter_by(key=key, revoked_at=None)
        row = await self._db.read(lambda db: db.execute(query).first())
        return PublicKey(**row._asdict()) if row else None

    async def revoke(self, id: str) -> PublicKey:
        """Revoke the key, and delete its call tokens."""
        return PublicKey(**await self._db.write(lambda db: revoke_in(db, public_keys, id)))

    async def issue(self, key: PublicKey, token: Token) -> str:
        """Store the token and count it, or raise `LimitReached`."""
        # A flood of requests that will be refused must not queue with the calls' own writes.
        await self._db.read(lambda db: _check_limits(db, key, key.calls + 1))

        def work(db: Connection) -> str:
            # This locks the key's row, so workers count one at a time.
            count = update(public_keys).filter_by(id=key.id, revoked_at=None)
            count = count.values(calls=public_keys.c.calls + 1)
            if (number := db.scalar(count.returning(public_keys.c.calls))) is None:
                raise NotFound("The public key has been revoked.")
            _check_limits(db, key, number)
            forgotten = public_key_calls.c.number <= number - max(key.per_minute, key.per_day)
            db.execute(delete(public_key_calls).filter_by(key_id=key.id).where(forgotten))
            db.execute(insert(public_key_calls).values(key_id=key.id, number=number, at=now()))
            return add_token(db, token)

        return await self._db.write(work)


def _check_limits(db: Connection, key: PublicKey, number: int) -> None:
    """A call is over a limit of N if the Nth call before it is still inside the period."""
    for limit, name, period in (
        (key.per_day, "day", timedelta(days=1)),
        (key.per_minute, "minute", timedelta(minutes=1)),
    ):
        earlier = select(public_key_calls.c.at).filter_by(key_id=key.id, number=number - limit)
        if (at := db.scalar(earlier)) and (wait := at + period - now()) > timedelta():
            raise LimitReached(f"This public key is at its limit of {limit:,} a {name}.", wait)
