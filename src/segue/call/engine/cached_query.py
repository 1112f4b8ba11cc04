"""Read-only jobs, which can be started ahead of need and their results kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from segue.call.effects import Job
from segue.call.engine.context import EngineContext

Q = TypeVar("Q")
A = TypeVar("A")

KEPT = 4


@dataclass
class _Asked(Generic[Q, A]):
    question: Q
    job: str
    answer: A | None = None


class CachedQuery(Generic[Q, A]):
    """Holds the last few questions of one kind, with their results. `ask` adds to them."""

    def __init__(
        self, call: EngineContext, job: Callable[[str, Q], Job], read: Callable[[Any], A]
    ) -> None:
        self._call, self._job, self._read = call, job, read
        self._asked: list[_Asked[Q, A]] = []

    def ask(self, question: Q) -> A | None:
        """The result, or None while its job runs. A new question cancels an unanswered one."""
        for asked in self._asked:
            if asked.question == question:
                return asked.answer
        for asked in self._asked:
            self._call.cancel(asked.job)
        asked = _Asked(question, self._call.new_id("ask"))
        self._asked = [*(a for a in self._asked[1 - KEPT :] if a.answer is not None), asked]

        def note(result: Any) -> None:
            asked.answer = self._read(result)

        self._call.start(self._job(asked.job, question), note)
        return None

    def forget(self) -> None:
        for asked in self._asked:
            self._call.cancel(asked.job)
        self._asked = []
