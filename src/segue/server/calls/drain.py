"""Empties a worker that is about to stop."""

import asyncio
import logging
import time

from segue.server.calls.live_call import LiveCall
from segue.server.calls.manager import CallManager

logger = logging.getLogger(__name__)

QUIET_WAIT_S = 5
"""How long after the grace a call may take to reach a moment when nobody is speaking."""
CLOSE_WAIT_S = 15
"""Running tools get ten seconds, and then the log has to be stored."""
POLL_EVERY_S = 0.05


async def drain(calls: CallManager, grace_s: float) -> None:
    """Take no more calls. Those that outlast the grace go on with another worker."""
    calls.admission.draining = True
    logger.info("Draining: %d live calls have %g s to finish", len(calls.live), grace_s)
    began = time.monotonic()
    while calls.admission.taken:
        overdue = time.monotonic() - began - grace_s
        if overdue > QUIET_WAIT_S + CLOSE_WAIT_S:
            return
        for live_call in list(calls.live.values()):
            # A chat has no connection to lose, so it need not wait.
            due = overdue >= 0 or live_call.call.kind == "chat"
            if overdue > QUIET_WAIT_S or (due and _is_idle(live_call)):
                live_call.hand_back()
        await asyncio.sleep(POLL_EVERY_S)


def _is_idle(live_call: LiveCall) -> bool:
    return live_call.is_open and (status := live_call.runner.status()).idle and not status.delegates
