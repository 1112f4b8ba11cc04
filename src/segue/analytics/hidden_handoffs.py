"""Judges, from the log's times, whether the caller waited for the model twice at a handoff."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, Self

from segue.analytics.timeline_events import Event, HandoffEvent, Shown
from segue.call import log


class Handoffs(Shown):
    hidden: int
    """The model decided, and the target's first words needed no second wait for a model."""
    waited: int
    """The model decided, and then a model was awaited again."""
    direct: int
    """The router or a rule decided, with no model call to hide."""
    hidden_share: float | None
    """`hidden / (hidden + waited)`."""

    @classmethod
    def of(cls, hidden: int, waited: int, direct: int) -> Self:
        share = hidden / (hidden + waited) if hidden + waited else None
        return cls(hidden=hidden, waited=waited, direct=direct, hidden_share=share)


def handoff_kind(handoff: HandoffEvent) -> Literal["hidden", "waited", "direct"] | None:
    """None if it did not complete, or if the model decided and no answer followed."""
    if handoff.status == "completed" and handoff.decider != "model":
        return "direct"
    return None if handoff.hidden is None else "hidden" if handoff.hidden else "waited"


def handoffs_in(events: Iterable[Event]) -> Handoffs:
    kinds = Counter(handoff_kind(event) for event in events if isinstance(event, HandoffEvent))
    return Handoffs.of(kinds["hidden"], kinds["waited"], kinds["direct"])


class HiddenHandoffs:
    """Holds the model's latest handoff until its target answers, and then sets its `hidden`."""

    def __init__(self) -> None:
        self._deciding: str | None = None
        """The id of the response that asked for it."""
        self._decided_ms = 0
        self._summarized = False
        self._unanswered: HandoffEvent | None = None

    def completed(self, handoff: HandoffEvent) -> None:
        if handoff.decider == "model":
            self._unanswered = handoff

    def add(self, fact: log.Fact) -> None:
        match fact:
            case log.ToolCalled(runner="handoff"):
                self._deciding = fact.batch
            case log.TokensSpent(on="summary"):
                self._summarized = True
            case log.TurnAdded(role="user") | log.CallResumed():
                self._unanswered = None
            case log.ResponseLogged():
                self._response(fact)

    def _response(self, response: log.ResponseLogged) -> None:
        handoff, self._unanswered = self._unanswered, None
        if handoff:
            handoff.hidden = not self._summarized and self._was_ahead(response, handoff)
        if response.id == self._deciding:
            self._decided_ms = max(response.first_token_ms or 0, response.started_ms)
            self._summarized = False

    def _was_ahead(self, answer: log.ResponseLogged, handoff: HandoffEvent) -> bool:
        if answer.drafted_ms is None:  # These are fixed words.
            return True
        first_ms = answer.first_token_ms
        begun = first_ms is not None and first_ms <= (handoff.ended_ms or 0)
        return begun or answer.drafted_ms < self._decided_ms
