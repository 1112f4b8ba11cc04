"""A caller with a goal and some facts. It needs a model only for what is not a field."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from segue.agent.field_display import display
from segue.agent.fields import CollectedField, Value
from segue.agent.templates import as_text
from segue.call import log
from segue.call.events import SessionUpdated
from segue.languages.stock import data_or_english
from segue.scenarios import collected
from segue.scenarios.schema import Simulated
from segue.testing.asker import Asker, Line

DONE = "[done]"
INSTRUCTIONS = (
    "You play a person who has called a business. You are the caller, never the agent.\n"
    "Your goal: {goal}\nWhat you know: {facts}\n"
    "Give a fact only when it is needed, and make none up."
)
QUESTION = (
    "Write only the caller's next line, in one or two short sentences. "
    f"If the goal has been met, or cannot be, write only {DONE}."
)


class SimulatedCaller:
    def __init__(self, wanted: Simulated, asker: Asker, today: str) -> None:
        self._wanted, self._asker, self._today = wanted, asker, today
        self._opening = wanted.opening

    async def answer(
        self,
        asked: str | None,
        session: SessionUpdated,
        held: Mapping[str, Any],
        record: Sequence[Line],
    ) -> str | None:
        """The next line, or None when it is done. `asked` is the field that awaits an answer."""
        opening, self._opening = self._opening, None
        if words := opening or self._from_facts(asked, session, held):
            return words
        facts = json.dumps(self._wanted.facts, ensure_ascii=False)
        instructions = INSTRUCTIONS.format(goal=self._wanted.goal, facts=facts)
        line = await self._asker.ask(instructions, record, QUESTION)
        # A model may imitate the record's form.
        line = line.removeprefix("caller:").strip().strip('"')
        return None if DONE in line.lower() or not line else line

    def _from_facts(
        self, asked: str | None, session: SessionUpdated, held: Mapping[str, Any]
    ) -> str | None:
        fields, language = session.active.stage.collect, session.language
        facts = {name: value for name, value in self._wanted.facts.items() if name in fields}
        wrong = [
            name
            for name, value in facts.items()
            if held.get(name) is not None and any(collected.misses({name: value}, held))
        ]

        def said(name: str) -> str:
            field = fields[name]
            return display(field, _value(field, facts[name]), language, self._today, aloud=False)

        if asked == log.READ_BACK:
            stock = data_or_english(language)
            return (stock.no if wrong else stock.yes)[0]
        if asked == log.WHICH_IS_WRONG and wrong:
            return wrong[0].replace("_", " ")
        return said(asked) if asked and asked in facts else None


def _value(field: CollectedField, fact: Any) -> Value:
    """A fact as its field would hold it."""
    text = as_text(fact)
    if field.type == "yes_no":
        return text.casefold() in ("true", "yes")
    if field.type == "money":
        return float(text)
    if field.type == "time":
        return text.zfill(5)
    return fact if isinstance(fact, float) else text
