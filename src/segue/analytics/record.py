"""The operator's record of a call, which keeps what a client has deleted or truncated."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from segue.analytics.export import marked_words
from segue.analytics.timeline_events import Event, TurnEvent
from segue.call.log.state import CallState, Item, Turn


def _items(state: CallState, events: Sequence[Event]) -> Iterator[tuple[Item, TurnEvent | None]]:
    """The history with its deleted turns put back, and the timeline's event for each turn."""
    turns = {event.seq: event for event in events if isinstance(event, TurnEvent)}
    deleted: list[Item] = [
        Turn(
            t.seq, t.id, t.role, t.text, t.spoken, t.aside, t.cut, "private" if t.private else None
        )
        for t in turns.values()
        if t.deleted
    ]
    for item in heapq.merge(state.history.values(), deleted, key=lambda item: item.seq):
        yield item, turns.get(item.seq)


def transcript_of(state: CallState, events: Sequence[Event]) -> list[dict[str, Any]]:
    return [
        {"id": item.id, "role": item.role, "text": item.text}
        | turn.model_dump(include={"private", "deleted", "unheard"})
        for item, turn in _items(state, events)
        if turn and isinstance(item, Turn)
    ]


def for_summary(state: CallState, events: Sequence[Event]) -> CallState:
    """The state with each turn's whole words, and a mark on those that were taken back."""
    history: dict[str, Item] = {}
    for item, turn in _items(state, events):
        marked = turn and (turn.deleted or turn.unheard) and not turn.private
        # A client may give a deleted item's id to a new one.
        history[str(item.seq)] = (
            replace(item, text=marked_words(turn))
            if turn and marked and isinstance(item, Turn)
            else item
        )
    return replace(state, history=history)
