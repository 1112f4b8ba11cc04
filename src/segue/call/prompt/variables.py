"""The values that templates and guards read."""

from typing import Any

from segue.call.log.state import CallState
from segue.call.prompt import fields
from segue.call.stage import ActiveStage


def scope_of(state: CallState, active: ActiveStage) -> dict[str, Any]:
    defaults = {name: variable.default for name, variable in active.agent.vars.items()}
    return {
        "userdata": {**state.userdata, **state.private_userdata.get(active.privacy or "", {})},
        "vars": {**defaults, **state.vars},
        "system_vars": state.system_vars,
        "collected": fields.values_of(state, active),
    }


def worded_scope(state: CallState, active: ActiveStage, *, aloud: bool = False) -> dict[str, Any]:
    """For what a caller or a model is told, where a field's value reads as a person says it."""
    return scope_of(state, active) | {"collected": fields.worded_values(state, active, aloud=aloud)}


def with_value(holder: Any, path: list[str], value: Any) -> Any:
    """A copy of `holder` that has `value` at `path`."""
    if not path:
        return value
    holder = holder if isinstance(holder, dict) else {}
    return {**holder, path[0]: with_value(holder.get(path[0]), path[1:], value)}
