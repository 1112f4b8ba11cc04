"""The socket at Foundry's address."""

from fastapi import WebSocket

from segue.server.api.foundry.agents import make_router
from segue.server.errors import ApiError
from segue.server.http.dependencies import Anyone, TheRuntime
from segue.server.transports.realtime.routes import ConnectRequest, answer, json_fields
from segue.server.transports.webrtc.signalling import signal

PREFIX = "/{name}/endpoint/protocols/voice"

router = make_router()

_VERSION = "x-agent-version-override"
_TRANSPORTS = {"websocket": answer, "webrtc": signal}


@router.websocket(PREFIX)
async def voice(socket: WebSocket, runtime: TheRuntime, who: Anyone, name: str) -> None:
    query, headers = socket.query_params, socket.headers
    if (transport := query.get("transport", "websocket")) not in _TRANSPORTS:
        raise ApiError(400, "transport: should be websocket or webrtc.")
    # Microsoft's clients differ, by language and by release, in where they put the inputs.
    inputs = query.get("structured_inputs") or query.get("structured_input")
    given = json_fields(structured_inputs=inputs or headers.get("x-ms-voice-structured-inputs"))
    asked = {"vars": given["structured_inputs"]} if given else {}
    if (version := query.get(_VERSION) or headers.get(_VERSION)) not in (None, "", "latest"):
        asked["agent_version"] = version
    choices = {"": None, "true": True, "false": False}
    if (store := query.get("store", "").lower()) not in choices:
        raise ApiError(400, "store: should be true or false.")
    connect = ConnectRequest(
        name, query.get("agent_session_id"), asked, choices[store], store != "false"
    )
    await _TRANSPORTS[transport](socket, runtime, who, connect)
