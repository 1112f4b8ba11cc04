"""Transactions, each run on a thread so that the event loop never waits for the database."""

import asyncio
import math
import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext

from segue.errors import SegueError
from segue.settings import Settings
from segue.store.errors import Unavailable

T = TypeVar("T")

FILE_NAME = "segue.db"
THREADS = 4
TIMEOUT_S = 30
CHECK_TIMEOUT_S, CHECK_EVERY_S = 3, 1
CLOSE_TIMEOUT_S = 3
MIGRATION_LOCK = int.from_bytes(b"segue")
READ_ONLY = "25006"
"""PostgreSQL's answer to a write, once a failover has made the server a standby."""


class Database:
    """Holds the connection pool, and the threads that run reads and writes."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self._file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self._engine = _sqlite(self.url) if self._file else _postgresql(self.url)
        self._connections: WeakSet[Any] = WeakSet()
        if not self._file:
            event.listen(self._engine, "connect", lambda made, _: self._connections.add(made))
        self._checking, self._checked_at, self._works = asyncio.Lock(), -math.inf, False
        self._readers = ThreadPoolExecutor(THREADS, "store-read")
        # SQLite has one writer. Threads that compete for its lock would sleep instead of queue.
        self._writers = ThreadPoolExecutor(1 if self._file else THREADS, "store-write")

    async def migrate(self) -> None:
        where = self._file or self.url.set(query={}).render_as_string(hide_password=True)
        try:
            await asyncio.get_running_loop().run_in_executor(self._writers, self._migrate)
        except OSError as error:
            raise SegueError(f"Cannot open the database {where}: {error.strerror}") from None
        except exc.DBAPIError as error:
            raise SegueError(f"Cannot open the database {where}: {_cause(error)}") from None
        except CommandError:
            raise SegueError(f"The database {where} was made by a newer Segue.") from None

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._run(self._readers, work, "BEGIN", TIMEOUT_S)

    async def write(self, work: Callable[[Connection], T], timeout_s: float | None = None) -> T:
        """Run `work` as one transaction, which is on disk when this returns."""
        return await self._run(self._writers, work, "BEGIN IMMEDIATE", timeout_s or TIMEOUT_S)

    async def answers(self) -> bool:
        """Whether it takes a write. Anyone may ask, so one check serves those that follow soon."""
        async with self._checking:
            if time.monotonic() - self._checked_at > CHECK_EVERY_S:
                try:
                    await self.write(_write_nothing, CHECK_TIMEOUT_S)
                except (Unavailable, exc.DBAPIError):
                    self._works = False
                else:
                    self._works = True
                self._checked_at = time.monotonic()
            return self._works

    async def aclose(self) -> None:
        def close() -> None:
            self._readers.shutdown(wait=False, cancel_futures=True)
            self._writers.shutdown(cancel_futures=True)
            self._readers.shutdown()
            self._engine.dispose()

        closing = asyncio.ensure_future(asyncio.to_thread(close))
        # A server that is frozen still acknowledges packets, so no timeout of the driver's fires.
        while not (await asyncio.wait([closing], timeout=CLOSE_TIMEOUT_S))[0]:
            for connection in list(self._connections):
                _cut(connection)
        closing.result()

    async def _run(
        self,
        threads: ThreadPoolExecutor,
        work: Callable[[Connection], T],
        begin: str,
        timeout_s: float,
    ) -> T:
        loop, given_up = asyncio.get_running_loop(), threading.Event()

        def unless_given_up(connection: Connection) -> T:
            result = work(connection)
            if given_up.is_set():  # Its caller has been told that it failed.
                raise TimeoutError
            return result

        try:
            async with asyncio.timeout(timeout_s):
                return await loop.run_in_executor(threads, self._transact, unless_given_up, begin)
        except exc.DBAPIError as error:
            away = isinstance(error, exc.OperationalError | exc.InterfaceError)
            if away or error.connection_invalidated:
                raise Unavailable("The database is unavailable.") from error
            raise
        except TimeoutError:
            given_up.set()
            raise Unavailable(f"The database did not answer in {timeout_s:g} s.") from None

    def _transact(self, work: Callable[[Connection], T], begin: str) -> T:
        with self._engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql(begin)
            return work(connection)

    def _migrate(self) -> None:
        if not self._file:
            return self._transact(_upgrade, "")
        self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # SQLite does not wait its turn to change the journal mode.
        with FileLock(f"{self._file}.lock"):
            self._file.touch(mode=0o600)
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return self._transact(_upgrade, "BEGIN IMMEDIATE")


def _write_nothing(connection: Connection) -> None:
    connection.execute(text("UPDATE calls SET epoch = epoch WHERE 1 = 0"))
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA user_version = 0")  # This one reaches the disk.


def _cut(connection: Any) -> None:
    """Make the thread that waits on a psycopg connection fail."""
    with suppress(Exception), socket.socket(fileno=os.dup(connection.fileno())) as copy:
        copy.shutdown(socket.SHUT_RDWR)


def insert_new(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that skips rows which already exist."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()


_upgrading = threading.Lock()
"""Alembic keeps its context in a global."""


def _upgrade(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(text("SET LOCAL statement_timeout = 0"))
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "segue.store:migrations")
    with _upgrading:
        command.upgrade(config, "head")


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / FILE_NAME))
    try:
        url = make_url(settings.database_url.get_secret_value())
        backend = url.get_backend_name()
    except (exc.ArgumentError, ValueError):
        backend = ""
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise SegueError(
        "setting database_url: should be postgresql://USER@HOST/NAME or sqlite:///FILE"
    )


def _sqlite(url: URL) -> Engine:
    options = {"timeout": TIMEOUT_S - 5, "isolation_level": None}
    engine = create_engine(url, connect_args=options, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(url: URL) -> Engine:
    limit_ms = (TIMEOUT_S - 5) * 1000
    defaults = {
        "connect_timeout": "5",
        "tcp_user_timeout": str(limit_ms),
        "keepalives_idle": "10",
        "client_encoding": "utf8",
        # A worker that freezes inside a transaction must not hold a call's row for long.
        "options": f"-c statement_timeout={limit_ms} "
        f"-c idle_in_transaction_session_timeout={limit_ms}",
    }
    try:
        engine = create_engine(
            url.set(query={**defaults, **url.query}),
            pool_size=2 * THREADS,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise SegueError(
            "PostgreSQL needs Segue's `postgres` extra: in a clone, pip install '.[postgres]'"
        ) from None

    @event.listens_for(engine, "handle_error")
    def leave_a_demoted_server(context: ExceptionContext) -> None:
        if getattr(context.original_exception, "sqlstate", None) == READ_ONLY:
            context.is_disconnect = True

    return engine


def _cause(error: exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]
