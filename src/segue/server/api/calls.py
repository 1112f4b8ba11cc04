"""/v1/calls."""

from datetime import datetime, timedelta
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from segue.agent.fields import Value
from segue.agent.schema import Text, Whole
from segue.analytics.bill import Bill, bill_for
from segue.analytics.collected import StageProgress, collections_of, values_held
from segue.analytics.filters import Moment
from segue.analytics.hidden_handoffs import Handoffs, handoffs_in
from segue.analytics.record import transcript_of
from segue.analytics.results import AnalysisResult
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call.log import Entry
from segue.call.log.state import replay
from segue.call.log.storage import to_record
from segue.registry.call_setup import Booked, CallRequest, book
from segue.server.api.agents import Done, lines
from segue.server.calls.manager import new_call_id
from segue.server.errors import ApiError
from segue.server.http.dependencies import (
    Admin,
    AgentFilter,
    Caller,
    Page,
    Paging,
    Reader,
    TheRuntime,
)
from segue.server.runtime import Runtime
from segue.server.transports.realtime.routes import PATH
from segue.store.calls import CallRow, Kind
from segue.store.columns import now
from segue.store.errors import Conflict, NotFound
from segue.store.keys import Token

router = APIRouter(prefix="/v1/calls", tags=["calls"])


class TokenRequest(CallRequest):
    ttl_s: Whole = Field(300, ge=1, le=3600)
    origin: str | None = Field(None, pattern=r"^https?://[^/\s]+$", max_length=300)
    """The one web origin that may use the token."""
    contact_key: Text | None = Field(None, max_length=200)
    metadata: dict[str, Any] = Field(default_factory=dict)
    region: str | None = None
    secrets: dict[str, str] | None = None


class IceServer(BaseModel):
    urls: str


class TokenReply(BaseModel):
    session_id: str
    server_url: str
    participant_token: str
    expires_at: datetime
    channel: str
    ice_servers: list[IceServer]
    warnings: list[str]


class Answerer(BaseModel):
    id: str | None
    name: str
    version: int | None


class CallSummary(BaseModel):
    id: str
    type: Kind
    channel: str
    agent: Answerer
    status: Literal["running", "ended"]
    close_reason: str | None
    conversation_id: str
    contact_key: str | None
    metadata: dict[str, Any]
    recorded: bool
    started_at: datetime
    ended_at: datetime | None


class LogEntry(BaseModel):
    seq: int
    at_ms: int
    kind: str
    fields: dict[str, Any]
    private: str | None


class CallDetail(BaseModel):
    session: CallSummary
    vars: dict[str, Any]
    userdata: dict[str, Any]
    collected: dict[str, Value]
    collections: list[StageProgress]
    analysis: AnalysisResult | None = None
    bill: Bill
    handoffs: Handoffs
    transcript: list[dict[str, Any]]
    log: list[LogEntry]


@router.post("/token")
async def create_token(
    who: Caller, runtime: TheRuntime, request: Request, body: TokenRequest
) -> TokenReply:
    """A short-lived credential with which a browser can make one call."""
    if body.secrets:
        raise ApiError(400, "secrets: a call cannot bring its own; use the server's settings.")
    who.may_book(body)
    booked = await book(runtime.registry, body)
    token = Token(
        who.id,
        new_call_id(),
        booked.booking.model_dump(),
        now() + timedelta(seconds=body.ttl_s),
        body.origin,
        {"contact": body.contact_key, "metadata": body.metadata},
    )
    secret = await runtime.store.keys.issue(token)
    warnings = lines(booked.warnings) + ["region: has no effect"] * bool(body.region)
    return token_reply(runtime, request, token, secret, booked, warnings)


