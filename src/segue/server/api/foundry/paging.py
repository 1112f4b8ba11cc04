"""Foundry's lists, which are read with cursors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, Query

T = TypeVar("T")
Json = dict[str, Any]


@dataclass(frozen=True)
class Cursor:
    limit: int
    ascending: bool
    after: str | None
    before: str | None

    @property
    def bounds(self) -> tuple[str | None, str | None]:
        """The ids that the page lies above and below."""
        return (self.after, self.before) if self.ascending else (self.before, self.after)

    @property
    def rising(self) -> bool:
        """The order to read in: away from the cursor."""
        return self.ascending != self._backwards

    @property
    def _backwards(self) -> bool:
        return self.before is not None and self.after is None

    def select(
        self, items: Sequence[T], rank: Callable[[T], Any], place: Callable[[str], Any]
    ) -> list[T]:
        """Read from a list in memory. `place` gives the rank that an id stands for."""
        above, below = (None if id is None else place(id) for id in self.bounds)
        inside = (
            each
            for each in items
            if (above is None or rank(each) > above) and (below is None or rank(each) < below)
        )
        return sorted(inside, key=rank, reverse=not self.rising)[: self.limit + 1]

    def page(self, read: list[Json]) -> Json:
        """`read` is in reading order, with one more than the limit if there are more."""
        data = read[: self.limit][:: -1 if self._backwards else 1]
        first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
        more = len(read) > self.limit
        return {
            "object": "list",
            "data": data,
            "first_id": first,
            "last_id": last,
            "has_more": more,
        }


async def _cursor(
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    order: Literal["asc", "desc"] = "desc",
    after: str | None = None,
    before: str | None = None,
) -> Cursor:
    return Cursor(limit, order == "asc", after or None, before or None)


Paging = Annotated[Cursor, Depends(_cursor)]
