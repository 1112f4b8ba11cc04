"""The rules for collected fields, and for whatever reads or clears them."""

import re
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from segue.agent import expressions, templates
from segue.agent.fields import FREE_TEXT, TODAY, CollectedField
from segue.agent.model import Agent, Stage
from segue.agent.problems import Place, Problem, near_miss

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_BOUNDED = ("date", "time", "number", "money")
_TYPES_OF_KEY = {
    "min": _BOUNDED,
    "max": _BOUNDED,
    "length": ("digits",),
    "pattern": FREE_TEXT,
    "options": ("choice",),
}
_FORMS = {"date": "a date such as 2027-03-09, or today", "time": 'a time such as "08:30"'}
_NOT_TEMPLATES = ("knowledge", "parameters", "vars", "pattern", "examples", "description")


def check_fields(agent: Agent) -> Iterator[Problem]:
    if agent.hooks.on_collected:
        yield Problem(("hooks", "on_collected"), "belongs to the stage that has the fields")
    for name, stage in agent.stages.items():
        yield from _stage(stage, ("stages", name))
    known = {name for stage in agent.stages.values() for name in stage.collect}
    redacted = ((("redact", "fields", n), name) for n, name in enumerate(agent.redact.fields))
    for place, name in (*_reads(agent), *redacted):
        if name not in known:
            yield Problem(place, f"no stage collects '{name}'{near_miss(name, known)}")
    for place, step in agent.all_steps():
        own = agent.stages[str(place[1])].collect if place[0] == "stages" else known
        for name in step.clear or ():
            if name not in own:
                message = f"there is no field '{name}' to clear{near_miss(name, own)}"
                yield Problem((*place, "clear"), message)


def _stage(stage: Stage, place: Place) -> Iterator[Problem]:
    needing: dict[Place, object] = {
        ("confirm",): stage.confirm,
        ("hooks", "on_collected"): stage.hooks.on_collected,
        ("hooks", "on_collect_failed"): stage.hooks.on_collect_failed,
    }
    for key, value in needing.items():
        if value and not stage.collect:
            yield Problem((*place, *key), "applies only to a stage with `collect`")
    for fault in templates.faults(stage.confirm or ""):
        yield Problem((*place, "confirm"), fault)
    for name, field in stage.collect.items():
        at = (*place, "collect", name)
        if not _NAME.fullmatch(name):
            yield Problem(at, "a field's name has letters, digits and underscores, as in first_day")
        yield from _field(field, at)


def _field(field: CollectedField, place: Place) -> Iterator[Problem]:
    for fault in templates.faults(field.ask or ""):
        yield Problem((*place, "ask"), fault)
    for key, types in _TYPES_OF_KEY.items():
        if getattr(field, key) not in (None, ()) and field.type not in types:
            yield Problem((*place, key), f"applies only to a field of type {' or '.join(types)}")
    if field.type == "choice" and len({each.casefold() for each in field.options}) < 2:
        yield Problem((*place, "options"), "a choice needs two or more different options")
    try:
        re.compile(field.pattern or "")
    except (re.error, OverflowError, RecursionError) as error:
        yield Problem((*place, "pattern"), f"is not a valid regular expression: {error}")
    if field.type in _BOUNDED:
        yield from _bounds(field, place)


def _bounds(field: CollectedField, place: Place) -> Iterator[Problem]:
    bounds: dict[str, Any] = {}
    for key in ("min", "max"):
        if (written := getattr(field, key)) is not None:
            try:
                bounds[key] = _bound(field, written)
            except (ValueError, TypeError):
                yield Problem((*place, key), f"should be {_FORMS.get(field.type, 'a number')}")
    if len(bounds) == 2 and bounds["min"] > bounds["max"]:
        yield Problem((*place, "max"), f"is below min ({field.min}), so no value can be accepted")


def _bound(field: CollectedField, written: Any) -> date | time | float:
    if field.type == "date":
        return date.today() if written == TODAY else date.fromisoformat(written)
    if field.type == "time":
        hours, minutes = str(written).split(":")
        return time(int(hours), int(minutes))
    return float(written)


def _reads(agent: Agent) -> Iterator[tuple[Place, str]]:
    """Each place where a template, a guard or an `if` reads a field, with the field's name."""
    paths = [
        (place, templates.split(path))
        for place, text in _texts(agent.document(), ())
        for path in templates.paths(text)
    ]
    tests = [
        *(((*at, "requires"), getattr(each, "requires", None)) for at, each in agent.handoffs()),
        *((("tools", key, "requires"), tool.requires) for key, tool in agent.tools.items()),
        *(((*at, "if"), step.check and step.check.expression) for at, step in agent.all_steps()),
    ]
    for place, text in tests:
        if isinstance(text, str) and not expressions.fault(text, templates.STEP_ROOTS):
            paths += [(place, list(path)) for path in expressions.paths(text)]
    for place, parts in paths:
        if len(parts) > 1 and parts[0] == "collected":
            yield place, parts[1]


def _texts(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in _NOT_TEMPLATES or "http" in place:
                yield from _texts(each, (*place, key))
