"""Decides whether this worker takes another call."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from segue.server.errors import ApiError
from segue.settings.limits import Limits


class Full(ApiError):
    """Another worker may take the call, or this one later."""

    def __init__(self, status: int, message: str, code: str) -> None:
        super().__init__(status, message, code)
        self.headers = {"Retry-After": "1"}


@dataclass
class _Place:
    owner: str | None
    holders: int = 0


class Admission:
    def __init__(self, limits: Limits) -> None:
        self.draining = False
        self._limits = limits
        self._places: dict[str, _Place] = {}
        self._owned: Counter[str | None] = Counter()

    @property
    def taken(self) -> int:
        """The calls that are live, starting or ending."""
        return len(self._places)

    def check(self, owner: str | None = None) -> None:
        """Raise `Full` unless there is room for a call, and for one of that key's."""
        limits = self._limits
        if self.draining:
            raise Full(503, "This worker is shutting down. Try again.", "draining")
        if self.taken >= limits.max_calls:
            message = f"This worker is at its limit of {limits.max_calls} calls. Try again."
            raise Full(503, message, "worker_full")
        if owner and self._owned[owner] >= limits.calls_per_key:
            message = f"This key is at its limit of {limits.calls_per_key} live calls."
            raise Full(429, message, "too_many_calls")

    @contextmanager
    def place(self, call_id: str, owner: str | None = None) -> Iterator[None]:
        """Keep room for a call. One that has its place already is never refused."""
        if call_id not in self._places:
            self.check(owner)
            self._places[call_id] = _Place(owner)
            self._owned[owner] += 1
        place = self._places[call_id]
        place.holders += 1
        try:
            yield
        finally:
            place.holders -= 1
            if not place.holders:
                del self._places[call_id]
                self._owned -= Counter([place.owner])
