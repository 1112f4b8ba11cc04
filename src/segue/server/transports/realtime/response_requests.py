"""Matches a client's `response.create` and `response.cancel` with what Segue does unasked."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from segue.call import events, inputs
from segue.call.log import Overrides
from segue.server.transports.realtime.outbound import Outbound

OPENING_S = 5
"""A first request that comes this soon after the greeting was written to ask for one."""
_PLAIN = (Overrides(), Overrides(tool_choice="auto"))


@dataclass(slots=True)
class _BargeIn:
    response_id: str
    at: float
    cancelled: bool = False
    """The client has cancelled too. LiveKit does so twice, and then cuts or deletes the item."""


class ResponseRequests:
    """Holds a request that waits for a handoff, and which responses have lately ended."""

    def __init__(self, out: Outbound, send: Callable[[inputs.Input], None]) -> None:
        self._out, self._send = out, send
        self._held: inputs.CreateResponse | None = None
        self._handoff_pending = False
        self._response_id = out.response_id or ""
        self._interrupted: _BargeIn | None = None
        self._last_ended_at: float | None = None
        self._opening = True
        """Nobody has added an item or asked for a response yet."""

    def create(self, request: inputs.CreateResponse) -> None:
        dialect, opening, self._opening = self._out.dialect, self._opening, False
        self._interrupted = None
        ended_at = self._last_ended_at
        greeted = opening and ended_at is not None and time.monotonic() - ended_at < OPENING_S
        if dialect.asks_for_opening and greeted and not self._out.response_id:
            self._out.empty_response(request.metadata)
            return
        try:
            self._send(request)
        except events.Refusal as refusal:
            if refusal.code != "handoff_in_progress" or dialect.knows_handoffs:
                raise
            if self._held:
                code = "conversation_already_has_active_response"
                raise events.Refusal(code, "A response is waiting for the handoff.") from None
            self._held = request

    def cancel(self, response_id: str | None) -> None:
        if response_id is None and self._held and not self._out.response_id:
            held, self._held = self._held, None
            self._out.empty_response(held.metadata, "cancelled")
            return
        # Many clients cancel on `speech_started`. Segue has done so by then, and may have begun
        # the answer to the interruption, which a cancel without an id would end.
        cut = self._interrupted
        if cut and time.monotonic() - cut.at < self._out.dialect.late_cancel_s:
            response_id, cut.cancelled = response_id or cut.response_id, True
        self._send(inputs.CancelResponse(response_id))

    def note(self, event: events.Event) -> events.Event:
        """Follow the call. The event comes back as the client is to see it."""
        match event:
            case events.ResponseStarted():
                self._response_id = event.id
                plain = self._held and self._held.overrides in _PLAIN
                if self._held and plain and not self._handoff_pending:
                    # The target's first response is the one that was asked for.
                    held, self._held = self._held, None
                    return replace(event, metadata=held.metadata)
            case events.ResponseEnded():
                self._last_ended_at = time.monotonic()
                if event.reason == "turn_detected":
                    self._interrupted = _BargeIn(self._response_id, time.monotonic())
            case events.ItemTruncated() | events.ItemRemoved():
                if self._interrupted and self._interrupted.cancelled:
                    self._interrupted = None
            case events.HandoffStarted():
                self._handoff_pending = True
            case events.HandoffCompleted() | events.HandoffAborted():
                self._handoff_pending = False
            case events.ItemAdded() | events.ResultAdded():
                self._opening = False
            case events.Idle() if self._held:
                held, self._held = self._held, None
                self._send(held)
        return event
