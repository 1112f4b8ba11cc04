"""`on_failure` for a caller whom no worker can take, as far as the carrier can perform it."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from segue.agent import templates
from segue.agent.lines import in_language
from segue.agent.model import Agent
from segue.call import log
from segue.call.log.state import replay
from segue.call.prompt.language import call_language
from segue.call.runner.start import system_vars
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.server.runtime import Runtime
from segue.server.transports.twilio import caller_id, twiml
from segue.store.calls import CallRow


def for_new_call(runtime: Runtime, agent: Agent, facts: Mapping[str, str]) -> list[Element]:
    shown = caller_id.for_transfer(runtime.settings.phone, facts)
    system = {**system_vars(agent), **facts, "language": agent.first_language}
    return _verbs(agent, agent.entry, {}, system, {}, shown)


async def for_stored_call(
    runtime: Runtime, call: CallRow, entries: Sequence[log.Entry]
) -> list[Element]:
    directory = CallDirectory(runtime.registry, CallSetup.model_validate(call.booking))
    if not entries:
        return for_new_call(runtime, (await directory.opening()).agent, call.metadata)
    state = replay(entries)
    release = await directory.resolve(state.position.origin, state.position.version or None)
    shown = caller_id.for_transfer(runtime.settings.phone, call.metadata)
    system = {**state.system_vars, "language": call_language(state, release.agent)}
    return _verbs(release.agent, state.position.stage, state.vars, system, state.userdata, shown)


def _verbs(
    agent: Agent,
    stage: str,
    given: Mapping[str, Any],
    system: Mapping[str, Any],
    userdata: Mapping[str, Any],
    shown_number: str | None,
) -> list[Element]:
    """The hook's line, then its own `say` and `transfer` steps. The others need a worker."""
    hook = agent.stage(stage).hooks.on_failure or agent.hooks.on_failure
    if hook is None:
        return []
    defaults = {name: variable.default for name, variable in agent.vars.items()}
    scope = {"vars": {**defaults, **given}, "system_vars": system, "userdata": userdata}
    verbs = [twiml.say(in_language(hook.say, system["language"]))] if hook.say else []
    for step in hook.steps:
        if step.say:
            verbs.append(twiml.say(templates.render(step.say, scope)))
        elif step.transfer:
            verbs.append(twiml.dial(step.transfer.to, step.transfer.timeout_s, shown_number))
    return verbs
