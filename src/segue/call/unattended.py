"""The client's part in a call that has none: a delegate's, or a scenario's."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from segue.call import events, inputs
from segue.call.state import ToolUse

if TYPE_CHECKING:
    from segue.call.runner import Runner


class StandIn:
    """Show it each of the call's events. `answer` gives the result of a client's tool."""

    def __init__(self, answer: Callable[[ToolUse], str]) -> None:
        self._answer = answer
        self._changed = asyncio.Event()
        self._unanswered: list[ToolUse] = []

    def note(self, event: events.Event) -> None:
        if isinstance(event, events.ClientCalled):
            self._unanswered.append(event.use)
        self._changed.set()

    async def settle(self, runner: "Runner") -> None:
        """Wait until the agent, its tools and its delegates have all finished."""
        while not runner.over and (not runner.idle or runner.call.state.delegations):
            self._changed.clear()
            await self._changed.wait()
            uses, self._unanswered = self._unanswered, []
            for use in uses:
                runner.feed(inputs.AddToolResult(use.call_id, self._answer(use)))
            if uses and runner.call.state.handoff is None:
                runner.feed(inputs.Request())
