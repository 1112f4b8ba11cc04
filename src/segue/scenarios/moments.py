"""What the agent was doing when a stored line came, where only the facts around it can tell."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from segue.call import log
from segue.scenarios.schema import Moment

_STARTS_A_HOOK = (log.CallStarted, log.HandoffCompleted, log.CollectionEnded)
_OF_FIELDS = (log.FieldAsked, log.FieldsSet, log.FieldMissed, log.CollectionEnded)
_SETTLES = (log.FieldsSet, log.CollectionEnded)


class Cut(NamedTuple):
    moment: Moment | None
    """None if the caller waited, or may as well have."""
    heard: str = ""


def is_finished_reply(fact: log.Fact) -> bool:
    """Whether it is the end of a response that a model wrote, and that was not cut off."""
    return (
        isinstance(fact, log.ResponseLogged)
        and fact.status == "completed"
        and fact.drafted_ms is not None
    )


def model_is_replying(entries: Sequence[log.Entry], at: log.Entry) -> bool:
    """A response is logged once it has ended, with the last entry that its model had seen."""
    ended = _first(_around(entries, at)[1], (log.ResponseLogged,))
    return bool(ended and ended.sent and ended.sent.seq < at.seq)


def agent_is_speaking(entries: Sequence[log.Entry], at: log.Entry) -> bool:
    """A message is logged with no text as it begins, and its response once that has ended."""
    since = takewhile(lambda f: not isinstance(f, log.ResponseLogged), _around(entries, at)[0])
    return any(
        isinstance(fact, log.TurnAdded) and fact.role == "assistant" and fact.text is None
        for fact in since
    )


def hook_is_waiting(entries: Sequence[log.Entry], at: log.Entry) -> bool:
    """Whether a hook that began in this turn was waiting for a request. Only its end is logged."""
    before, after = _around(entries, at)
    began = _first(before, (*_STARTS_A_HOOK, log.HookRan, log.ResponseLogged, log.FieldAsked))
    ended = _first(after, (*_STARTS_A_HOOK, log.HookRan, log.ResponseLogged))
    return (
        isinstance(began, _STARTS_A_HOOK)
        and isinstance(ended, log.HookRan)
        and ended.name in ("on_enter", "on_collected", "on_collect_failed")
    )


def cut_among_fields(entries: Sequence[log.Entry], line: log.Entry, *, news: bool) -> Cut:
    """How a replay must say a line that did not wait for the agent, in a stage with fields.

    A yes or no counts only if the last thing heard was its question, and a yes only if the values
    were heard too. With `news`, a delegate's report was waiting for the agent's line to end.
    """
    before, after = _around(entries, line)
    last = _first(before, (log.ResponseLogged, log.ToolCalled, *_OF_FIELDS, log.TurnAdded))
    if isinstance(last, log.FieldsSet | log.FieldMissed):
        return Cut("thinking")
    if isinstance(last, log.TurnAdded) and last.role == "user":
        # A model that was checking the earlier line for a route has its draft cut off.
        next_up = _first(after, (log.DraftWasted, log.ResponseLogged))
        checking = isinstance(next_up, log.DraftWasted) and next_up.estimated
        return Cut("thinking" if checking else "reply")
    if not isinstance(last, log.ResponseLogged) or last.status != "cancelled":
        return Cut("reply")
    said = _first(_around(entries, line)[0], (log.TurnRevised,))
    heard = said.text if isinstance(said, log.TurnRevised) and said.id == last.item_id else ""
    began = _first(before, (log.FieldAsked, log.SilenceNoticed, log.ResponseLogged))
    if last.sent and not isinstance(began, log.FieldAsked):
        return Cut("reply", heard)
    # Where waiting has the same result, the scenario need not quote a line that may be reworded.
    outcome = _first(after, (*_OF_FIELDS, log.TurnAdded))
    unsettled = began == log.FieldAsked(log.READ_BACK) and not isinstance(outcome, _SETTLES)
    return Cut("question", heard) if news or unsettled or not heard else Cut(None)


def _around(entries: Sequence[log.Entry], at: log.Entry) -> tuple[Iterator[Any], Iterator[Any]]:
    """The facts before an entry, latest first, and those after it."""
    index = bisect_left(entries, at.seq, key=lambda each: each.seq)
    before = (entries[n].fact for n in range(index - 1, -1, -1))
    return before, (entries[n].fact for n in range(index + 1, len(entries)))


def _first(facts: Iterator[Any], kinds: tuple[type, ...]) -> Any:
    """It uses up the facts as far as the one that it gives."""
    return next((fact for fact in facts if isinstance(fact, kinds)), None)
