"""What a route can ask for: the runtime, a key of some scope, and a list's agent and page."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel
from starlette.requests import HTTPConnection

from segue.server.http.auth import Principal
from segue.server.runtime import Runtime
from segue.store.errors import NotFound
from segue.store.tables import MAX_NUMBER

T = TypeVar("T")


async def _runtime(connection: HTTPConnection) -> Runtime:
    runtime: Runtime = connection.app.state.runtime
    return runtime


async def _anyone(connection: HTTPConnection) -> Principal:
    principal: Principal = connection.state.principal
    return principal


TheRuntime = Annotated[Runtime, Depends(_runtime)]
Anyone = Annotated[Principal, Depends(_anyone)]
"""Any valid key or, on a socket, a call token."""


async def _admin(who: Anyone) -> Principal:
    return who.need()


async def _reader(who: Anyone) -> Principal:
    return who.need("read")


async def _caller(who: Anyone) -> Principal:
    return who.need("call")


Admin = Annotated[Principal, Depends(_admin)]
Reader = Annotated[Principal, Depends(_reader)]
Caller = Annotated[Principal, Depends(_caller)]


async def _agent_filter(runtime: TheRuntime, agent_id: str | None = None) -> str | None:
    with suppress(NotFound):  # A deleted agent's calls are still found by its id.
        return agent_id and await runtime.store.agents.identify(agent_id)
    return agent_id


AgentFilter = Annotated[str | None, Depends(_agent_filter)]
"""The id of the agent that the query's `agent_id` names, by its id or by its name."""


class Page(BaseModel, Generic[T]):
    items: list[T]
    has_more: bool
    limit: int
    offset: int


@dataclass(frozen=True)
class PageRange:
    limit: int
    offset: int

    @property
    def span(self) -> tuple[int, int]:
        """The limit and offset to read with: one more than is shown, to learn if there are more."""
        return self.limit + 1, self.offset

    def page(self, items: Sequence[T]) -> Page[T]:
        more = len(items) > self.limit
        shown = list(items[: self.limit])
        return Page(items=shown, has_more=more, limit=self.limit, offset=self.offset)


async def _window(
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    offset: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> PageRange:
    return PageRange(limit, offset)


Paging = Annotated[PageRange, Depends(_window)]
