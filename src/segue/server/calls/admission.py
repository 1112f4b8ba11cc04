"""Decides whether this worker takes another call."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from segue.server.calls.loop_lag import LoopLag
from segue.server.calls.overload import Overload
from segue.server.errors import ApiError
from segue.settings.limits import Limits

NEW_FOR_S = 3
OVERLOADED_RETRY_S = 5
"""Refusing a call takes CPU too."""


class Full(ApiError):
    """Another worker may take the call, or this one later."""

    def __init__(self, status: int, message: str, code: str, retry_s: int = 1) -> None:
        super().__init__(status, message, code)
        self.headers = {"Retry-After": str(retry_s)}


@dataclass
class _Slot:
    """One call's slot, held until its last holder lets go."""

    owner: str | None
    holders: int = 0
    since: float = field(default_factory=time.monotonic)


class Admission:
    """Holds a slot for each call that is starting, live or ending, and counts them by key."""

    def __init__(self, limits: Limits, lag: LoopLag) -> None:
        self.draining = False
        self.overload = Overload(lag, limits.max_load)
        self._limits = limits
        self._slots: dict[str, _Slot] = {}
        self._owned: Counter[str | None] = Counter()

    @property
    def taken(self) -> int:
        """The calls that are live, starting or ending."""
        return len(self._slots)

    @property
    def overloaded(self) -> bool:
        recently = time.monotonic() - NEW_FOR_S
        new = sum(slot.since > recently for slot in self._slots.values())
        return self.overload.reached(self.taken, new)

    def holds(self, call_id: str) -> bool:
        return call_id in self._slots

    def check_new(self, owner: str | None = None) -> None:
        """As `check`, for a call that has not begun. Only such a call is refused for overload."""
        self.check(owner)
        if self.overloaded:
            self.overload.note_refusal(self.taken)
            message = "This worker has no CPU for another call. Try again."
            raise Full(503, message, "overloaded", OVERLOADED_RETRY_S)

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
    def slot(self, call_id: str, owner: str | None = None) -> Iterator[None]:
        """Keep room for a call. One that has its slot already is never refused."""
        if not self.holds(call_id):
            self.check(owner)
            self._slots[call_id] = _Slot(owner)
            self._owned[owner] += 1
        slot = self._slots[call_id]
        slot.holders += 1
        try:
            yield
        finally:
            slot.holders -= 1
            if not slot.holders:
                del self._slots[call_id]
                self._owned -= Counter([slot.owner])
