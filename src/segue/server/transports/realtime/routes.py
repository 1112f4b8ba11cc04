"""The socket at OpenAI's address, and how a request's query and credential choose its call."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, WebSocket
from pydantic import ValidationError
from starlette.requests import HTTPConnection

from segue.agent.problems import explain, near_miss
from segue.call.runner.client import Client
from segue.formats.foundry.wrapper import definition_in
from segue.registry.call_setup import CallRequest, CallSetup, book
from segue.registry.definition import Malformed
from segue.server.calls.live_call import LiveCall
from segue.server.calls.manager import new_call_id
from segue.server.errors import ApiError
from segue.server.http.auth import Principal
from segue.server.http.body import parse_json
from segue.server.http.dependencies import Anyone, TheRuntime
from segue.server.runtime import Runtime
from segue.server.transports.realtime import dialects
from segue.server.transports.realtime.connection import RealtimeConnection
from segue.store.calls import BEGUN, CallRow
from segue.store.columns import now
from segue.store.errors import Conflict, NotFound
from segue.store.keys import Token

SUBPROTOCOL = "realtime"


@dataclass(frozen=True)
class ConnectRequest:
    agent: str
    session_id: str | None = None
    asked: dict[str, Any] = field(default_factory=dict)
    """Fields of a `CallRequest`."""
    listed: bool | None = False
    """None to do as the definition's `store` says."""
    may_record: bool = True


def json_fields(**given: str | None) -> dict[str, Any]:
    return {name: parse_json(text, name) for name, text in given.items() if text}


@dataclass
class Admitted:
    """A call that a client may join. A new one is not stored until `store`."""

    runtime: Runtime
    call: CallRow
    new: bool
    dialect: dialects.Dialect
    trusted: bool

    async def store(self) -> None:
        if self.new:
            self.call = replace(self.call, started_at=now(), updated_at=now())
            await self.runtime.store.calls.add(self.call)

    def run(self, client: Client) -> AbstractAsyncContextManager[LiveCall]:
        calls = self.runtime.calls
        if self.new:
            return calls.run(self.call, client)
        return calls.resume(self.call.id, client, check=calls.check_resumable)


@asynccontextmanager
async def admit(
    request: HTTPConnection, runtime: Runtime, who: Principal, connect: ConnectRequest
) -> AsyncIterator[Admitted]:
    """Check the request, and keep a slot for its call until the block is left."""
    calls, token = runtime.calls, who.token
    dialect = dialects.choose(_query(request).get("dialect"), request.headers)
    if token is None:
        who.need("call")
    elif connect.asked or connect.listed or not connect.may_record:
        raise ApiError(403, "A call token fixes the agent and its values when it is made.")
    if connect.session_id and (call := await _stored(runtime, who, connect)):
        if calls.admission.draining:  # A call that was just moved may not have freed its slot.
            calls.admission.check()
        with calls.admission.slot(call.id, call.owner):
            yield Admitted(runtime, call, False, dialect, token is None)
        return
    id = token.call_id if token else new_call_id()
    if not calls.admission.holds(id):  # A token's WebRTC offer may be waiting in its slot.
        calls.admission.check_new(who.id)
    with calls.admission.slot(id, who.id):
        call = await (
            _redeem(runtime, token, connect) if token else _book(runtime, who, connect, id)
        )
        yield Admitted(runtime, call, True, dialect, token is None)


async def accept(socket: WebSocket) -> None:
    offered = socket.scope.get("subprotocols", ())
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in offered else None)


async def answer(
    socket: WebSocket, runtime: Runtime, who: Principal, connect: ConnectRequest
) -> None:
    """Whatever is raised before the socket is accepted becomes an HTTP refusal."""
    async with admit(socket, runtime, who, connect) as admitted:
        await admitted.store()
        await accept(socket)
        client = RealtimeConnection(
            socket, admitted.call.id, runtime.settings, admitted.dialect, trusted=admitted.trusted
        )
        await client.serve(admitted.run(client))


