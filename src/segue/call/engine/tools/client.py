"""Tools that the client runs, and the reply that it asks for after their results."""

from dataclasses import dataclass

from segue.agent.tools import Tool
from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.inputs import AddToolCall, AddToolResult

UNAVAILABLE = "Error: this tool runs in a client app, and this call has none. Go on without it."


@dataclass(frozen=True, slots=True)
class LatestResult:
    """What a client's latest tool result means for the `response.create` that follows it."""

    siblings: frozenset[str]
    """Server tools from the same response, which the client cannot know to wait for."""
    released_reply: bool
    """A reply was waiting for it, and so may have started before the client asked."""
    during_handoff: bool
    """The target's reply may start before the client asks, and has the result in view."""


class ClientTools:
    """Holds a deadline for each call that the client has yet to answer."""

    def __init__(self, call: EngineContext, agenda: Agenda, *, available: bool) -> None:
        self.available = available
        """False if the transport cannot run tools."""
        self.deadlines: dict[str, float] = {}
        self.latest: LatestResult | None = None
        self._call, self._agenda = call, agenda
        self._abandoned: set[str] = set()

    def start(self, call_id: str, tool: Tool, previous: str | None) -> None:
        call = self._call
        self.deadlines[call_id] = call.now + tool.timeout_s * 1000
        call.emit(events.ClientCalled(call.state.tool_use(call_id), previous))

    def restore(self, restored: AddToolCall, item_id: str) -> None:
        call, made = self._call, restored.call
        if made.id in call.state.calls:
            message = f"There is already a tool call '{made.id}'."
            raise events.Refusal("invalid_value", message, "item.call_id")
        previous, call_id = call.last_item_id(), made.id or call.new_id("call")
        call.record(log.ToolCalled(item_id, call_id, made.name, made.arguments, "client", item_id))
        self.deadlines[call_id] = call.now + Tool().timeout_s * 1000
        call.emit(events.ItemAdded(call.state.tool_use(call_id), previous))

    def result(self, result: AddToolResult, item_id: str) -> None:
        state, call_id = self._call.state, result.call_id
        if call_id in self._abandoned:  # The client could not know that the call is ending.
            return
        if call_id not in self.deadlines:
            known = call_id in state.calls and state.tool_use(call_id).runner == "client"
            cause = "already has its result" if known else "is not one that the client was given"
            message = f"The tool call '{call_id}' {cause}."
            raise events.Refusal("invalid_tool_call_id", message, "item.call_id")
        self._settle(log.ToolReturned(item_id, call_id, result.output))
        batch, reply = state.tool_use(call_id).batch, self._agenda.reply
        running = map(state.tool_use, state.open_calls)
        siblings = (use.call_id for use in running if use.batch == batch and use.runner == "server")
        released = bool(reply and call_id in reply.waits_for)
        self.latest = LatestResult(frozenset(siblings), released, state.handoff is not None)

    def forget_result(self) -> None:
        """The client's next `response.create` is no longer about its latest result."""
        self.latest = None

    def advance(self) -> bool:
        call = self._call
        for call_id, deadline in self.deadlines.items():
            if call.reached(deadline):
                output = "Error: the tool gave no result in time. Whether it ran is unknown."
                self._settle(log.ToolReturned(call.new_id("item"), call_id, output, "unknown"))
                self._agenda.request_reply(news=True)
                return True
        return False

    def close(self) -> None:
        call = self._call
        for call_id in self.deadlines:
            output = "Error: the call ended before the tool gave a result."
            call.record(log.ToolReturned(call.new_id("item"), call_id, output, "unknown"))
        self._abandoned.update(self.deadlines)
        self.deadlines.clear()

    def _settle(self, result: log.ToolReturned) -> None:
        del self.deadlines[result.call_id]
        self._call.record(result)
        self._call.emit(events.ResultAdded(self._call.state.tool_use(result.call_id)))
