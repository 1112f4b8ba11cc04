"""Changes to a stored phone call while no stream carries it. Any worker may make them."""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from segue.agent.model import Agent
from segue.call import log
from segue.call.log import transfers
from segue.call.log.end_reasons import EndReason, is_resumable
from segue.call.runner.client import NoClient
from segue.errors import SegueError
from segue.registry.call_setup import Booked, CallRequest, book
from segue.server.calls.unanswered import end_unanswered
from segue.server.errors import ApiError
from segue.server.runtime import Runtime
from segue.store.calls import CallRow
from segue.store.columns import now
from segue.store.errors import Conflict, NotFound

logger = logging.getLogger(__name__)

OWNER = "phone"
POLL_WAITS_S = (1, 2, 4, 8, 10)
"""Longer in all than a worker takes to end a call whose caller has hung up."""


def call_id(form: Mapping[str, str]) -> str:
    """Made from the carrier's own, so that a repeated request finds the same call."""
    if not (sid := form.get("CallSid")):
        raise ApiError(400, "The form has no CallSid.")
    return "sess_" + hashlib.sha256(sid.encode()).hexdigest()[:32]


def facts_of(form: Mapping[str, str]) -> dict[str, str]:
    outbound = form.get("Direction", "").startswith("outbound")
    human, agent = ("To", "From") if outbound else ("From", "To")
    return {
        "call_sid": form.get("CallSid", ""),
        "direction": "outbound" if outbound else "inbound",
        "human_phone_number": form.get(human, "")[:200],
        "agent_phone_number": form.get(agent, "")[:200],
        **(report_of(form) if outbound else {}),
    }


def report_of(form: Mapping[str, str]) -> dict[str, str]:
    """What only the carrier knows of a call that it has placed."""
    names = {"call_sid": "CallSid", "answered_by": "AnsweredBy"}
    return {name: form[key][:200] for name, key in names.items() if form.get(key)}


async def note_report(runtime: Runtime, id: str, form: Mapping[str, str]) -> CallRow:
    """Store the carrier's first word of a placed call. The call's clock starts then."""

    def edit(call: CallRow) -> dict[str, object]:
        first = {"metadata": call.metadata | report_of(form), "started_at": now()}
        return first if is_open(call) and "call_sid" not in call.metadata else {}

    return await runtime.store.calls.change(id, edit)


def is_open(call: CallRow) -> bool:
    """A carrier says when the caller hangs up, so that is never just a dropped connection."""
    return is_resumable(call.end_reason) and call.end_reason != EndReason.HUNG_UP


def check_open(call: CallRow) -> None:
    if not is_open(call):
        raise Conflict(f"The call is over ({call.end_reason}).")


async def choose(runtime: Runtime, name: str | None, facts: Mapping[str, str]) -> Booked:
    phone, number = runtime.settings.phone, facts["agent_phone_number"]
    if not (name := name or phone.numbers.get(number) or phone.agent):
        raise SegueError(f"No agent answers {number}: set phone.agent or phone.numbers.")
    booked = await book(runtime.registry, CallRequest(agent_id=name))
    check_speaks(booked.agent)
    return booked


def check_speaks(agent: Agent) -> None:
    if agent.channel == "text" or not agent.audio.speak:
        raise ApiError(400, f"The agent '{agent.name}' is not a voice agent that answers aloud.")


async def settle(
    runtime: Runtime, id: str, seq: int, error: str | None, *, caller_left: bool = False
) -> bool:
    """Log how the transfer at `seq` came out. False if that is known already."""
    call = await runtime.store.calls.get(id)
    ringing = transfers.ringing(await runtime.calls.entries(id))
    if not (ringing and ringing[0] == seq and is_open(call)):
        return False
    try:
        return await _append(
            runtime,
            call,
            lambda so_far, ms: transfers.outcome(so_far, error, ms, caller_left=caller_left),
        )
    except Conflict:
        return False


async def finish(runtime: Runtime, id: str, reason: str) -> None:
    """End the call. It is resumed with no client, so that `on_exit` runs."""
    calls = runtime.store.calls
    try:
        if not is_open(call := await calls.get(id)):
            return
        if not await calls.entries(id):
            if call.metadata.get("direction") == "outbound":
                await end_unanswered(runtime.store, runtime.registry, runtime.calls, id, reason)
            else:
                await calls.change(id, lambda _: {"ended_at": now(), "end_reason": reason})
            return
        try:
            async with runtime.calls.resume(id, NoClient(), check=check_open) as live_call:
                live_call.reason = reason
        except SegueError as error:
            if is_open(call := await calls.get(id)):
                logger.warning("Call %s ends without on_exit. %s", id, error)
                ended = log.CallEnded(reason)
                await _append(runtime, call, lambda e, ms: [log.Entry(e[-1].seq + 1, ms, ended)])
    except SegueError as error:
        logger.error("Call %s: its end is not stored. %s", id, error)


async def close_if_abandoned(runtime: Runtime, id: str) -> None:
    """The carrier's call is over. If that happened between streams, no worker has seen it."""
    with suppress(NotFound):
        for wait in POLL_WAITS_S:
            await asyncio.sleep(wait)
            if not is_open(await runtime.store.calls.get(id)):
                return
        answered = transfers.answered(await runtime.calls.entries(id))
        await finish(runtime, id, EndReason.TRANSFERRED if answered else EndReason.HUNG_UP)


async def _append(
    runtime: Runtime, seen: CallRow, more: Callable[[Sequence[log.Entry], int], list[log.Entry]]
) -> bool:
    def unchanged(call: CallRow) -> None:
        if call.epoch != seen.epoch:
            raise Conflict("Another worker has taken the call.")

    call, entries = await runtime.store.calls.take_over(seen.id, unchanged)
    added = more(entries, max(call.elapsed_ms(), entries[-1].at_ms))
    await runtime.calls.append(call, added)
    return bool(added)
