"""Begins a call from an offer, however the offer arrived."""

import asyncio
import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import WebSocket

from segue.call.events import Refusal
from segue.server.errors import ApiError
from segue.server.transports.realtime import client_events, frames
from segue.server.transports.realtime.routes import Admitted
from segue.server.transports.webrtc.events import EventSocket

_EXTRA = "the `webrtc` extra (in a clone, pip install '.[webrtc]')"


@dataclass(frozen=True)
class Started:
    answer: str
    events: EventSocket
    task: asyncio.Task[None]


def first_update(session: Any) -> str | None:
    """A session that came with an offer, as the `session.update` that it stands for."""
    if session is None:
        return None
    update = json.dumps({"type": "session.update", "session": session})
    try:
        frames.checked(client_events.SessionUpdate, frames.parse(update))
    except Refusal as refusal:
        raise ApiError(400, str(refusal), refusal.code) from None
    return update


async def start(
    admitted: Admitted, offer: str, update: str | None, control: WebSocket | None = None
) -> Started:
    """Return with the answer. The call goes on in a task, and begins when the client connects."""
    carry = await _load()
    events = EventSocket(admitted.runtime.settings.limits.unread_bytes, control)
    if update:
        events.put(update)
    answer: asyncio.Future[str] = asyncio.Future()
    task = admitted.runtime.detached.start(admitted.call.id, carry(admitted, offer, events, answer))
    either: list[asyncio.Future[Any]] = [answer, task]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if task.cancelled() and not answer.done():
        raise ApiError(409, "A later offer for this call has taken this one's place.")
    if not answer.done():
        raise ApiError(500, "The offer could not be answered. The server's log has the cause.")
    return Started(answer.result(), events, task)


async def _load() -> Callable[..., Any]:
    try:
        # The first import takes about a second.
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.connection")
    except ImportError as error:
        message = f"This server cannot take WebRTC calls ({error}). It needs {_EXTRA}"
        raise ApiError(501, message, "webrtc_not_installed") from None
    carry: Callable[..., Any] = module.carry
    return carry
