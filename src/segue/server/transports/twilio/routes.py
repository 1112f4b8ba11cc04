"""What the carrier asks between streams. Each answer comes from the stored call, on any worker."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Annotated
from xml.etree.ElementTree import Element

from fastapi import APIRouter, BackgroundTasks, Depends, Response, WebSocket
from starlette.requests import HTTPConnection

from segue.call import log
from segue.call.log import transfers
from segue.call.log.end_reasons import EndReason
from segue.errors import SegueError
from segue.server.http.dependencies import TheRuntime
from segue.server.runtime import Runtime
from segue.server.transports.twilio import between_streams, caller_id, on_failure, stream, twiml
from segue.server.transports.twilio.signing import PREFIX, TwilioRequest
from segue.store.calls import CallRow
from segue.store.errors import Conflict, NotFound

logger = logging.getLogger(__name__)

PAUSES_S = (0, 0, 1, 2, 3)
"""Before each try in a row at a stream. After the last, the caller gets `on_failure`."""
STEADY_S = 20
"""A stream or a ringing that lasted this long was no failed try."""
MAX_LEGS = 100
ANSWERED = ("completed", "answered")
CAUSES = {"busy": "The line was busy.", "no-answer": "Nobody answered."}

router = APIRouter(prefix=PREFIX, include_in_schema=False)


async def _verified(connection: HTTPConnection, runtime: TheRuntime) -> TwilioRequest:
    twilio = TwilioRequest(connection, runtime.settings)
    await twilio.verify()
    return twilio


Twilio = Annotated[TwilioRequest, Depends(_verified)]


@dataclass(frozen=True)
class Leg:
    """The state that one TwiML reply passes to the next request, in a URL that Twilio signs."""

    call: str
    legs: int = 0
    tries: int = 0
    since: int = 0
    transfer: int = 0
    """The number of the entry that began the transfer, until its outcome is stored."""
    outcome: str = ""
    last_resort: bool = False
    """The call ends if the transfer fails."""

    def onward(self) -> dict[str, object]:
        after = replace(self, legs=self.legs + 1, tries=self.tries + 1, since=int(time.time()))
        return {name: value for name, value in asdict(after).items() if value}


@router.post("/voice")
async def voice(runtime: TheRuntime, twilio: Twilio, agent: str | None = None) -> Response:
    id, facts = between_streams.call_id(twilio.form), between_streams.facts_of(twilio.form)
    booked = None
    try:
        booked = await between_streams.choose(runtime, agent, facts)
        runtime.calls.admission.check_new()
        columns = {"id": id, "contact": facts["human_phone_number"] or None, "metadata": facts}
        call = await runtime.calls.create(booked.booking, "phone", between_streams.OWNER, **columns)
    except Conflict:
        return twiml.reply(twiml.redirect(twilio.url("next", Leg(id).onward())))
    except SegueError as error:
        logger.warning("A phone call is turned away. %s", error)
        return _reject(
            runtime, on_failure.for_new_call(runtime, booked.agent, facts) if booked else []
        )
    return _connect(twilio, call, Leg(id))


@router.websocket("/stream/{call}")
async def media(socket: WebSocket, runtime: TheRuntime, twilio: Twilio, call: str) -> None:
    await stream.serve(socket, runtime, twilio, call)


@router.post("/next")
async def go_on(
    runtime: TheRuntime, twilio: Twilio, leg: Annotated[Leg, Depends()], later: BackgroundTasks
) -> Response:
    """A stream has closed, or a transfer's dialling is over."""
    tries = 0 if time.time() - leg.since >= STEADY_S else leg.tries
    leg = replace(leg, tries=tries, outcome=twilio.form.get("DialCallStatus", leg.outcome))
    spent = leg.tries >= len(PAUSES_S) or leg.legs >= MAX_LEGS
    try:
        if leg.transfer:
            if final := await _after_dialling(runtime, twilio, leg, later):
                return final
            leg = Leg(leg.call, leg.legs, leg.tries)
        call = await runtime.store.calls.get(leg.call)
        if not between_streams.is_open(call):
            return twiml.reply(twiml.hang_up())
        entries = await runtime.calls.entries(call.id)
        if ringing := transfers.ringing(entries):
            return await _dial(runtime, twilio, call, leg, entries[ringing[0] - 1])
        if not spent:
            return _connect(twilio, call, leg)
        logger.error("Call %s: no worker kept its phone stream", call.id)
        later.add_task(between_streams.finish, runtime, call.id, EndReason.LOST)
        return _reject(runtime, await on_failure.for_stored_call(runtime, call, entries))
    except NotFound:
        return twiml.reply(twiml.hang_up())
    except SegueError as error:
        logger.warning("Call %s: %s", leg.call, error)
        if spent:
            return _reject(runtime, [])
        return twiml.reply(*twiml.pause(2), twiml.redirect(twilio.url("next", leg.onward())))


