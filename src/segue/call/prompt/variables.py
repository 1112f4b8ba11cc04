"""The values that templates and guards read."""

from typing import Any

from segue.agent.field_display import day_and_time, full_date
from segue.agent.hours import hours_scope
from segue.agent.templates import Scope
from segue.call.log.state import CallState
from segue.call.prompt import fields
from segue.call.prompt.language import language_of
from segue.call.stage import ActiveStage
from segue.languages.stock import name_of
from segue.languages.tags import code_of


def scope_of(state: CallState, active: ActiveStage) -> dict[str, Any]:
    defaults = {name: variable.default for name, variable in active.agent.vars.items()}
    language, agent = language_of(state, active), active.agent
    started = str(state.system_vars.get("now", ""))
    return {
        "userdata": {**state.userdata, **state.private_userdata.get(active.privacy or "", {})},
        "vars": {**defaults, **state.vars},
        "system_vars": {**state.system_vars, **({"language": language} if language else {})},
        "collected": fields.values_of(state, active),
        "hours": hours_scope(agent.hours, agent.timezone, started, state.since_now_ms),
    }


def with_remembered(scope: Scope, state: CallState, active: ActiveStage) -> dict[str, Any]:
    """For templates and steps, and never for a guard: a caller's number can be forged."""
    if (memory := active.agent.memory) is None:
        return dict(scope)
    prefilled = state.remembered.get("userdata", {}) if memory.prefill else {}
    return {**scope, "remembered": state.remembered, "userdata": prefilled | scope["userdata"]}


def worded_scope(state: CallState, active: ActiveStage, *, aloud: bool = False) -> dict[str, Any]:
    """For what a caller or a model is told, where a field's value reads as a person says it."""
    return worded(scope_of(state, active), state, active, aloud=aloud)


def worded(scope: Scope, state: CallState, active: ActiveStage, *, aloud: bool) -> dict[str, Any]:
    """A scope with its fields and its date in the words of the call's language."""
    system, language = scope["system_vars"], language_of(state, active)
    foreign = language and code_of(language) != "en" and name_of(language)
    if language and foreign and (today := fields.start_date(state)):
        system = {**system, "date": full_date(today, language)}
    values = fields.worded_values(state, active, aloud=aloud)
    hours = worded_hours(scope["hours"], language, fields.start_date(state))
    scope = with_remembered(scope, state, active)
    return {**scope, "system_vars": system, "collected": values, "hours": hours}


def worded_hours(hours: Scope, language: str | None, today: str) -> dict[str, Any]:
    return {
        name: {
            key: day_and_time(value, language, today) if isinstance(value, str) else value
            for key, value in status.items()
        }
        for name, status in hours.items()
    }


def with_value(holder: Any, path: list[str], value: Any) -> Any:
    """A copy of `holder` that has `value` at `path`."""
    if not path:
        return value
    holder = holder if isinstance(holder, dict) else {}
    return {**holder, path[0]: with_value(holder.get(path[0]), path[1:], value)}
