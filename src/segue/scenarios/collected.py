"""A turn's `collected`: whether a field could hold what is expected, and whether it does."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from segue.agent.fields import CollectedField
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, near_miss
from segue.agent.templates import as_text

_NUMBER = r"-?\d+(\.\d+)?"
_FORMS = {
    "date": (r"\d{4}-\d\d-\d\d", "a date such as 2027-03-09"),
    "time": (r"([01]?\d|2[0-3]):[0-5]\d", "a time on the 24-hour clock, such as 14:30"),
    "number": (_NUMBER, "a number such as 12"),
    "money": (_NUMBER, "a number such as 12.5, with no currency"),
    "digits": (r"\d+", 'digits with no spaces, such as "0042"'),
    "phone": (r"\+\d+", 'a number with its country code and no spaces, such as "+15550100123"'),
    "yes_no": ("true|false|yes|no", "true or false"),
}


def faults(expected: Mapping[str, Any], agents: Sequence[Agent], place: Place) -> Iterator[Problem]:
    """What no call could satisfy. Stages may give one name to fields of different types."""
    stages = [stage for agent in agents for stage in agent.stages.values()]
    for name, value in expected.items():
        at = (*place, name)
        if not (fields := [stage.collect[name] for stage in stages if name in stage.collect]):
            known = {each for stage in stages for each in stage.collect}
            yield Problem(at, f"no stage collects '{name}'{near_miss(name, known)}")
        elif isinstance(value, Mapping | list):
            if fault := _pattern_fault(value):
                yield Problem(at, fault)
        elif value is not None and all(forms := [_missed_form(each, value) for each in fields]):
            yield Problem(at, f"should be {forms[0]}")


def misses(expected: Mapping[str, Any], held: Mapping[str, Any]) -> Iterator[str]:
    for name, value in expected.items():
        if not _agrees(value, actual := held.get(name)):
            wanted = (
                f"match {value['matches']}" if isinstance(value, Mapping) else f"be {_shown(value)}"
            )
            yield f"expected collected.{name} to {wanted}, but it is {_shown(actual)}"


def _agrees(expected: Any, actual: Any) -> bool:
    if expected is None or actual is None:
        return expected is actual
    if isinstance(expected, Mapping):
        return bool(re.fullmatch(expected["matches"], as_text(actual), re.IGNORECASE))
    text = as_text(expected).casefold()
    if isinstance(actual, bool):  # YAML reads yes and no as text.
        return text in (("true", "yes") if actual else ("false", "no"))
    if not isinstance(actual, str):
        return bool(re.fullmatch(_NUMBER, text)) and float(text) == float(actual)
    padded = f"0{text}" if re.fullmatch(r"\d:\d\d", text) else text
    return actual.casefold() in (text, padded)


def _missed_form(field: CollectedField, value: Any) -> str | None:
    """How the field's values are written, if this one is not."""
    pattern, form = _FORMS.get(field.type, (".+", "some text, or null"))
    if field.options:
        pattern = "|".join(map(re.escape, field.options))
        form = f"one of {', '.join(field.options)}"
    return None if re.fullmatch(pattern, as_text(value), re.IGNORECASE | re.DOTALL) else form


def _pattern_fault(value: Any) -> str | None:
    pattern = value.get("matches") if isinstance(value, Mapping) and len(value) == 1 else None
    if not isinstance(pattern, str):
        return "should be a value, null, or {matches: 'a regular expression'}"
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return f"is not a valid regular expression: {error}"
    return None


def _shown(value: Any) -> str:
    return "empty" if value is None else json.dumps(value, ensure_ascii=False)
