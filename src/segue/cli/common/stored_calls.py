"""The stored calls, opened for one command."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from segue.analytics.filters import Filter
from segue.analytics.queries import Analytics
from segue.analytics.timeline import Timeline
from segue.cli.common.terminal import run
from segue.registry.agents import Registry
from segue.settings import load_settings
from segue.store import Store, open_store, require_database
from segue.store.errors import NotFound


@dataclass(frozen=True)
class StoredCalls:
    store: Store
    registry: Registry
    analytics: Analytics

    async def timeline(self, id: str) -> Timeline:
        entries = await self.store.calls.entries(id)
        return await self.analytics.timeline(await self.store.calls.get(id), entries)

    async def timelines(self, wanted: Filter) -> AsyncIterator[Timeline]:
        async for call in self.analytics.every_call(wanted):
            with suppress(NotFound):  # It has been deleted meanwhile.
                yield await self.timeline(call.id)


def with_stored_calls(
    data_dir: Path | None,
    work: Callable[[StoredCalls], Awaitable[None]],
    *,
    summarized: bool = True,
) -> None:
    settings = load_settings(data_dir=data_dir)
    require_database(settings)

    async def opened() -> None:
        async with open_store(settings) as store:
            registry = Registry(store)
            analytics = Analytics(settings, store, registry)
            if summarized:
                await analytics.indexer.finish()
            await work(StoredCalls(store, registry, analytics))

    run(opened())
