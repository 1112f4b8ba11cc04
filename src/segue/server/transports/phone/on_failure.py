"""`on_failure` for a caller whom no worker can take, as far as the carrier can perform it."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from segue.agent import templates
from segue.agent.hours import hours_scope
from segue.agent.lines import in_language
from segue.agent.model import Agent
from segue.agent.steps import Transfer
from segue.call import log
from segue.call.log.state import replay
from segue.call.prompt import numbers
from segue.call.prompt.language import call_language
from segue.call.prompt.variables import worded_hours
from segue.call.runner.start import system_vars
from segue.languages.stock import stock_lines
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.server.runtime import Runtime
from segue.server.transports.phone import caller_id, twiml
from segue.server.transports.phone.carrier import Carrier
from segue.store.calls import CallRow


def unavailable(carrier: Carrier, language: str | None = None) -> list[Element]:
    """The operator's own line, or else the stock one."""
    if "unavailable" in carrier.phone.model_fields_set:
        return [twiml.say(carrier, carrier.phone.unavailable, None)]
    return [twiml.say(carrier, stock_lines(language).try_later, language)]


def for_new_call(
    carrier: Carrier, agent: Agent, facts: Mapping[str, str], given: Mapping[str, Any]
) -> list[Element]:
    shown = caller_id.for_transfer(carrier.phone, facts)
    system = {**system_vars(agent), **facts, "language": agent.first_language}
    return _verbs(carrier, agent, agent.entry, given, system, {}, shown)


async def for_stored_call(
    runtime: Runtime, carrier: Carrier, call: CallRow, entries: Sequence[log.Entry]
) -> list[Element]:
    setup = CallSetup.model_validate(call.booking)
    directory = CallDirectory(runtime.registry, setup)
    if not entries:
        return for_new_call(carrier, (await directory.opening()).agent, call.metadata, setup.vars)
    state = replay(entries)
    release = await directory.resolve(state.position.origin, state.position.version or None)
    shown = caller_id.for_transfer(carrier.phone, call.metadata)
    system = {**state.system_vars, "language": call_language(state, release.agent)}
    return _verbs(
        carrier, release.agent, state.position.stage, state.vars, system, state.userdata, shown
    )


def _verbs(
    carrier: Carrier,
    agent: Agent,
    stage: str,
    given: Mapping[str, Any],
    system: Mapping[str, Any],
    userdata: Mapping[str, Any],
    shown_number: str | None,
) -> list[Element]:
    """The hook's line, then its own `say` and `transfer` steps. The others need a worker."""
    hook = agent.stage(stage).hooks.on_failure or agent.hooks.on_failure
    language = system["language"]
    if hook is None:
        return unavailable(carrier, language)
    defaults = {name: variable.default for name, variable in agent.vars.items()}
    scope = {"vars": {**defaults, **given}, "system_vars": system, "userdata": userdata}
    hours = hours_scope(agent.hours, agent.timezone, system_vars(agent)["now"])
    scope["hours"] = worded_hours(hours, system["language"], str(system.get("now", ""))[:10])
    verbs = [twiml.say(carrier, in_language(hook.say, language), language)] if hook.say else []
    for step in hook.steps:
        if step.say:
            verbs.append(twiml.say(carrier, templates.render(step.say, scope), language))
        elif step.transfer and (to := _first_number(carrier, step.transfer, scope["vars"], given)):
            verbs.append(twiml.dial(to, step.transfer.timeout_s, shown_number))
    return verbs or unavailable(carrier, language)


def _first_number(
    carrier: Carrier, transfer: Transfer, values: Mapping[str, Any], given: Mapping[str, Any]
) -> str | None:
    """Only one, since the carrier would ring a second even after the first had been answered."""
    found = numbers.resolve(transfer, {"vars": values}, (), given)
    prefixes = carrier.phone.allowed_prefixes
    return next(
        (n for n in found.to_ring if n not in found.unwritten or n.startswith(prefixes)), None
    )
