"""What a client may ask of a call. Each command is checked before it changes anything."""

import sys

from segue.agent.model import Greeting
from segue.call import events, inputs, log
from segue.call.engine.agenda import Agenda, PendingReply
from segue.call.engine.context import EngineContext
from segue.call.engine.handoff.transaction import Handoffs
from segue.call.engine.input.turns import Turns
from segue.call.engine.responder import Responder
from segue.call.engine.steps.language import follow_caller
from segue.call.engine.tools.client import ClientTools
from segue.call.events import Refusal
from segue.call.log.state import ToolUse, Turn, size_of
from segue.call.prompt import open_routes

MAX_ITEMS = 20_000
MAX_BYTES = 8_000_000
SHORT_RESULT = 1000
SETUP_GAP_MS = 50
"""A client sets a call up with several events in a row. The greeting waits this long for more."""


class Commands:
    """Checks and applies the commands of a client. It holds no state of its own."""

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        responder: Responder,
        tools: ClientTools,
        handoffs: Handoffs,
        turns: Turns,
    ) -> None:
        self._call, self._agenda, self._turns = call, agenda, turns
        self._responder, self._tools, self._handoffs = responder, tools, handoffs

    def configure(self, change: inputs.Configure) -> None:
        call = self._call
        self._check_channel(speak=change.audio.speak)
        if change.overrides != call.state.overrides:
            self._check_tools(change.overrides)
            self._check_room(size_of(configured := log.Configured(change.overrides)))
            call.record(configured)
        call.audio = change.audio
        call.emit(call.session())
        if self._agenda.not_before > call.now:
            self._agenda.hold_until(call.now + SETUP_GAP_MS)

    def add_message(self, message: inputs.AddMessage) -> None:
        call = self._call
        self._check_room(sys.getsizeof(message.text))
        item_id, after = self.new_item_id(message.id), message.after
        if after == call.last_item_id():
            after = None
        elif after not in (None, log.START):
            after = self._find(after, "previous_item_id")
        previous = call.last_item_id() if after is None else message.after
        # A message that calls the handoff off is for the stage that keeps the call.
        aborts = message.role == "user" and after is None and self._handoffs.interruptible
        private = call.active.privacy if aborts else call.caller_privacy
        call.record_as(private, log.TurnAdded(item_id, message.role, message.text, after=after))
        call.emit(events.ItemAdded(call.turn(item_id), None if after == log.START else previous))
        self._tools.forget_result()
        if message.role == "user" and after is not None:
            self._agenda.turn_inserted(item_id)
        elif message.role == "user":
            follow_caller(call, message.text)
            self._agenda.caller_spoke(item_id)
            if self._handoffs.interrupt():
                if not self._responder.protected:
                    self._responder.cancel("turn_detected")
            elif self._handoffs.pending:
                # The client may not ask for a response now, so the target gives one unasked.
                self._agenda.request_reply()

    def add_tool_call(self, restored: inputs.AddToolCall) -> None:
        self._check_room(sys.getsizeof(restored.call.arguments))
        self._tools.restore(restored, self.new_item_id(restored.id))

    def add_tool_result(self, result: inputs.AddToolResult) -> None:
        # A short result is accepted however long the history is, since its call is there already.
        if len(result.output) > SHORT_RESULT:
            self._check_room(sys.getsizeof(result.output))
        self._tools.result(result, self._unused_id(result.id))

    def delete(self, item_id: str) -> None:
        call, response = self._call, self._responder.response
        item = call.state.history[self._find(item_id, "item_id")]
        unfinished = item.result is None if isinstance(item, ToolUse) else item.text is None
        if unfinished or (response and response.item_id == item.id):
            raise Refusal("item_in_progress", f"The item '{item_id}' is not finished.", "item_id")
        call.record(log.ItemDeleted(item.id))
        call.emit(events.ItemRemoved(item_id))

    def create_response(self, request: inputs.CreateResponse) -> None:
        if self._handoffs.pending:
            message = "A handoff is pending. Wait for it to be completed or aborted."
            raise Refusal("handoff_in_progress", message)
        if self._agenda.end_reason:
            return
        self._check_channel(speak=bool(request.speak))
        self._check_tools(request.overrides)
        if self._saying_opening():
            self._agenda.acknowledge(request)
            return
        latest, answering = self._tools.latest, self._responder.answering
        begun = latest and (latest.released_reply or (latest.during_handoff and answering))
        answered = begun and self._agenda.reply is None
        if answering and not answered:
            message = "A response is in progress. Wait for it to finish, or cancel it."
            raise Refusal("conversation_already_has_active_response", message)
        self._tools.forget_result()
        if latest is None:
            self._agenda.reset_tool_rounds()
        if not answered:
            self._agenda.request_reply(request, latest.siblings if latest else ())
        elif request.metadata:  # The client is waiting for a response that carries it.
            self._agenda.acknowledge(request)

    def cancel_response(self, response_id: str | None) -> None:
        response, reply = self._responder.response, self._agenda.reply
        if response and response_id in (None, response.id):
            if self._responder.answering:
                self._tools.forget_result()  # Its reply is gone, so the client may ask again.
            self._responder.cancel("client_cancelled")
        elif reply and response_id is None:
            # It was asked for but has not begun, and the client is waiting to see it end.
            self._responder.respond(PendingReply(reply.request, Greeting()))
            self._responder.cancel("client_cancelled")
        else:
            # LiveKit knows this harmless error by OpenAI's first two words.
            message = "Cancellation failed: there is no such response in progress."
            raise Refusal("response_cancel_not_active", message)

    def new_item_id(self, wanted: str | None) -> str:
        if len(self._call.state.history) >= MAX_ITEMS:
            raise Refusal("conversation_too_long", f"A call holds at most {MAX_ITEMS:,} items.")
        return self._unused_id(wanted)

    def _check_room(self, size: int) -> None:
        if self._call.state.size + size > MAX_BYTES:
            message = f"A call holds at most {MAX_BYTES:,} bytes of text, deleted items included."
            raise Refusal("conversation_too_long", message)

    def _saying_opening(self) -> bool:
        """Whether the agent is speaking first, unasked, with nothing yet to answer."""
        response, history = self._responder.response, self._call.state.history
        return bool(response and not response.request) and all(
            isinstance(item, Turn) and item.role == "assistant" for item in history.values()
        )

    def _unused_id(self, wanted: str | None) -> str:
        if not wanted:
            return self._call.new_id("item")
        if self._call.state.has_item(wanted) or wanted in self._turns or wanted == log.START:
            raise Refusal("item_create_duplicate_item_id", f"'{wanted}' is in use.", "item.id")
        return wanted

    def _find(self, item_id: str, param: str) -> str:
        item = self._call.find(item_id)
        if item is None:
            raise Refusal("item_not_found", f"There is no item '{item_id}'.", param)
        return item.id

    def _check_channel(self, *, speak: bool) -> None:
        if speak and self._call.active.agent.channel == "text":
            raise Refusal(
                "invalid_value", "This is a text agent: it has no audio.", "output_modalities"
            )

    def _check_tools(self, overrides: log.Overrides) -> None:
        for tool in overrides.tools or ():
            if open_routes.is_handoff_tool(self._call.active, tool.name):
                raise Refusal("invalid_value", f"The tool name '{tool.name}' is reserved.", "tools")
