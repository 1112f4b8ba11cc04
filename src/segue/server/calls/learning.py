"""Keeps the router's precedents in step with the stored calls."""

import asyncio
from contextlib import suppress

from segue.call.log.storage import UnreadableFact
from segue.routing.precedents import Decision, Precedents, decisions_in
from segue.store.calls import Calls

MAX_CALLS = 200
"""The newest, for each agent."""
MAX_NEW = 100
"""In one round, since each call's turns have to be encoded."""


async def learn(precedents: Precedents, calls: Calls, *, busy: bool) -> None:
    """Forget the calls that are gone and, unless the worker is `busy`, read those that are new."""
    ids = [
        call.id
        for agent in list(precedents.wanted)
        for call in await calls.page(MAX_CALLS, ended=True, agent=agent)
    ]
    new: dict[str, list[Decision]] = {}
    for id in [] if busy else [id for id in ids if id not in precedents][:MAX_NEW]:
        new[id] = []
        with suppress(UnreadableFact):
            new[id] = await asyncio.to_thread(decisions_in, await calls.entries(id))
    await asyncio.to_thread(precedents.update, ids, new)
