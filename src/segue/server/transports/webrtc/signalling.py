"""Foundry's way to WebRTC: the offer and the answer cross a socket, which then carries events."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from segue.call.events import Refusal
from segue.server.errors import ApiError
from segue.server.http.auth import Principal
from segue.server.runtime import Runtime
from segue.server.transports.realtime import frames
from segue.server.transports.realtime.connection import POLICY, SERVER_ERROR
from segue.server.transports.realtime.routes import ConnectRequest, accept, admit
from segue.server.transports.webrtc.start import first_update, start

CREATE = "rtc.call.sdp.create"


async def signal(
    socket: WebSocket, runtime: Runtime, who: Principal, connect: ConnectRequest
) -> None:
    with suppress(WebSocketDisconnect):
        async with admit(socket, runtime, who, connect) as admitted:
            await accept(socket)
            call_id = admitted.call.id
            try:
                event = await _first_event(socket, runtime.settings.webrtc.connect_s)
                update = first_update(event.get("session"))
                started = await start(admitted, event["sdp_offer"], update, socket)
            except ApiError as error:
                await _refuse(socket, call_id, error)
                return
        await _send(socket, "rtc.call.sdp.created", call_id, sdp_answer=started.answer)
        reading = asyncio.create_task(started.events.read_control(), name=f"{call_id}:control")
        try:
            await asyncio.wait([reading, started.task], return_when=asyncio.FIRST_COMPLETED)
        finally:
            reading.cancel()


async def _first_event(socket: WebSocket, wait_s: float) -> dict[str, Any]:
    try:
        message = await asyncio.wait_for(socket.receive(), wait_s)
        if message["type"] != "websocket.receive":
            raise WebSocketDisconnect
        event = frames.parse(message.get("text"))
    except TimeoutError:
        raise ApiError(408, f"No {CREATE} came in {wait_s:g} s.", "missing_sdp") from None
    except Refusal as refusal:
        raise ApiError(400, str(refusal), refusal.code) from None
    if event.get("type") != CREATE or not isinstance(event.get("sdp_offer"), str):
        raise ApiError(400, f"The first event should be {CREATE}, with sdp_offer.", "missing_sdp")
    return event


async def _refuse(socket: WebSocket, call_id: str, error: ApiError) -> None:
    ours = error.status >= 500
    kind = "server_error" if ours else "invalid_request_error"
    details = {"type": kind, "code": error.code, "message": str(error)}
    await _send(socket, "rtc.call.error", call_id, operation=CREATE, error=details)
    await socket.close(SERVER_ERROR if ours else POLICY, error.code)


async def _send(socket: WebSocket, kind: str, call_id: str, **fields: Any) -> None:
    ids = {"event_id": f"event_{call_id[-8:]}00000", "rtc_call_id": call_id}
    await socket.send_json({"type": kind, **ids, **fields})