def connect_request(request: HTTPConnection) -> ConnectRequest:
    query = _query(request)
    asked = json_fields(**{name: query.get(name) for name in ("vars", "userdata", "agent_team")})
    if version := query.get("agent_version"):
        asked["agent_version"] = version
    return ConnectRequest(query.get("model", ""), query.get("agent_session_id"), asked)


def _query(request: HTTPConnection) -> dict[str, str]:
    """Pipecat adds `?model=` and its own default to an address, even one that has a query."""
    own, added, model = request.url.query.rpartition("?model=")
    if not added or "&" in model:
        return dict(request.query_params)
    return {"model": model, **dict(parse_qsl(own))}


async def _stored(runtime: Runtime, who: Principal, connect: ConnectRequest) -> CallRow | None:
    missing = NotFound(
        f"There is no call '{(connect.session_id or '')[:200]}' for this credential."
    )
    try:
        call = await runtime.store.calls.get(connect.session_id or "")
    except NotFound:
        if who.token and who.token.call_id == connect.session_id:
            return None  # A client may always send the id that came with its token.
        raise missing from None
    if not who.owns(call):
        raise missing
    if connect.agent != call.agent and not await _names(runtime, connect.agent, call.agent_id):
        raise ApiError(409, f"That call is with the agent '{call.agent}'.")
    runtime.calls.check_resumable(call)
    return call


async def _redeem(runtime: Runtime, token: Token, connect: ConnectRequest) -> CallRow:
    if token.expires_at < now():
        raise ApiError(401, "The call token has expired.", "token_expired")
    booking = CallSetup.model_validate(token.booking)
    pinned = booking.seats[0]
    if connect.agent != pinned.name and not await _names(runtime, connect.agent, pinned.agent_id):
        raise ApiError(403, "The call token is for another agent.")
    with suppress(NotFound):
        await runtime.store.calls.get(token.call_id)
        raise Conflict(BEGUN)
    columns = {"id": token.call_id, "token_id": token.id, **token.columns}
    return await runtime.calls.describe(booking, "socket", token.key_id, **columns)


async def _book(runtime: Runtime, who: Principal, connect: ConnectRequest, id: str) -> CallRow:
    named = (
        {}
        if "agent_team" in connect.asked
        else {"agent_id": await _agent_id(runtime, connect.agent)}
    )
    try:
        request = CallRequest.model_validate(named | connect.asked)
    except ValidationError as error:
        raise Malformed("The address is not valid", explain(CallRequest, error)) from None
    who.may_book(request)
    booking = (await book(runtime.registry, request)).booking
    pinned, listed = booking.seats[0], connect.listed
    if listed is None and pinned.agent_id and pinned.version:
        version = await runtime.store.agents.version(pinned.agent_id, pinned.version)
        listed = definition_in(version.source["document"]).get("store") is True
    columns = {"id": id, "listed": bool(listed), "recorded": connect.may_record}
    return await runtime.calls.describe(booking, "socket", who.id, **columns)


async def _agent_id(runtime: Runtime, ref: str) -> str:
    try:
        return await runtime.store.agents.identify(ref)
    except NotFound:
        hint = near_miss(ref, await runtime.store.agents.names()) or "."
        raise ApiError(404, f"There is no agent '{ref[:200]}'{hint}", "model_not_found") from None


async def _names(runtime: Runtime, ref: str, agent_id: str | None) -> bool:
    """Whether the address names that agent, or none."""
    try:
        return not ref or await runtime.store.agents.identify(ref) == agent_id
    except NotFound:
        return False


PATH = "/v1/realtime"

router = APIRouter()


@router.websocket(PATH)
async def realtime(socket: WebSocket, runtime: TheRuntime, who: Anyone) -> None:
    await answer(socket, runtime, who, connect_request(socket))