@router.post("/answered", status_code=204)
async def answered(
    runtime: TheRuntime, _: Twilio, call: str, transfer: int, later: BackgroundTasks
) -> None:
    """A person has picked up."""
    with suppress(NotFound):
        if await between_streams.settle(runtime, call, transfer, None):
            later.add_task(between_streams.finish, runtime, call, EndReason.TRANSFERRED)


@router.post("/status", status_code=204)
async def status(runtime: TheRuntime, twilio: Twilio, later: BackgroundTasks) -> None:
    if twilio.form.get("CallStatus") in ("completed", "failed", "canceled"):
        later.add_task(
            between_streams.close_if_abandoned, runtime, between_streams.call_id(twilio.form)
        )


def _connect(twilio: TwilioRequest, call: CallRow, leg: Leg) -> Response:
    return twiml.reply(
        *twiml.pause(PAUSES_S[leg.tries]),
        twiml.connect(twilio.stream_url(call), twilio.ticket(call)),
        twiml.redirect(twilio.url("next", leg.onward())),
    )


async def _dial(
    runtime: Runtime, twilio: TwilioRequest, call: CallRow, leg: Leg, entry: log.Entry
) -> Response:
    began = entry.fact
    assert isinstance(began, log.TransferBegan)
    await runtime.webhooks.announce_transfer(call.id, entry.seq)
    # The stream that led here did its job, so only the dialling counts as a try.
    tries, last_resort = max(0, leg.tries - 1), began.on_failure == "end_call"
    leg = replace(leg, tries=tries, transfer=entry.seq, last_resort=last_resort)
    over = twilio.url("next", leg.onward())
    picked_up = twilio.url("answered", {"call": call.id, "transfer": entry.seq})
    shown = caller_id.for_transfer(runtime.settings.phone, call.metadata)
    return twiml.reply(twiml.dial(began.to, began.timeout_s, shown, over=over, answered=picked_up))


async def _after_dialling(
    runtime: Runtime, twilio: TwilioRequest, leg: Leg, later: BackgroundTasks
) -> Response | None:
    """None if the stage keeps the call."""
    error: str | None = CAUSES.get(leg.outcome, "The number could not be reached.")
    reason = EndReason.ENDED if leg.last_resort else None
    if leg.outcome in ANSWERED:
        error, reason = None, EndReason.TRANSFERRED
    elif twilio.form.get("CallStatus") == "completed":
        error, reason = "The caller has hung up.", EndReason.HUNG_UP
    if await between_streams.settle(runtime, leg.call, leg.transfer, error) and reason:
        later.add_task(between_streams.finish, runtime, leg.call, reason)
    if reason == EndReason.ENDED:
        return _reject(runtime, [])
    return twiml.reply(twiml.hang_up()) if reason else None


def _reject(runtime: Runtime, verbs: Sequence[Element]) -> Response:
    return twiml.reply(*(verbs or [twiml.say(runtime.settings.phone.unavailable)]), twiml.hang_up())
