"""The jobs that read a caller's words for fields, and read their audio a second time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from segue.call import events, log
from segue.call.effects import ReadFields, TranscribeAgain
from segue.call.engine.cached_query import CachedQuery
from segue.call.engine.context import EngineContext
from segue.call.inputs import Failed, FieldsRead, JobDone
from segue.call.log.state import Turn
from segue.call.ports import Expected, FieldQuery, FieldReading
from segue.call.prompt.context_policy import visible

MAX_TURNS = 8


class Readings:
    """Holds the last few readings and second transcripts. Each method gives None until one comes.

    An interim transcript is read in the same way as a final one, so the final one's reading is
    usually there already.
    """

    def __init__(self, call: EngineContext) -> None:
        self._call = call
        self._readings = CachedQuery[FieldQuery, FieldReading](call, ReadFields, self._reading)
        self._transcripts = CachedQuery[tuple[str, Expected], str](
            call, lambda job, question: TranscribeAgain(job, *question), _transcript
        )

    @property
    def confirming(self) -> bool:
        return self._call.state.collection.asked in (log.READ_BACK, log.WHICH_IS_WRONG)

    @property
    def expected(self) -> Expected | None:
        """The kind of answer that the last question called for."""
        asked = self._call.state.collection.asked
        if field := self._call.active.stage.collect.get(asked or ""):
            return Expected(field.type, field.length, field.options)
        return Expected("yes_no") if asked == log.READ_BACK else None

    def turns_since(self, seq: int) -> list[Turn]:
        """The caller's turns after that entry, and at most one run of them from another stage."""
        state = self._call.state
        arrived = state.arrival.seq if state.arrival else 0
        if state.arrival and state.arrival.briefing.veiled:
            seq = max(seq, arrived)
        found: list[Turn] = []
        for turn in self._turns():
            before_handoff = bool(found) and found[-1].seq < arrived and turn.role == "assistant"
            if turn.seq <= seq or before_handoff or len(found) == MAX_TURNS:
                break
            if turn.role == "user" and turn.text:
                found.append(turn)
        return found[::-1]

    def agent_lines(self, before: Sequence[Turn]) -> list[Turn]:
        """What the agent said between the caller's earlier turn and these, oldest first."""
        lines: list[Turn] = []
        for turn in self._turns():
            if turn.role == "user" and turn not in before:
                break
            if turn.role == "assistant":
                lines.append(turn)
        return lines[::-1]

    def read(self, text: str, proposed: Mapping[str, Any] | None = None) -> FieldReading | None:
        call = self._call
        collection, fields = call.state.collection, call.active.stage.collect
        last = next((turn.text for turn in self._turns() if turn.role == "assistant"), None)
        query = FieldQuery(
            fields,
            text,
            call.language,
            call.active.agent.timezone,
            (collection.asked,) if collection.asked in fields else (),
            last or "",
            collection.values,
            self.confirming,
            proposed,
        )
        return self._readings.ask(query)

    def second_transcript(self, item_id: str) -> str | None:
        """The turn's audio, read again as an answer of the expected kind. It may be empty."""
        expected = self.expected
        if expected is None or expected.type == "text" or self._call.active.traits.hears:
            return ""
        return self._transcripts.ask((item_id, expected))

    def answers(self, reading: FieldReading) -> bool:
        """Whether it gives something that moves the collection on."""
        agreed = self.confirming and reading.answer is not None
        return bool(reading.values or reading.disputed or agreed)

    def _turns(self) -> Iterator[Turn]:
        items = visible(self._call.state, self._call.active)
        return (item for item in items if isinstance(item, Turn))

    def _reading(self, result: FieldsRead | Failed) -> FieldReading:
        if isinstance(result, FieldsRead):
            return result.reading
        self._call.emit(events.Notice("fields_failed", result.error))
        return FieldReading()


def _transcript(result: JobDone | Failed) -> str:
    return str(result.outcome.value or "") if isinstance(result, JobDone) else ""
