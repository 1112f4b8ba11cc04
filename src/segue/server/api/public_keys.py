"""/v1/public-keys, for the operator, and /v1/public, for the pages that hold one."""

import math
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from segue.agent.schema import Schema
from segue.registry.call_setup import Booked, CallRequest, book
from segue.server.api.calls import TokenReply, token_reply
from segue.server.calls.admission import Full
from segue.server.calls.manager import new_call_id
from segue.server.errors import HANDLED, ApiError, refusal
from segue.server.http.auth import PUBLIC_API_PATH, Principal
from segue.server.http.dependencies import Admin, Anyone, Page, Paging, TheRuntime
from segue.server.runtime import Runtime
from segue.store.columns import now
from segue.store.keys import Token
from segue.store.public_keys import LimitReached, NewPublicKey, PublicKey

TOKEN_LIFE = timedelta(minutes=1)
"""Short, so that tokens cannot be saved up to get around the limit for a minute."""


class ReadableByAnyPage(APIRoute):
    """A page on another origin may read the reply, and so learn why it was refused."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                reply = await handle(request)
            except HANDLED as error:
                reply = await refusal(request, error)
            reply.headers["access-control-allow-origin"] = "*"
            return reply

        return handler


class PublicRequest(Schema):
    key: str = Field(max_length=200)


class PublicAgent(BaseModel):
    channel: str


_managed = APIRouter(prefix="/v1/public-keys")
_public = APIRouter(prefix=PUBLIC_API_PATH.rstrip("/"), route_class=ReadableByAnyPage)


@_managed.post("", status_code=201)
async def create_public_key(_: Admin, runtime: TheRuntime, body: NewPublicKey) -> PublicKey:
    agent_id = await runtime.store.agents.identify(body.agent_id)
    return await runtime.store.public_keys.create(body, agent_id)


@_managed.get("")
async def list_public_keys(_: Admin, runtime: TheRuntime, window: Paging) -> Page[PublicKey]:
    return window.page(await runtime.store.public_keys.page(*window.span))


@_managed.delete("/{key_id}")
async def revoke_public_key(_: Admin, runtime: TheRuntime, key_id: str) -> PublicKey:
    return await runtime.store.public_keys.revoke(key_id)


@_public.post("/agent")
async def describe_agent(who: Anyone, runtime: TheRuntime, body: PublicRequest) -> PublicAgent:
    """What a page needs to know before it offers a call. It counts against no limit."""
    _, booked = await _book(runtime, who, body)
    return PublicAgent(channel=booked.agent.channel)


@_public.post("/token")
async def create_public_token(
    who: Anyone, runtime: TheRuntime, request: Request, body: PublicRequest
) -> TokenReply:
    """A call token for the key's agent, which only the page's origin can use."""
    key, booked = await _book(runtime, who, body)
    columns = {"metadata": {"public_key": key.id, "origin": who.origin}}
    setup = booked.booking.model_dump()
    token = Token(key.id, new_call_id(), setup, now() + TOKEN_LIFE, who.origin, columns)
    try:
        secret = await runtime.store.public_keys.issue(key, token)
    except LimitReached as limit:
        wait_s = math.ceil(limit.wait.total_seconds())
        raise Full(429, str(limit), "rate_limit_exceeded", wait_s) from None
    return token_reply(runtime, request, token, secret, booked, warnings=[])


async def _book(runtime: Runtime, who: Principal, body: PublicRequest) -> tuple[PublicKey, Booked]:
    if not (key := await runtime.store.public_keys.find(body.key)):
        raise ApiError(401, "The public key is unknown or revoked.", "invalid_api_key")
    if not key.lists(who.origin):
        message = f"The public key does not list the origin '{who.origin[:200]}'."
        raise ApiError(403, message, "origin_not_allowed")
    booked = await book(runtime.registry, CallRequest(agent_id=key.agent_id))
    if await runtime.store.agents.is_disabled(key.agent_id):
        raise ApiError(403, "The public key's agent is disabled.", "agent_disabled")
    return key, booked


router = APIRouter(tags=["keys"])
router.include_router(_managed)
router.include_router(_public)
