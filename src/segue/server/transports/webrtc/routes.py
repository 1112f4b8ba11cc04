"""OpenAI's address for a WebRTC offer."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response

from segue.server.errors import ApiError
from segue.server.http.body import parse_json
from segue.server.http.dependencies import Anyone, TheRuntime
from segue.server.http.middleware import OFFER_PATH
from segue.server.transports.realtime.routes import admit, connect_request
from segue.server.transports.webrtc.start import first_update, start

SDP = "application/sdp"

_TEXT = {"type": "string"}
_FORM = {"type": "object", "properties": {"sdp": _TEXT, "session": _TEXT}, "required": ["sdp"]}
_BODY = {"content": {SDP: {"schema": _TEXT}, "multipart/form-data": {"schema": _FORM}}}

router = APIRouter()


@router.post(
    OFFER_PATH,
    status_code=201,
    response_class=Response,
    responses={201: {"description": "The SDP answer.", "content": {SDP: {"schema": _TEXT}}}},
    openapi_extra={"requestBody": _BODY},
)
async def create_webrtc_call(request: Request, runtime: TheRuntime, who: Anyone) -> Response:
    """Answer a WebRTC offer. It takes a call token too, and the query of `/v1/realtime`."""
    offer, session = await _read(request)
    update, connect = first_update(session), connect_request(request)
    if session and not (connect.agent or who.token):
        connect = replace(connect, agent=session.get("model") or "")
    async with admit(request, runtime, who, connect) as admitted:
        started = await start(admitted, offer, update)
    location = f"{OFFER_PATH}/{admitted.call.id}"  # It gives the call's id, and has no routes.
    return Response(started.answer, 201, {"Location": location}, SDP)


async def _read(request: Request) -> tuple[str, Any]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return (await request.body()).decode("utf-8-sig", "replace"), None
    parts: dict[str, str] = {}
    async with request.form(max_files=2, max_fields=2) as form:
        for name, part in form.multi_items():
            if name not in ("sdp", "session"):
                raise ApiError(400, f"The form has '{name[:80]}', but takes only sdp and session.")
            text = part if isinstance(part, str) else (await part.read()).decode(errors="replace")
            parts[name] = text.removeprefix("\ufeff")
    session = parse_json(parts["session"], "session") if parts.get("session") else None
    return parts.get("sdp", ""), session
