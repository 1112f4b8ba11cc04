"""What a stored call collected, and where collecting stopped."""

from collections.abc import Sequence

from segue.agent.fields import Value
from segue.analytics import timeline_events
from segue.analytics.timeline_events import Progress, Stay
from segue.call import log
from segue.call.log.state import CallState


class StageProgress(Progress):
    agent: str
    stage: str


def values_held(state: CallState) -> dict[str, Value]:
    """Of two stages' values with one name, the later counts. A private stage's are never stored."""
    return {name: v for each in state.collections.values() for name, v in each.values.items()}


def collections_of(stays: Sequence[Stay]) -> list[StageProgress]:
    return [
        StageProgress(agent=stay.agent, stage=stay.stage, **stay.collection.model_dump())
        for stay in stays
        if stay.collection
    ]


def question_of(field: str) -> str:
    """Asking which value is wrong counts as part of the read-back."""
    return log.READ_BACK if field == log.WHICH_IS_WRONG else field


def progress_after(before: Progress | None, event: timeline_events.FieldEvent) -> Progress | None:
    match event:
        case timeline_events.FieldAskedEvent():
            return Progress(status="open", field=question_of(event.field))
        case timeline_events.CollectionEndEvent():
            return Progress(status=event.status, field=event.field and question_of(event.field))
        case _ if before and before.status == "failed":
            return before  # Its hook may clear values, which is not yet a new try.
    asked = before.field if before else None
    match event:
        case timeline_events.FieldsSetEvent():
            given = asked in event.values and (event.private or event.values[asked] is not None)
            return Progress(status="open", field=None if given else asked)
        case timeline_events.FieldMissedEvent(reason="skipped"):
            return Progress(status="open", field=None)
        case _:
            return Progress(status="open", field=asked)
