"""Gives each tool call to the client, the server or a delegate, or answers it with an error."""

import json
from collections.abc import Sequence
from dataclasses import replace

from segue.agent import expressions
from segue.agent.fields import RECORD_TOOL
from segue.agent.json_schema import argument_fault, completed_arguments
from segue.agent.tools import DELEGATE_TOOL, Tool
from segue.call import log
from segue.call.engine.agenda import Agenda, ToolBatch
from segue.call.engine.collect.collector import Collector
from segue.call.engine.context import EngineContext
from segue.call.engine.handoff.transaction import Handoffs
from segue.call.engine.tools.client import UNAVAILABLE, ClientTools
from segue.call.engine.tools.delegates import MAY_HAVE_RUN, Delegates
from segue.call.engine.tools.server import ServerTools
from segue.call.inputs import CreateResponse
from segue.call.log.state import ToolUse
from segue.call.ports import ToolCall, View
from segue.call.prompt import open_routes

RECORDED = "Noted. The system checks these, and goes on with its questions."
MADE_UP = "unknown_tool"


class ToolCalls:
    """Checks and dispatches a response's tool calls. It holds the lines to say if one is slow."""

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        handoffs: Handoffs,
        server: ServerTools,
        client: ClientTools,
        delegates: Delegates,
        collector: Collector,
    ) -> None:
        self._collector = collector
        self._call, self._agenda, self._handoffs = call, agenda, handoffs
        self._server, self._client, self._delegates = server, client, delegates
        self._holding_lines: dict[str, tuple[float, str]] = {}

    def dispatch(
        self,
        calls: Sequence[ToolCall],
        view: View,
        response_id: str,
        request: CreateResponse | None,
        spoke: bool,
    ) -> None:
        call, agenda = self._call, self._agenda
        agenda.count_tool_round()
        for_handoff: list[ToolCall] = []
        batch, needs_reply = ToolBatch(request), False
        for wanted in calls:
            if not wanted.id or wanted.id in call.state.calls:
                wanted = replace(wanted, id=call.new_id("call"))
            wanted = _completed(wanted, view)
            if view.tool_choice != "none" and open_routes.is_handoff_tool(call.active, wanted.name):
                self._record(wanted, "handoff", response_id)
                for_handoff.append(wanted)
            elif fault := self._fault(wanted, view):
                # A private call's name is stored, and one that the model made up could be anything.
                if call.active.privacy and all(tool.name != wanted.name for tool in view.tools):
                    wanted = replace(wanted, name=MADE_UP)
                self._record(wanted, "server", response_id)
                call.record(log.ToolReturned(call.new_id("item"), wanted.id, fault, "error"))
                needs_reply = True
            elif self._is_record_call(wanted):
                self._record(wanted, "server", response_id)
                call.record(log.ToolReturned(call.new_id("item"), wanted.id, RECORDED))
                self._collector.propose(open_routes.arguments_of(wanted) or {})
            elif self._is_delegate_call(wanted):
                self._record(wanted, "server", response_id)
                arguments = open_routes.arguments_of(wanted) or {}
                needs_reply |= self._delegates.forward(wanted.id, arguments, spoke=spoke)
            else:
                self._run(wanted, response_id, batch)
        if self._handoffs.requested(for_handoff, batch):
            return
        # A client asks for the reply to its own results.
        if not (needs_reply or for_handoff) or batch.call_ids & self._client.deadlines.keys():
            return
        if agenda.tool_rounds > call.limits.max_steps:
            agenda.failed()
        else:
            agenda.request_reply(request, batch.call_ids)

    def advance(self, *, quiet: bool) -> bool:
        """`quiet`: nobody is speaking, or about to."""
        call = self._call
        self._holding_lines = {
            k: v for k, v in self._holding_lines.items() if self._is_running_here(k)
        }
        for due, line in self._holding_lines.values():
            if quiet and call.reached(due):
                self._holding_lines.clear()
                self._agenda.say(line, aside=True)
                return True
        return self._client.advance()

    def _is_running_here(self, call_id: str) -> bool:
        state, active = self._call.state, self._call.active
        return call_id in state.open_calls and active.can_see(state.tool_use(call_id).private)

    def _is_record_call(self, wanted: ToolCall) -> bool:
        return wanted.name == RECORD_TOOL and bool(self._call.active.stage.collect)

    def _is_delegate_call(self, wanted: ToolCall) -> bool:
        return wanted.name == DELEGATE_TOOL and bool(self._call.active.stage.delegates)

    def _fault(self, wanted: ToolCall, view: View) -> str | None:
        spec = next((tool for tool in view.tools if tool.name == wanted.name), None)
        if view.tool_choice == "none":
            return "Error: no tool can be used now. Answer the caller in words."
        if spec is None:
            names = ", ".join(tool.name for tool in view.tools) or "none"
            return f"Error: you have no tool named '{wanted.name[:64]}'. Your tools: {names}."
        if self._is_record_call(wanted):  # Its values get the fields' own checks.
            return None
        tool = self._call.active.tools.get(wanted.name) or Tool()
        if not expressions.holds(tool.requires, self._call.scope()):
            return f"Error: '{wanted.name}' is not available now."
        if fault := argument_fault(spec.parameters, open_routes.arguments_of(wanted)):
            return f"Error: {fault}"
        if not (tool.on_server or self._client.available or self._is_delegate_call(wanted)):
            return UNAVAILABLE
        if tool.on_server and self._server.full:
            return "Error: too many tools are running. Wait for their results."
        return self._repeat(wanted)

    def _repeat(self, wanted: ToolCall) -> str | None:
        state, arguments = self._call.state, open_routes.arguments_of(wanted)

        def same(use: ToolUse) -> bool:
            made = ToolCall(use.call_id, use.name, use.arguments)
            return use.name == wanted.name and open_routes.arguments_of(made) == arguments

        if any(map(same, map(state.tool_use, state.open_calls))):
            return "Error: this same call is already running. Wait for its result."
        return MAY_HAVE_RUN if state.may_have_run(wanted.name) else None

    def _run(self, wanted: ToolCall, response_id: str, batch: ToolBatch) -> None:
        call, previous = self._call, self._call.last_item_id()
        tool = call.active.tools.get(wanted.name) or Tool()
        wanted = replace(wanted, arguments=wanted.arguments.strip() or "{}")
        self._record(wanted, "server" if tool.on_server else "client", response_id)
        batch.call_ids.add(wanted.id)
        if tool.on_server:
            self._server.start(wanted.id, tool, open_routes.arguments_of(wanted) or {}, batch)
        else:
            self._client.start(wanted.id, tool, previous)
        usual = (
            call.render(call.active.agent.holding_line_in(call.language))
            if tool.on_server and call.audio.speak
            else ""
        )
        if line := usual if tool.interim is None else call.render(tool.interim):
            self._holding_lines[wanted.id] = (call.now + tool.interim_after_ms, line)

    def _record(self, wanted: ToolCall, runner: log.ToolRunner, response_id: str) -> None:
        item_id = self._call.new_id("item")
        fact = log.ToolCalled(
            item_id,
            wanted.id,
            wanted.name,
            wanted.arguments,
            runner,
            response_id,
            wanted.attachment,
        )
        self._call.record(fact)


def _completed(wanted: ToolCall, view: View) -> ToolCall:
    """The call as it is checked, logged and run: with defaults, and without needless nulls."""
    spec = next((tool for tool in view.tools if tool.name == wanted.name), None)
    if spec is None or (given := open_routes.arguments_of(wanted)) is None:
        return wanted
    arguments = completed_arguments(spec.parameters, given)
    return wanted if arguments == given else replace(wanted, arguments=json.dumps(arguments))
