"""Definitions, their versions, call logs and keys, in SQLite or PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from segue.errors import SegueError
from segue.settings import Settings
from segue.store.analyses import Analyses
from segue.store.calls import Calls
from segue.store.database import FILE_NAME, Database
from segue.store.definitions import DefinitionStore
from segue.store.deliveries import Deliveries
from segue.store.keys import Keys
from segue.store.log_writer import LogWriter
from segue.store.memories import Memories
from segue.store.public_keys import PublicKeys
from segue.store.recordings import Recordings


class Store:
    """Holds the database, an accessor for each kind of record, and the recordings folder."""

    def __init__(self, settings: Settings) -> None:
        self.database = database = Database(settings)
        self.agents = DefinitionStore(database, "agent")
        self.tools = DefinitionStore(database, "tool")
        self.calls = Calls(database)
        self.deliveries = Deliveries(database)
        self.analyses = Analyses(database)
        self.memories = Memories(database)
        self.keys = Keys(database)
        self.public_keys = PublicKeys(database)
        self.log_writer = LogWriter(database)
        self.recordings = Recordings(settings.recordings_dir or settings.data_dir / "recordings")

    async def aclose(self) -> None:
        await self.log_writer.aclose()
        await self.database.aclose()


def lacks_database(settings: Settings) -> bool:
    """Whether opening the store would create it, which a read-only command should not do."""
    return settings.database_url is None and not (settings.data_dir / FILE_NAME).exists()


def require_database(settings: Settings) -> None:
    if lacks_database(settings):
        raise SegueError(f"There is no database in {settings.data_dir}. Name one with --data-dir.")


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    async with aclosing(Store(settings)) as store:
        await store.database.migrate()
        yield store
