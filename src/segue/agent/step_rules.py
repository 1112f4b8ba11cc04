"""The rules for step lists, and for what a guard may safely read."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

from segue.agent import expressions, templates
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem
from segue.agent.steps import DTMF, DTMF_FORM, KINDS, LAST_KINDS, Http, Step, Steps, walk
from segue.agent.tools import Tool
from segue.agent.transfer_rules import check_transfers, names_in

MAX_STEPS = 200

_VARIABLE = re.compile(r"(userdata|tooldata)(\.[\w-]+){1,8}")
_HEADER = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def check_steps(agent: Agent) -> Iterator[Problem]:
    for place, steps in agent.step_lists():
        if sum(1 for _ in walk(steps)) > MAX_STEPS:
            yield Problem(place, f"has more than the limit of {MAX_STEPS} steps")
        yield from _order(steps, place)
    for place, step in agent.all_steps():
        yield from _step(step, place)
    for key, tool in agent.tools.items():
        yield from _unsent_arguments(tool, ("tools", key))
        if mcp := tool.mcp:
            place = ("tools", key, "mcp")
            if bool(mcp.url) == bool(mcp.server):
                yield Problem(place, "needs exactly one of url and server")
            yield from _templates([mcp.url, mcp.headers], ("secrets",), place)
            yield from _names(mcp.save, (*place, "save"))
    for place, owner in agent.owners():
        if voicemail := owner.hooks.on_voicemail:
            place = (*place, "hooks", "on_voicemail", "say")
            yield from _templates(voicemail.say, templates.PROMPT_ROOTS, place)
    yield from _copied_guards(agent)
    yield from check_transfers(agent)


def _order(steps: Steps, place: Place) -> Iterator[Problem]:
    for index, step in enumerate(steps):
        last = next((kind for kind in step.kinds if kind in LAST_KINDS), None)
        if last and index + 1 < len(steps):
            yield Problem((*place, index + 1), f"can never run: {last} must come last in its list")
        yield from _order(step.then, (*place, index, "then"))
        yield from _order(step.otherwise, (*place, index, "else"))


def _step(step: Step, place: Place) -> Iterator[Problem]:
    if len(step.kinds) != 1 and len(place) > 2:
        yield Problem(place, f"a step has exactly one of {', '.join(KINDS)}")
    if (step.then or step.otherwise) and not step.check:
        yield Problem(place, "then and else belong to an if step")
    if not step.interruptible and not step.say:
        yield Problem((*place, "interruptible"), "applies only to a say step")
    if check := step.check:
        if bool(check.expression) == bool(check.op):
            yield Problem((*place, "if"), "should be an expression, or have left, op and right")
        elif check.expression and (
            why := expressions.fault(check.expression, templates.STEP_ROOTS)
        ):
            yield Problem((*place, "if"), why)
        elif check.expression and (why := expressions.unknown_system_variable(check.expression)):
            # Only a warning, since a stored agent may have one and must stay valid.
            yield Problem((*place, "if"), why, "warning")
    if step.http:
        yield from _http(step.http, (*place, "http"))
    if step.python:
        yield from _names(step.python.save, (*place, "python", "save"))
    yield from _names(step.set_variable or (), (*place, "set_variable"))
    if (keys := step.send_dtmf) and "{{" not in keys and not re.fullmatch(DTMF, keys):
        yield Problem((*place, "send_dtmf"), f"should be {DTMF_FORM}")
    if ("hooks", "on_voicemail") in pairwise(place) and (step.handoff or step.transfer):
        yield Problem(place, "on_voicemail cannot send a machine elsewhere: the call ends after it")
    if ("hooks", "on_exit") in pairwise(place) and (step.handoff or step.transfer):
        yield Problem(place, "on_exit cannot send the caller elsewhere: they are already leaving")
    templated = {
        "if": step.check and [step.check.left, step.check.right],
        "python": step.python and step.python.args,
        "set_variable": step.set_variable,
        "set_language": step.set_language,
        "say": step.say,
        "add_message": step.add_message and step.add_message.text,
        "generate_reply": step.generate_reply and step.generate_reply.instructions,
        "handoff": step.handoff and step.handoff.summary,
        "send_dtmf": step.send_dtmf,
        "transfer": step.transfer and step.transfer.brief,
    }
    for key, value in templated.items():
        yield from _templates(value, templates.STEP_ROOTS, (*place, key))


def _http(http: Http, place: Place) -> Iterator[Problem]:
    start = re.match(r"https?://([^/?#]+)|\{\{\s*(vars|secrets)\.", http.url)
    if start is None:
        yield Problem((*place, "url"), "should start with http://, https:// or a {{vars.…}} token")
    elif any(
        not path.startswith(("vars.", "secrets.")) for path in templates.paths(start[1] or "")
    ):
        yield Problem((*place, "url"), "its host can be filled in only from vars or secrets")
    for key in ("url", "query", "headers", "body"):
        yield from _templates(getattr(http, key), templates.REQUEST_ROOTS, (*place, key))
    for name in http.headers:
        if not _HEADER.fullmatch(name):
            yield Problem((*place, "headers", name), "is not a valid header name")
    yield from _names(http.save, (*place, "save"))


def _unsent_arguments(tool: Tool, place: Place) -> Iterator[Problem]:
    """A request sends only what its templates name, which authors from other platforms miss."""
    steps = [step for _, step in walk(tool.steps or ())]
    steps.append(Step.model_construct(http=tool.http))
    methods = [step.http.method for step in steps if step.http]
    writes = [method for method in methods if method in ("POST", "PUT", "PATCH")]
    names = tool.parameters.get("properties")
    if writes and names and isinstance(names, dict) and not any(map(_uses_arguments, steps)):
        name = next(iter(names))
        message = (
            f"its {writes[0]} request sends none of the tool's arguments; name them in the "
            f'request, as in body: {{{name}: "{{{{args.{name}}}}}"}}'
        )
        yield Problem((*place, "http" if tool.http else "steps"), message, "warning")


def _uses_arguments(step: Step) -> bool:
    """Whether the step passes an argument on, or branches on one. Saying it does neither."""
    if step.python and step.python.args is None:
        return True
    test = step.check and step.check.expression
    if test and not expressions.fault(test, templates.STEP_ROOTS):
        return any(path[0] == "args" for path in expressions.paths(test))
    passed = [
        step.http and [step.http.url, step.http.query, step.http.headers, step.http.body],
        step.python and step.python.args,
        step.check and [step.check.left, step.check.right],
        step.set_variable,
    ]
    return ("args",) in _sources(passed)


def _names(names: Collection[str], place: Place) -> Iterator[Problem]:
    for name in names:
        if not _VARIABLE.fullmatch(name):
            yield Problem((*place, name), "should be userdata.NAME or tooldata.NAME")


def _templates(value: Any, roots: Collection[str], place: Place) -> Iterator[Problem]:
    for text in templates.texts_in(value):
        for fault in templates.faults(text, roots):
            yield Problem(place, fault)


def _copied_guards(agent: Agent) -> Iterator[Problem]:
    """Warn of a guard that reads a copy of a tool's arguments, which the caller can influence."""
    guards = [route.requires for _, owner in agent.owners() for route in owner.routes]
    guards += [tool.requires for tool in agent.tools.values()]
    read = {
        path[:2]
        for guard in guards
        if guard and not expressions.fault(guard, expressions.GUARD_ROOTS)
        for path in expressions.paths(guard)
    }
    writes = [
        ((*place, "set_variable", name), tuple(name.split(".")[:2]), _sources(value))
        for place, step in agent.all_steps()
        for name, value in (step.set_variable or {}).items()
    ]
    readers: dict[tuple[str, ...], list[int]] = {}
    for index, (_, _, sources) in enumerate(writes):
        for source in sources:
            readers.setdefault(source, []).append(index)
    copies = readers.pop(("args",), [])
    for index in copies:  # The list grows as copies of copies are found.
        copies += readers.pop(writes[index][1], [])
    for place, name, _ in (writes[index] for index in sorted(set(copies))):
        if name in read:
            message = (
                f"a guard reads {'.'.join(name)}, but it is copied from the arguments, which the "
                "model and the caller control; set it from a server's answer"
            )
            yield Problem(place, message, "warning")


def _sources(value: Any) -> set[tuple[str, ...]]:
    return {("args",) if name[:1] == ("args",) else name for name in names_in(value)}
