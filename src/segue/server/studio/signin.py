"""Signs in to Studio: a one-time link or an API key gets a session cookie."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from segue.agent.schema import Schema
from segue.server.errors import ApiError
from segue.server.http.cookies import LIFETIMES, REDEEM_PATH, SESSION_PREFIX, Sessions, cookie_name
from segue.server.http.dependencies import Reader, TheRuntime
from segue.server.runtime import Runtime

router = APIRouter()


class Link(Schema):
    secret: str


class Access(BaseModel):
    scope: str


def sessions_of(runtime: Runtime) -> Sessions:
    return Sessions(runtime.settings, runtime.store.keys)


@router.post(REDEEM_PATH)
async def redeem_link(runtime: TheRuntime, request: Request, reply: Response, body: Link) -> Access:
    if not (holder := await sessions_of(runtime).redeem(body.secret)):
        raise ApiError(401, "This sign-in link has been used or has expired.")
    await _begin(runtime, request, reply, holder.key_id)
    return Access(scope=holder.scope)


@router.post("/studio/session")
async def sign_in(who: Reader, runtime: TheRuntime, request: Request, reply: Response) -> Access:
    if "authorization" not in request.headers:  # Or a session could renew itself for ever.
        raise ApiError(401, "Send a valid key as a Bearer token.")
    await _begin(runtime, request, reply, who.id)
    return Access(scope=who.scope)


@router.get("/studio/session")
async def get_session(who: Reader) -> Access:
    return Access(scope=who.scope)


@router.delete("/studio/session", status_code=204)
async def sign_out(runtime: TheRuntime, request: Request, reply: Response) -> None:
    await sessions_of(runtime).end(request)
    reply.delete_cookie(cookie_name(request))


async def _begin(runtime: Runtime, request: Request, reply: Response, key_id: str) -> None:
    sessions = sessions_of(runtime)
    await sessions.end(request)
    reply.headers["cache-control"] = "no-store"
    reply.set_cookie(
        cookie_name(request),
        await sessions.begin(key_id),
        max_age=int(LIFETIMES[SESSION_PREFIX].total_seconds()),
        # Behind a proxy that ends TLS, only the browser knows the real scheme.
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
        httponly=True,
        samesite="strict",
    )
