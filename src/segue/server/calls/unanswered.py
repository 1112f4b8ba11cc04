"""Ends the outbound calls that no agent ever spoke on."""

import logging
from contextlib import suppress

from segue.call import log
from segue.call.log.end_reasons import EndReason
from segue.call.runner.start import system_vars
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.server.calls.manager import CallManager
from segue.store import Store
from segue.store.calls import CallRow
from segue.store.errors import Conflict, NotFound, Stale

logger = logging.getLogger(__name__)


async def end_unanswered(
    store: Store, registry: Registry, manager: CallManager, id: str, reason: str
) -> bool:
    """False if it has begun or ended. It gets a log, since a webhook is made from one."""
    with suppress(Conflict, NotFound):
        seen = await store.calls.get(id)
        if seen.end_reason not in (None, EndReason.SERVER_ERROR) or await manager.entries(id):
            return False
        started = await _start_of(registry, seen)

        def unchanged(call: CallRow) -> None:
            if (call.epoch, call.end_reason) != (seen.epoch, seen.end_reason):
                raise Stale

        call, entries = await store.calls.take_over(id, unchanged)
        if not entries:
            await manager.append(
                call, [log.Entry(1, 0, started), log.Entry(2, 0, log.CallEnded(reason))]
            )
            return True
    return False


async def close_unreported(store: Store, registry: Registry, manager: CallManager) -> None:
    """Fail each call that the carrier should have reported on by now. Any worker may do so."""
    for dial in await store.calls.dials.overdue():
        if await end_unanswered(store, registry, manager, dial.call_id, EndReason.FAILED):
            logger.warning("Call %s: the carrier never reported on it", dial.call_id)
        await store.calls.dials.mark_checked(dial)


async def _start_of(registry: Registry, call: CallRow) -> log.CallStarted:
    setup = CallSetup.model_validate(call.booking)
    opening = await CallDirectory(registry, setup).opening()
    agent = opening.agent
    position = log.Position(agent.name, opening.version, agent.entry, opening.origin)
    return log.CallStarted(position, setup.vars, setup.userdata, system_vars(agent) | call.metadata)
