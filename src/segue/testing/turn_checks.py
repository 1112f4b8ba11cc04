"""Steps through a scenario's turns, and checks each against what happened."""

from collections.abc import Iterable, Mapping
from typing import Any

from segue.call.log.end_reasons import EndReason
from segue.call.runner.client import CallStatus
from segue.scenarios import collected
from segue.scenarios.expectations import Happened, language_misses, misses, phone_misses
from segue.scenarios.schema import Turn
from segue.testing.asker import Asker, Line
from segue.testing.judge import judge
from segue.testing.observer import Observer
from segue.testing.result import Result


class TurnChecks:
    """Holds the turn that is being played, and the claims that are to be judged after the call."""

    def __init__(self, result: Result, observer: Observer) -> None:
        self._result, self._observer, scenario = result, observer, result.scenario
        self._turns = list(zip(scenario.script.turns, scenario.lines, strict=True))
        if scenario.script.turns[0].actions:
            self._turns.insert(0, (Turn(), scenario.lines[0]))  # The opening.
        self.index = 0
        self._claims: list[tuple[int, str, list[Line]]] = []

    @property
    def current(self) -> Turn:
        return self._turns[self.index][0]

    @property
    def next(self) -> Turn | None:
        return self._turns[self.index + 1][0] if self.index + 1 < len(self._turns) else None

    def advance(self) -> Turn:
        self.index, self._observer.happened = self.index + 1, Happened()
        return self.current

    def stop(self) -> None:
        del self._turns[self.index + 1 :]

    def has_all_it_awaits(self, held: Mapping[str, Any]) -> bool:
        """Whether this turn has had the tools, handoffs and values that it expects."""
        turn, happened = self.current, self._observer.happened
        return (
            len(happened.tools) >= len(turn.tool or ())
            and len(happened.handoffs) >= len(turn.handoff or ())
            and len(happened.rung) >= len(turn.transfer or ())
            and not any(collected.misses(turn.collected, held))
        )

    def check(self, status: CallStatus, language: str | None) -> None:
        if self._result.failures:
            return
        (turn, line), observer = self._turns[self.index], self._observer
        ended = status.end_reason not in (None, EndReason.HUNG_UP)
        self._fail(line, misses(turn, observer.happened, observer.at, status.userdata, ended))
        self._fail(line, phone_misses(turn, observer.happened, status.end_reason))
        self._fail(line, collected.misses(turn.collected, status.collected))
        self._fail(line, language_misses(turn.language, language))
        self._claims += [(line, claim, list(observer.record)) for claim in turn.judge]

    async def judge_claims(self, asker: Asker) -> None:
        for line, claim, record in () if self._result.failures else self._claims:
            if doubt := await judge(asker, claim, record):
                self._fail(line, [doubt])

    def _fail(self, line: int, found: Iterable[str]) -> None:
        self._result.failures += [f"{self._result.scenario.path}:{line}: {each}" for each in found]