def token_reply(
    runtime: Runtime,
    request: Request,
    token: Token,
    secret: str,
    booked: Booked,
    warnings: list[str],
) -> TokenReply:
    base = (runtime.settings.public_url or str(request.base_url)).rstrip("/")
    return TokenReply(
        session_id=token.call_id,
        server_url="ws" + base.removeprefix("http") + PATH,
        participant_token=secret,
        expires_at=token.expires_at,
        channel=booked.agent.channel,
        ice_servers=ice_servers(runtime),
        warnings=warnings,
    )


def ice_servers(runtime: Runtime) -> list[IceServer]:
    """For a browser. The TURN server is left out, since its password is a lasting secret."""
    url = runtime.settings.webrtc.stun_url
    return [IceServer(urls=url)] if url else []


@router.get("")
async def list_calls(
    _: Reader,
    runtime: TheRuntime,
    window: Paging,
    agent_id: AgentFilter,
    type: Kind | None = None,
    status: Literal["running", "ended"] | None = None,
    close_reason: str | None = None,
    contact_key: str | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
) -> Page[CallSummary]:
    calls = await runtime.store.calls.page(
        *window.span,
        ended=None if status is None else status == "ended",
        start=start,
        end=end,
        agent_id=agent_id,
        kind=type,
        end_reason=close_reason,
        contact=contact_key,
    )
    return window.page([_summary(call) for call in calls])


@router.get("/{call_id}")
async def get_call(_: Reader, runtime: TheRuntime, call_id: str) -> CallDetail:
    call, entries = await runtime.store.calls.get(call_id), await runtime.calls.entries(call_id)
    state, builder = replay(entries), TimelineBuilder(entries)
    builder.add_analyses(await runtime.store.analyses.of(call.id))
    return CallDetail(
        session=_summary(call),
        vars=dict(state.vars),
        userdata=dict(state.userdata),
        collected=values_held(state),
        collections=collections_of(builder.stays),
        analysis=builder.result.shown() if builder.result else None,
        bill=bill_for(builder.usage.amounts, runtime.settings),
        handoffs=handoffs_in(builder.events),
        transcript=transcript_of(state, builder.events),
        log=list(map(_entry, entries)),
    )


@router.delete("/{call_id}")
async def delete_call(_: Admin, runtime: TheRuntime, call_id: str) -> Done:
    """Its log and its recording go too. If it is running, it ends."""
    await runtime.calls.delete(call_id)
    return Done()


@router.get("/{call_id}/recording", response_class=FileResponse)
async def get_recording(
    _: Reader, runtime: TheRuntime, call_id: str, download: bool = False
) -> FileResponse:
    call = await runtime.store.calls.get(call_id)
    await recorded_seconds(runtime, call)
    path = runtime.store.recordings.path(call.id)
    return FileResponse(path, media_type="audio/wav", filename=path.name if download else None)


@router.delete("/{call_id}/recording")
async def delete_recording(_: Admin, runtime: TheRuntime, call_id: str) -> Done:
    call = await runtime.store.calls.change(call_id, lambda call: {"recorded": False})
    await runtime.store.recordings.delete(call.id)
    return Done()


async def recorded_seconds(runtime: Runtime, call: CallRow) -> float:
    """The length of a recording that is ready to be read."""
    if call.recorded and call.id in runtime.calls.live:
        raise Conflict("The call is still being recorded.")
    if (seconds := await runtime.store.recordings.seconds(call.id)) is None:
        raise NotFound("This call has no recording.")
    return seconds


def _summary(call: CallRow) -> CallSummary:
    return CallSummary.model_validate(
        vars(call)
        | {
            "type": call.kind,
            "agent": Answerer(id=call.agent_id, name=call.agent, version=call.version or None),
            "status": "ended" if call.ended_at else "running",
            "close_reason": call.end_reason,
            "contact_key": call.contact,
            "metadata": call.labels,
        }
    )


def _entry(entry: Entry) -> LogEntry:
    kind, fields = to_record(entry.fact)
    return LogEntry(
        seq=entry.seq, at_ms=entry.at_ms, kind=kind, fields=fields, private=entry.private
    )
