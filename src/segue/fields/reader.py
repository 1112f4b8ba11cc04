"""Words in, typed values out, with no language model."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from segue.agent.fields import CollectedField
from segue.agent.model import Agent
from segue.call.ports import FieldQuery, FieldReading

_REHEARSAL = (
    "Yes, it's under Ann Lee, L-E-E, on May 2nd at 3, not Monday, for 2 at $5. Is it far?",
    "202 555 0100 or ann at example dot com",
)


def read(query: FieldQuery) -> FieldReading:
    """Reads the clock only if the query has no `today`."""
    # Imported here, so that agents with no fields never load the libraries.
    from segue.fields.sources import read_query

    return read_query(query)


class Reader:
    """Reads turns on a thread of its own, so that the event loop never waits for one."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="segue-fields")
        self._rehearsed: set[tuple[str, str | None]] = set()
        """Each type and language that has been warmed."""

    async def read(self, query: FieldQuery) -> FieldReading:
        return await asyncio.get_running_loop().run_in_executor(self._thread, read, query)

    async def warm(self, agents: Sequence[Agent]) -> None:
        """Load what these agents' fields need. Live turns get their place between the steps."""
        for agent in agents:
            for stage in agent.stage_names:
                for language in agent.languages_of(stage):
                    await self._rehearse(agent.stage(stage).collect, language)

    async def _rehearse(self, fields: Mapping[str, CollectedField], language: str | None) -> None:
        for name, field in fields.items():
            if (field.type, language) not in self._rehearsed:
                for text in _REHEARSAL:
                    await self.read(FieldQuery(fields, text, language, asked=(name,)))
                self._rehearsed.add((field.type, language))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
