"""The rules of a definition that span its fields."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from segue.agent import expressions, templates
from segue.agent.after_call_rules import check_after_call
from segue.agent.comparison_rules import check_comparisons
from segue.agent.field_rules import check_fields
from segue.agent.fields import RECORD_TOOL
from segue.agent.handoff_options import HandoffOptions
from segue.agent.hours_rules import check_hours
from segue.agent.language_rules import check_languages
from segue.agent.model import SINGLE_TOOL, Agent, Behaviour, Route, Stage, slug
from segue.agent.problems import Place, Problem, gathered, near_miss
from segue.agent.step_rules import check_steps
from segue.agent.steps import Handoff
from segue.agent.tools import DELEGATE_TOOL, RUNNERS

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
TOOL_NAME_RULE = "a tool's name has 1 to 64 letters, digits, underscores or hyphens"
TOOL_CHOICES = ("auto", "none", "required")

_timezones = cache(available_timezones)


def check(agent: Agent) -> list[Problem]:
    return gathered(_problems(agent))


def _problems(agent: Agent) -> Iterator[Problem]:
    yield from _settings(agent)
    yield from _tools(agent)
    yield from _behaviour(agent, agent, ())
    for name, stage in agent.stages.items():
        yield from _behaviour(agent, stage, ("stages", name))
        yield from _stage(agent, name, stage)
    for name in agent.stage_names:
        yield from _namespace(agent, name)
    for place, options in agent.handoffs():
        yield from _handoff(agent, options, place)
    yield from check_steps(agent)
    yield from check_fields(agent)
    yield from check_languages(agent)
    yield from check_comparisons(agent)
    yield from check_hours(agent)
    yield from check_after_call(agent)


def schema_fault(schema: Mapping[str, Any]) -> str | None:
    # Imported late: it is slow to load, and only an agent with tools or variables needs it.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import SchemaError

    try:
        Draft202012Validator.check_schema(dict(schema))
    except SchemaError as error:
        return f"is not a valid JSON Schema: {error.message[:200]}"
    return None


def _settings(agent: Agent) -> Iterator[Problem]:
    if agent.limits.attempts < agent.limits.max_transfers:
        yield Problem(("limits", "max_attempts"), "must be at least max_transfers")
    for side, audio in (("input", agent.audio.input), ("output", agent.audio.output)):
        if audio.encoding != "pcm" and audio.rate != 8000:
            yield Problem(("audio", side, "rate"), f"{audio.encoding} audio is always 8000 Hz")
    for name, variable in agent.vars.items():
        if fault := schema_fault(variable.json_schema or {}):
            yield Problem(("vars", name, "schema"), fault)
    if agent.timezone and agent.timezone not in _timezones():
        hint = near_miss(agent.timezone, _timezones())
        yield Problem(("timezone",), f"is not an IANA time zone, such as Europe/Paris{hint}")


def _tools(agent: Agent) -> Iterator[Problem]:
    used = {key for stage in agent.stages.values() for key in stage.tools}
    for key, tool in agent.tools.items():
        place = ("tools", key)
        if not TOOL_NAME.fullmatch(tool.name or key):
            yield Problem((*place, "name"), TOOL_NAME_RULE)
        if fault := schema_fault(tool.parameters):
            yield Problem((*place, "parameters"), fault)
        elif tool.parameters.get("type", "object") != "object":
            yield Problem((*place, "parameters", "type"), "should be 'object'")
        if sum(getattr(tool, runner) is not None for runner in RUNNERS) > 1:
            yield Problem(place, f"can have only one of {', '.join(RUNNERS)}")
        yield from _guard(tool.requires, (*place, "requires"))
        yield from _template(agent, tool.interim, (*place, "interim"))
        if agent.stages and key not in used:
            yield Problem(place, "no stage lists this tool, so it is never offered", "warning")


def _behaviour(agent: Agent, owner: Behaviour, place: Place) -> Iterator[Problem]:
    yield from _template(agent, owner.instructions, (*place, "instructions"))
    if greeting := owner.greeting:
        if bool(greeting.text) == bool(greeting.prompt):
            yield Problem((*place, "greeting"), "needs exactly one of text and prompt")
        yield from _template(agent, greeting.text or greeting.prompt, (*place, "greeting"))
    if owner.hooks.on_user_turn_completed and agent.pipeline == "realtime":
        message = "needs a cascade pipeline: a realtime model answers before there is a transcript"
        yield Problem((*place, "hooks", "on_user_turn_completed"), message)
    if silence := owner.hooks.on_silence:
        yield from _template(agent, silence.say, (*place, "hooks", "on_silence", "say"))
    for index, source in enumerate(owner.knowledge):
        if source.file is None and source.text is None:
            yield Problem((*place, "knowledge", index), "needs a file, or text")
    seen: set[str] = set()
    for index, route in enumerate(owner.routes):
        at = (*place, "routes", index)
        yield from _route(agent, route, at)
        if route.id and route.id in seen:
            yield Problem((*at, "name"), f"two routes are named '{route.id}'; give each a name")
        seen.add(route.id)


def _route(agent: Agent, route: Route, place: Place) -> Iterator[Problem]:
    known = route.agent or route.to in agent.stage_names
    if known and agent.handoff_tool == "per_route":
        if not (route.tool or slug(route.id)):
            message = "needs a name with a letter or digit (a-z, 0-9) to make a tool name from"
            yield Problem((*place, "name"), message)
        elif not TOOL_NAME.fullmatch(route.tool_name):
            yield Problem((*place, "name"), f"makes the tool '{route.tool_name}': {TOOL_NAME_RULE}")
    yield from _template(agent, route.when, (*place, "when"))
    yield from _guard(route.requires, (*place, "requires"))


def _handoff(agent: Agent, options: HandoffOptions, place: Place) -> Iterator[Problem]:
    if options.agent is None and options.to not in agent.stage_names:
        hint = near_miss(options.to, agent.stage_names)
        yield Problem((*place, "to"), f"there is no stage '{options.to}'{hint}")
    elif options.agent == "":
        yield Problem((*place, "to"), f"should name an agent, as in {options.to}billing")
    if options.recent_turns and options.context == "transcript":
        yield Problem((*place, "recent_turns"), "applies only under context summary or none")
    is_step = isinstance(options, Handoff)
    for key in ("summary_prompt", "summary"):
        if getattr(options, key, None) and options.context != "summary":
            yield Problem((*place, key), "applies only under context summary")
    if (
        options.context == "summary"
        and place[0] == "stages"
        and agent.stages[str(place[1])].private
    ):
        yield Problem(
            (*place, "context"), "a private stage is never summarized; give it an outcome"
        )
    roots = templates.STEP_ROOTS if is_step else templates.PROMPT_ROOTS
    for key in ("announce", "summary_prompt", "opening"):
        yield from _template(agent, getattr(options, key), (*place, key), roots)


def _guard(expression: str | None, place: Place) -> Iterator[Problem]:
    if not expression:
        return
    fault = expressions.fault(expression, expressions.GUARD_ROOTS)
    if fault := fault or expressions.unknown_system_variable(expression):
        yield Problem(place, fault)


def _stage(agent: Agent, name: str, stage: Stage) -> Iterator[Problem]:
    place = ("stages", name)
    if not name.strip() or ":" in name or len(name) > 100:
        yield Problem(place, "a stage's name has 1 to 100 characters and no colon")
    if stage.model and agent.pipeline == "realtime":
        message = "a stage can choose its model only in a cascade pipeline, not a realtime one"
        yield Problem((*place, "model"), message)
    for key in ("exports", "outcome"):
        if getattr(stage, key) and not stage.private:
            yield Problem((*place, key), "applies only to a private stage")
    yield from _template(agent, stage.outcome, (*place, "outcome"))
    for index, key in enumerate(stage.tools):
        if key not in agent.tools:
            message = f"there is no tool '{key}'{near_miss(key, agent.tools)}"
            yield Problem((*place, "tools", index), message)
    names = [agent.tools[key].name or key for key in stage.tools if key in agent.tools]
    if stage.tool_choice not in (*TOOL_CHOICES, *names):
        message = f"should be {', '.join(TOOL_CHOICES)} or one of the stage's tools"
        yield Problem((*place, "tool_choice"), message)
    elif stage.tool_choice == "required" and not (names or stage.routes or agent.routes):
        yield Problem((*place, "tool_choice"), "is 'required', but the stage has no tool or route")


def _namespace(agent: Agent, name: str) -> Iterator[Problem]:
    """A stage's tools and the tools made from its routes cannot share a name."""
    stage = agent.stage(name)
    taken: dict[str, str] = {}
    if agent.handoff_tool == "single" and agent.stages:
        taken[SINGLE_TOOL] = "the generated handoff tool"
    if stage.collect:
        taken[RECORD_TOOL] = "the generated tool for fields"
    if stage.delegates:
        taken[DELEGATE_TOOL] = "the generated tool for delegates"
    for index, key in enumerate(stage.tools):
        if tool := agent.tools.get(key):
            called = tool.name or key
            if called in taken:
                place: Place = ("stages", name, "tools", index) if agent.stages else ("tools", key)
                yield Problem(place, f"the name '{called}' is taken by {taken[called]}")
            taken[called] = "another tool"
    if agent.handoff_tool == "per_route":
        own = agent.stages[name].routes if agent.stages else ()
        agent_wide = {id(route): index for index, route in enumerate(agent.routes)}
        for index, route in enumerate(stage.routes):
            if (route.tool or slug(route.id)) and route.tool_name in taken:
                place = (
                    ("stages", name, "routes", index, "name")
                    if index < len(own)
                    else ("routes", agent_wide[id(route)], "name")
                )
                holder = taken[route.tool_name]
                yield Problem(place, f"its tool name '{route.tool_name}' is taken by {holder}")
            taken[route.tool_name] = f"the route '{route.id}'"


def _template(
    agent: Agent, text: str | None, place: Place, roots: Collection[str] = templates.PROMPT_ROOTS
) -> Iterator[Problem]:
    for fault in templates.faults(text or "", roots):
        yield Problem(place, fault)
    for path in templates.paths(text or ""):
        root, _, name = path.partition(".")
        if root == "vars" and name and re.split(r"[.\[]", name)[0] not in agent.vars:
            hint = near_miss(name, agent.vars)
            yield Problem(place, f"{{{{{path}}}}} is not declared under vars{hint}", "warning")
