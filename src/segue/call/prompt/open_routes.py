"""Which routes are open, and how they look to a model."""

import json
import re
from collections.abc import Sequence
from typing import Any

from segue.agent import expressions, templates
from segue.agent.handoff_options import HandoffOptions
from segue.agent.model import SINGLE_TOOL, Limits, Route
from segue.call.log.state import CallState
from segue.call.ports import ToolCall, ToolCallStarted, ToolSpec
from segue.call.prompt.language import is_settled, language_of
from segue.call.prompt.variables import scope_of
from segue.call.stage import ActiveStage
from segue.languages.tags import code_of

SUMMARY_PROMPT = "What the caller wants, what has been done so far, and what is still open."

_ROUTE_SO_FAR = re.compile(r'"route"\s*:\s*"([^"]*"?)')
_NOTE = {"type": "string", "description": "Anything that whoever takes over should know."}


def spent(state: CallState, limits: Limits) -> bool:
    """Whether the call has used up its handoffs or its attempts."""
    return state.handoffs >= limits.max_transfers or state.attempts >= limits.attempts


def allowed(state: CallState, active: ActiveStage) -> list[Route]:
    """The stage's routes whose guards hold."""
    scope, language = scope_of(state, active), code_of(language_of(state, active))
    routes = (r for r in active.stage.routes if not r.language or code_of(r.language) == language)
    return [route for route in routes if expressions.holds(route.requires, scope)]


def due_by_language(state: CallState, active: ActiveStage, limits: Limits) -> Route | None:
    """A route that the language alone takes. It leads there once, so the call can move on."""
    if not is_settled(state):
        return None
    routes = available(state, active, limits)
    return next((r for r in routes if r.by_language and r.to not in state.sent_to), None)


def guarded(state: CallState, active: ActiveStage, to: str) -> bool:
    """Whether the stage has routes to this target, and a guard closes every one."""
    named = any(route.to == to for route in active.stage.routes)
    return named and all(route.to != to for route in allowed(state, active))


def available(state: CallState, active: ActiveStage, limits: Limits) -> list[Route]:
    """The allowed routes, or none once the call is at its limit."""
    return [] if spent(state, limits) else allowed(state, active)


def offered(state: CallState, active: ActiveStage, limits: Limits) -> list[Route]:
    """The routes that the model gets as tools."""
    # Under `relay` the tools stay, so that the model can be told why they no longer work.
    routes = (
        allowed(state, active) if limits.on_limit == "relay" else available(state, active, limits)
    )
    return [route for route in routes if active.decider(route) == "model"]


def wants_summary(active: ActiveStage, options: HandoffOptions) -> bool:
    return options.context == "summary" and not active.privacy


def summary_prompt(options: HandoffOptions, scope: templates.Scope) -> str:
    return templates.render(options.summary_prompt or "", scope).strip() or SUMMARY_PROMPT


def handoff_tools(
    active: ActiveStage, routes: Sequence[Route], scope: templates.Scope
) -> list[ToolSpec]:
    if active.agent.handoff_tool == "per_route":
        return [_route_tool(active, route, scope) for route in routes]
    if not routes:
        return []
    lines = [f"- {route.id}: {templates.render(route.when, scope)}" for route in routes]
    description = "Hand the conversation over when one of these conditions holds."
    choice = {"type": "string", "enum": [route.id for route in routes]}
    optional = {"note": _NOTE} if not active.privacy and any(route.note for route in routes) else {}
    parameters = arguments({"route": choice}, optional)
    return [ToolSpec(SINGLE_TOOL, "\n".join([description, *lines]), parameters)]


def _route_tool(active: ActiveStage, route: Route, scope: templates.Scope) -> ToolSpec:
    summary = {"summary": {"type": "string", "description": summary_prompt(route, scope)}}
    parameters = arguments(
        summary if wants_summary(active, route) else {},
        {"note": _NOTE} if route.note and not active.privacy else {},
    )
    return ToolSpec(route.tool_name, templates.render(route.when, scope), parameters)


def is_handoff_tool(active: ActiveStage, name: str) -> bool:
    if active.agent.handoff_tool == "single":
        return name == SINGLE_TOOL and bool(active.stage.routes)
    return any(route.tool_name == name for route in active.stage.routes)


def chosen(active: ActiveStage, routes: Sequence[Route], call: ToolCall) -> Route | None:
    """The one of `routes` that a handoff tool call asks for."""
    if active.agent.handoff_tool == "per_route":
        return next((route for route in routes if route.tool_name == call.name), None)
    wanted = (arguments_of(call) or {}).get("route")
    return next((route for route in routes if route.id == wanted), None)


def being_chosen(
    active: ActiveStage, routes: Sequence[Route], call: ToolCallStarted
) -> Route | None:
    """The route that an unfinished handoff call will ask for, once only one is possible."""
    if active.agent.handoff_tool == "per_route":
        return next((route for route in routes if route.tool_name == call.name), None)
    if call.name != SINGLE_TOOL:
        return None
    written = match[1] if (match := _ROUTE_SO_FAR.search(call.arguments)) else ""
    possible = [route for route in routes if f'{route.id}"'.startswith(written)]
    return possible[0] if len(possible) == 1 else None


def arguments_of(call: ToolCall) -> dict[str, Any] | None:
    """The call's arguments, or None if they are not a JSON object."""
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def arguments(required: dict[str, Any], optional: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": required | optional, "required": list(required)}
