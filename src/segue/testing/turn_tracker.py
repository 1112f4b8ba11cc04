"""Follows a call's events, to tell when it is the caller's turn."""

import asyncio
import time

from segue.errors import SegueError
from segue.testing.connection import Json

PATIENCE_S = 180


class TurnTracker:
    """Holds the active stage and what the agent is busy with. Each server event updates them."""

    def __init__(self) -> None:
        self.stage: str | None = None
        self.over = False
        self._busy: set[str] = set()
        self._last = time.monotonic()

    def expect(self) -> None:
        """Something was just asked of the agent."""
        self._busy.add("answer")

    def note(self, event: Json) -> None:
        self._last = time.monotonic()
        match event["type"].removeprefix("conversation.item.input_audio_"):
            case "session.created":  # After a drop, what was under way will never finish.
                self._busy &= {"answer"}
            case "session.updated":
                self.stage = event["session"]["handoff"]["active_node_id"]
            case "input_audio_buffer.speech_started":
                self._busy.add(event["item_id"])
            case "transcription.completed" | "transcription.failed":
                self._busy.discard(event["item_id"])
                if event.get("transcript"):
                    self._busy.add("answer")
            case "response.created":
                self._busy = self._busy - {"answer"} | {"response"}
            case "response.done":
                self._busy.discard("response")
            case "session.handoff.started":
                self._busy = self._busy - {"answer"} | {"handoff"}
            case "session.handoff.completed" | "session.handoff.aborted":
                self._busy.discard("handoff")
            case "session.tool.started" | "session.subagent.started":
                self._busy.add(event.get("consultation_id") or event["call_id"])
            case (
                "session.tool.completed" | "session.subagent.completed" | "session.subagent.aborted"
            ):
                self._busy.discard(event.get("consultation_id") or event["call_id"])
            case "error":
                self._busy.discard("answer")

    async def settled(self, quiet_s: float) -> None:
        """Wait until nothing has been under way for `quiet_s`."""
        self._last = time.monotonic()
        while not self.over and (self._busy or time.monotonic() - self._last < quiet_s):
            if time.monotonic() - self._last > PATIENCE_S:
                raise SegueError(f"The agent has done nothing for {PATIENCE_S} s.")
            await asyncio.sleep(0.02)
