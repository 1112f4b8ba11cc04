"""`POST /v1/calls`, which places a phone call."""

import json
import logging
import math
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Literal

import aiohttp
from fastapi import APIRouter, Header, Request
from pydantic import BaseModel, Field

from segue.agent.model import Agent
from segue.agent.schema import Whole
from segue.agent.steps import E164, OnVoicemail
from segue.call.log.end_reasons import EndReason
from segue.errors import OutcomeUnknown, SegueError
from segue.registry.call_setup import Booked, CallRequest, book
from segue.server.api.agents import lines
from segue.server.calls.admission import Full
from segue.server.calls.unanswered import end_unanswered
from segue.server.errors import ApiError, Reply
from segue.server.http.dependencies import Admin, TheRuntime
from segue.server.runtime import Runtime
from segue.server.transports.carriers import CARRIERS
from segue.server.transports.phone.between_streams import check_speaks
from segue.server.transports.phone.carrier import Carrier, NewCall
from segue.store.columns import now
from segue.store.dials import Dial, Status
from segue.store.errors import NotFound, Unavailable
from segue.store.keys import digest
from segue.store.public_keys import LimitReached

logger = logging.getLogger(__name__)

REPORT_WAIT_S = 120
"""After the ringing, for the carrier's queue, its machine detection and its retries."""
SLACK_S = 5
STATUS_CODES = {"placed": 201, "dialling": 202, "failed": 502, "unknown": 504}

router = APIRouter(prefix="/v1/calls", tags=["calls"])


class DialRequest(CallRequest):
    to: str = Field(pattern=E164)
    timeout_s: Whole = Field(30, ge=5, le=120)
    """How long it may ring."""


class Detail(BaseModel):
    message: str
    errors: list[str] = []


class DialReply(BaseModel):
    session_id: str
    status: Status
    detail: Detail | None = None
    """Why it failed, or why that is unknown, in the shape of any other error."""
    warnings: list[str]


@router.post(
    "",
    status_code=201,
    response_model=DialReply,
    responses={
        202: {"model": DialReply, "description": "An earlier request with this key is dialling."},
        502: {"model": DialReply, "description": "The carrier did not place the call."},
        504: {"model": DialReply, "description": "The carrier may have placed the call."},
    },
)
async def place_call(
    who: Admin,
    runtime: TheRuntime,
    request: Request,
    body: DialRequest,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Reply:
    """Ring a number. A request that repeats an `Idempotency-Key` only reports on the first."""
    dials, phone = runtime.store.calls.dials, runtime.settings.phone
    key = idempotency_key and digest(idempotency_key)
    asked = digest(json.dumps(body.model_dump(mode="json"), sort_keys=True))
    if key and (earlier := await dials.find(key)):
        return await _repeat(runtime, earlier, asked)
    carrier = CARRIERS[phone.carrier](request, runtime.settings)
    booked = await _check(runtime, carrier, body)
    facts = {
        "direction": "outbound",
        "human_phone_number": body.to,
        "agent_phone_number": phone.caller_id,
    }
    call = await runtime.calls.describe(
        booked.booking, "phone", who.id, contact=body.to, metadata=facts
    )
    give_up_at = now() + timedelta(seconds=body.timeout_s + REPORT_WAIT_S)
    try:
        dial = Dial(key or call.id, asked, call.id, give_up_at)
        dial = await dials.claim(dial, vars(call), phone.calls_per_minute)
    except LimitReached as error:
        raise Full(429, str(error), "rate_limited", math.ceil(error.wait.total_seconds())) from None
    if dial.call_id != call.id:
        return await _repeat(runtime, dial, asked)
    new = NewCall(
        body.to,
        phone.caller_id or "",
        carrier.url("voice", {"call": call.id}),
        carrier.url("status", {"call": call.id}),
        body.timeout_s,
        _machine_detection(booked.agent) if phone.machine_detection else None,
    )
    dial = await _ask(carrier, dial, new)
    with suppress(Unavailable):  # The client must still learn whether a phone is ringing.
        await dials.set_result(dial)
        if dial.status == "failed":
            await end_unanswered(
                runtime.store, runtime.registry, runtime.calls, call.id, EndReason.FAILED
            )
    return _reply(dial, lines(booked.warnings))


async def _check(runtime: Runtime, carrier: Carrier, body: DialRequest) -> Booked:
    phone = carrier.phone
    if unset := [f"phone.{name}" for name in carrier.dialling_settings if not getattr(phone, name)]:
        raise ApiError(
            403, f"Outbound calls need the settings: {', '.join(unset)}.", "phone_not_set"
        )
    if not body.to.startswith(phone.allowed_prefixes):
        message = f"{body.to} does not start with any of phone.allowed_prefixes."
        raise ApiError(403, message, "number_not_allowed")
    booked = await book(runtime.registry, body)
    check_speaks(agent := booked.agent)
    if not agent.may_dial(now()):
        message = f"It is outside the calling hours of '{agent.name}' ({agent.calling_hours})."
        raise ApiError(409, message, "outside_calling_hours")
    runtime.calls.admission.check_new()
    return booked


def _machine_detection(agent: Agent) -> Literal["Enable", "DetectMessageEnd"] | None:
    opening = agent.stage(agent.entry).hooks.on_voicemail or agent.hooks.on_voicemail
    if not (opening or OnVoicemail()).detect:
        return None
    hooks = (owner.hooks.on_voicemail for _, owner in agent.owners())
    return "DetectMessageEnd" if any(hook and hook.leaves_message for hook in hooks) else "Enable"


async def _ask(carrier: Carrier, dial: Dial, call: NewCall) -> Dial:
    status: Status = "unknown"
    name = carrier.name.title()
    try:
        await carrier.dial(call)
        return replace(dial, status="placed")
    except OutcomeUnknown as error:
        cause = str(error)
    except SegueError as error:
        status, cause = "failed", str(error)
    except (aiohttp.ClientConnectorError, aiohttp.InvalidURL):
        status, cause = "failed", f"{name} could not be reached. Check phone.api_url."
    except TimeoutError:
        cause = f"{name} did not answer in {carrier.phone.api_timeout_s:g} s."
    except Exception as error:  # Whatever went wrong, the request may have been sent.
        cause = f"{name}'s answer could not be read ({type(error).__name__})."
    logger.warning("Call %s: %s", dial.call_id, cause)
    return replace(dial, status=status, error=cause)


async def _repeat(runtime: Runtime, dial: Dial, asked: str) -> Reply:
    if dial.request != asked:
        message = "This Idempotency-Key was used for another request."
        raise ApiError(409, message, "idempotency_key_reused")
    patience = timedelta(seconds=runtime.settings.phone.api_timeout_s + SLACK_S)
    if dial.status == "dialling" and now() > dial.created_at + patience:
        dial = replace(dial, status="unknown", error="The worker stopped while it was dialling.")
    with suppress(NotFound):
        if "call_sid" in (await runtime.store.calls.get(dial.call_id)).metadata:
            dial = replace(dial, status="placed", error=None)
    return _reply(dial, [])


def _reply(dial: Dial, warnings: list[str]) -> Reply:
    meaning = (
        "No call was placed."
        if dial.status == "failed"
        else "The phone may still ring, so it is not dialled again. Its end reason will tell."
    )
    detail = Detail(message=f"{dial.error} {meaning}") if dial.error else None
    body = DialReply(session_id=dial.call_id, status=dial.status, detail=detail, warnings=warnings)
    return Reply(body.model_dump(), STATUS_CODES[dial.status])
