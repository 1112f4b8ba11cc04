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
from segue.call.log.state import replay
from segue.errors import SegueError
from segue.languages.stock import stock_lines
from segue.server.calls.unanswered import end_unanswered
from segue.server.http.dependencies import TheRuntime
from segue.server.runtime import Runtime
from segue.server.transports.phone import between_streams, caller_id, on_failure, stream, twiml
from segue.server.transports.phone.carrier import Carrier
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

NOT_ACCEPTED = "Nobody accepted the call."
UNANSWERED = {
    "busy": EndReason.BUSY,
    "no-answer": EndReason.NO_ANSWER,
    "failed": EndReason.FAILED,
    "canceled": EndReason.FAILED,
}
ACCEPT_KEY = "1"
BRIEFINGS = 2
"""The person may miss the start while they lift the phone to their ear."""


def router_for(kind: type[Carrier]) -> APIRouter:
    """The routes under `/phone/NAME`, each behind that carrier's signature."""

    async def verify(connection: HTTPConnection, runtime: TheRuntime) -> None:
        carrier = kind(connection, runtime.settings)
        await carrier.verify(connection)
        connection.state.carrier = carrier

    router = APIRouter(
        prefix=f"/phone/{kind.name}", dependencies=[Depends(verify)], include_in_schema=False
    )
    router.post("/voice")(voice)
    router.websocket("/stream/{call}")(media)
    router.post("/next")(go_on)
    router.post("/answered", status_code=204)(answered)
    router.post("/brief")(brief)
    router.post("/accept")(accept)
    router.post("/status", status_code=204)(status)
    return router


async def _verified(connection: HTTPConnection) -> Carrier:
    carrier: Carrier = connection.state.carrier
    return carrier


Verified = Annotated[Carrier, Depends(_verified)]


@dataclass(frozen=True)
class Leg:
    """The state that one TwiML reply passes to the next request, in a URL that is signed."""

    call: str
    legs: int = 0
    tries: int = 0
    since: int = 0
    transfer: int = 0
    """The number of the entry that began the transfer, until its outcome is stored."""
    outcome: str = ""
    last_resort: bool = False
    """The call ends if the transfer fails."""
    warm: bool = False

    def onward(self) -> dict[str, object]:
        after = replace(self, legs=self.legs + 1, tries=self.tries + 1, since=int(time.time()))
        return {name: value for name, value in asdict(after).items() if value}


async def voice(
    runtime: TheRuntime, carrier: Verified, agent: str | None = None, call: str | None = None
) -> Response:
    """A call has come in, or the one that was placed as `call` has been picked up."""
    if call:
        return await _picked_up(runtime, carrier, call)
    id, facts = between_streams.call_id(carrier.form), between_streams.facts_of(carrier.form)
    booked = None
    try:
        booked = await between_streams.choose(runtime, agent, facts)
        runtime.calls.admission.check_new()
        columns = {"id": id, "contact": facts["human_phone_number"] or None, "metadata": facts}
        row = await runtime.calls.create(booked.booking, "phone", between_streams.OWNER, **columns)
    except Conflict:
        return twiml.reply(twiml.redirect(carrier.url("next", Leg(id).onward())))
    except SegueError as error:
        logger.warning("A phone call is turned away. %s", error)
        if booked:
            return _reject(on_failure.for_new_call(carrier, booked.agent, facts, {}))
        return _reject(on_failure.unavailable(carrier))
    return _connect(carrier, row, Leg(id))


async def media(socket: WebSocket, runtime: TheRuntime, carrier: Verified, call: str) -> None:
    await stream.serve(socket, runtime, carrier, call)


async def go_on(
    runtime: TheRuntime, carrier: Verified, leg: Annotated[Leg, Depends()], later: BackgroundTasks
) -> Response:
    """A stream has closed, or a transfer's dialling is over."""
    tries = 0 if time.time() - leg.since >= STEADY_S else leg.tries
    leg = replace(leg, tries=tries, outcome=carrier.form.get("DialCallStatus", leg.outcome))
    spent = leg.tries >= len(PAUSES_S) or leg.legs >= MAX_LEGS
    try:
        if leg.transfer:
            if final := await _after_dialling(runtime, carrier, leg, later):
                return final
            leg = Leg(leg.call, leg.legs, leg.tries)
        call = await runtime.store.calls.get(leg.call)
        if not between_streams.is_open(call):
            return twiml.reply(twiml.hang_up())
        entries = await runtime.calls.entries(call.id)
        if ringing := transfers.ringing(entries):
            return await _dial(runtime, carrier, call, leg, entries[ringing[0] - 1])
        if not spent:
            return _connect(carrier, call, leg)
        logger.error("Call %s: no worker kept its phone stream", call.id)
        later.add_task(between_streams.finish, runtime, call.id, EndReason.LOST)
        return _reject(await on_failure.for_stored_call(runtime, carrier, call, entries))
    except NotFound:
        return twiml.reply(twiml.hang_up())
    except SegueError as error:
        logger.warning("Call %s: %s", leg.call, error)
        if spent:
            return _reject(on_failure.unavailable(carrier))
        return twiml.reply(*twiml.pause(2), twiml.redirect(carrier.url("next", leg.onward())))


