"""What happened to each field in one call, as the funnel counts it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from segue.analytics import timeline_events
from segue.analytics.collected import question_of
from segue.analytics.outcome import caller_left
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call.log import READ_BACK

FieldMark = Literal["field_asked", "field_answered", "field_reasked", "field_gave_up"]
Marked = tuple[str, FieldMark, str]
"""The stage's id, what happened, and the field."""


def field_marks(
    builder: TimelineBuilder, nodes: Sequence[str], reason: str | None
) -> Iterator[Marked]:
    """`nodes` has each stay's id in the funnel, and `reason` is why the call ended."""
    asked: dict[int, set[str]] = {}
    asking_in: int | None = None
    for event in builder.events:
        node = nodes[event.stay]
        match event:
            case timeline_events.FieldAskedEvent():
                name, earlier = question_of(event.field), asked.setdefault(event.stay, set())
                yield node, "field_asked", name
                if name in earlier:
                    yield node, "field_reasked", name
                earlier.add(name)
                asking_in = event.stay
            case timeline_events.FieldsSetEvent():
                # A private value is stored like a hook's `clear`, so only an answer counts.
                unseen = event.private and event.stay == asking_in
                for name, value in event.values.items():
                    if unseen or value is not None:
                        yield node, "field_answered", name
            case timeline_events.CollectionEndEvent():
                asking_in = None
                if event.field:
                    yield node, "field_gave_up", question_of(event.field)
                elif READ_BACK in asked.get(event.stay, ()):
                    yield node, "field_answered", READ_BACK
    yield from _left_at(builder.stays, nodes, reason)


def _left_at(
    stays: Sequence[timeline_events.Stay], nodes: Sequence[str], reason: str | None
) -> Iterator[Marked]:
    """The last stay in a stage decides, as for a drop. A chat that starts afresh was left."""
    for node, index in {node: index for index, node in enumerate(nodes)}.items():
        last = index + 1 == len(stays)
        left = caller_left(reason) if last else stays[index + 1].came_by == "afresh"
        progress = stays[index].collection
        if left and progress and progress.status == "open" and progress.field:
            yield node, "field_gave_up", progress.field