async def answered(
    runtime: TheRuntime, _: Verified, call: str, transfer: int, later: BackgroundTasks
) -> None:
    """A person has picked up."""
    with suppress(NotFound):
        if await between_streams.settle(runtime, call, transfer, None):
            later.add_task(between_streams.finish, runtime, call, EndReason.TRANSFERRED)


async def brief(runtime: TheRuntime, carrier: Verified, call: str, transfer: int) -> Response:
    """Someone has picked up a warm transfer, and the caller cannot hear them yet."""
    ringing = transfers.ringing(await runtime.calls.entries(call))
    if not (ringing and ringing[0] == transfer):
        return twiml.reply(twiml.hang_up())
    began, url = ringing[1], carrier.url("accept", {"call": call, "transfer": transfer})
    lines = stock_lines(began.language)
    words = f"{began.text.strip() or lines.caller_waiting} {lines.press_to_accept}"
    asking = twiml.gather_key(url, twiml.say(carrier, words, began.language))
    return twiml.reply(*[asking] * BRIEFINGS, twiml.hang_up())


async def accept(
    runtime: TheRuntime, carrier: Verified, call: str, transfer: int, later: BackgroundTasks
) -> Response:
    """The person has pressed a key. A reply with no verb joins them to the caller."""
    if carrier.form.get("Digits") == ACCEPT_KEY:
        await answered(runtime, carrier, call, transfer, later)
        if transfers.answered(await runtime.calls.entries(call)):
            return twiml.reply()
    return twiml.reply(twiml.hang_up())


async def status(
    runtime: TheRuntime, carrier: Verified, later: BackgroundTasks, call: str | None = None
) -> None:
    id, state = call or between_streams.call_id(carrier.form), carrier.form.get("CallStatus", "")
    if state != "completed" and state not in UNANSWERED:
        return
    if call:
        with suppress(NotFound):
            row = await between_streams.note_report(runtime, id, carrier.form)
            machine = row.metadata.get("answered_by", "").startswith("machine")
            reason = UNANSWERED.get(state, EndReason.VOICEMAIL if machine else EndReason.HUNG_UP)
            if not row.epoch:  # No stream has opened, so no worker will end it.
                await end_unanswered(runtime.store, runtime.registry, runtime.calls, id, reason)
    later.add_task(between_streams.close_if_abandoned, runtime, id)


async def _picked_up(runtime: Runtime, carrier: Carrier, id: str) -> Response:
    with suppress(NotFound):
        call = await between_streams.note_report(runtime, id, carrier.form)
        if call.metadata.get("answered_by") == "fax":
            await between_streams.finish(runtime, id, EndReason.FAILED)
        elif between_streams.is_open(call):
            return _connect(carrier, call, Leg(id))
    return twiml.reply(twiml.hang_up())


def _connect(carrier: Carrier, call: CallRow, leg: Leg) -> Response:
    return twiml.reply(
        *twiml.pause(PAUSES_S[leg.tries]),
        twiml.connect(carrier, call),
        twiml.redirect(carrier.url("next", leg.onward())),
    )


async def _dial(
    runtime: Runtime, carrier: Carrier, call: CallRow, leg: Leg, entry: log.Entry
) -> Response:
    began = entry.fact
    assert isinstance(began, log.TransferBegan)
    await runtime.webhooks.announce_transfer(call.id, entry.seq)
    # The stream that led here did its job, so only the dialling counts as a try.
    tries, last_resort = max(0, leg.tries - 1), began.on_failure == "end_call" and not began.then
    leg = replace(leg, tries=tries, transfer=entry.seq, last_resort=last_resort, warm=began.warm)
    which = {"call": call.id, "transfer": entry.seq}
    verb = twiml.dial(
        began.to,
        began.timeout_s,
        caller_id.for_transfer(carrier.phone, call.metadata),
        over=carrier.url("next", leg.onward()),
        answered=carrier.url("answered", which),
        brief=carrier.url("brief", which) if began.warm else "",
    )
    return twiml.reply(verb)


async def _after_dialling(
    runtime: Runtime, carrier: Carrier, leg: Leg, later: BackgroundTasks
) -> Response | None:
    """None if the next number is to ring, or the stage keeps the call."""
    error: str | None = CAUSES.get(leg.outcome, "The number could not be reached.")
    reason = EndReason.ENDED if leg.last_resort else None
    taken = leg.outcome in ANSWERED
    if leg.warm:  # A briefing that nobody accepted counts as completed too, so the log decides.
        error = NOT_ACCEPTED if taken else error
        taken = transfers.answered(await runtime.calls.entries(leg.call))
    if taken:
        error, reason = None, EndReason.TRANSFERRED
    elif carrier.form.get("CallStatus") == "completed":
        error, reason = "The caller has hung up.", EndReason.HUNG_UP
    left = reason == EndReason.HUNG_UP
    settled = await between_streams.settle(runtime, leg.call, leg.transfer, error, caller_left=left)
    if settled and reason:
        later.add_task(between_streams.finish, runtime, leg.call, reason)
    if reason == EndReason.ENDED:
        state = replay(await runtime.calls.entries(leg.call))
        began = state.transfer.language if state.transfer else None
        language = state.language.language if state.language else began
        return _reject(on_failure.unavailable(carrier, language))
    return twiml.reply(twiml.hang_up()) if reason else None


def _reject(verbs: Sequence[Element]) -> Response:
    return twiml.reply(*verbs, twiml.hang_up())
