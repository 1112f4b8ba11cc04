"""A chat's stored log, folded into its items."""

from dataclasses import dataclass, field
from typing import Any, Literal

from segue.call import log
from segue.store.calls import Calls

ItemType = Literal["message", "function_call", "function_call_output", "agent_handoff"]


@dataclass
class Item:
    """One message, tool call, result or handoff. A later entry can revise its text."""

    id: str
    type: ItemType
    at_ms: int
    position: log.Position
    trigger: str | None
    """The message that it answers."""
    role: str | None = None
    text: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    private: bool = False
    unfinished: bool = False

    @property
    def is_reply(self) -> bool:
        return self.type == "message" and self.role == "assistant"

    @property
    def is_input(self) -> bool:
        """A client sent it. One that a step added has an id of the engine's making."""
        return self.role == "user" and not self.id.startswith("item_")

    @property
    def shown(self) -> bool:
        return not (self.unfinished or (self.is_reply and not (self.text or self.private)))


class Transcript:
    """Holds a chat's items. `catch_up` applies the entries stored since it was last called."""

    def __init__(self, calls: Calls, chat_id: str) -> None:
        self.items: list[Item] = []
        self.by_id: dict[str, Item] = {}
        self.errors: dict[str, str] = {}
        """For each message, the failure that stood in place of its answer."""
        self.userdata: dict[str, Any] = {}
        self.seq = 0
        self.newest: str | None = None
        """The last message that a client sent."""
        self._calls, self.chat_id = calls, chat_id
        self._position = log.Position("", 0, "")
        self._trigger: str | None = None
        self._early: list[Item] = []
        self._handoff: log.HandoffStarted | None = None
        self._tools: dict[str, str] = {}

    async def catch_up(self) -> None:
        for entry in await self._calls.entries(self.chat_id, self.seq):
            self.seq = entry.seq
            self._apply(entry)

    def answers(self, message_id: str) -> list[Item]:
        return [item for item in self.items if item.trigger == message_id and item.shown]

    def _apply(self, entry: log.Entry) -> None:
        match fact := entry.fact:
            case log.CallStarted():
                self._position, self.userdata = fact.position, dict(fact.userdata)
            case log.CallResumed():
                self._position = fact.position
                self._trigger = None if fact.afresh else self._trigger
            case log.UserdataSet():
                self.userdata |= fact.values
            case log.TurnAdded():
                item = self._add(entry, fact.id, "message", fact.role, fact.text)
                item.unfinished = fact.text is None
                if item.is_input:
                    self._open_turn(item)
            case log.TurnRevised() if fact.id in self.by_id:
                item = self.by_id[fact.id]
                item.text, item.unfinished = fact.text, False
                item.details = {"interrupted": True} if fact.cut else {}
            case log.ToolCalled():
                self._tools[fact.call_id] = fact.name
                call = {"name": fact.name, "call_id": fact.call_id, "arguments": fact.arguments}
                self._add(entry, fact.id, "function_call", "assistant").details = call
            case log.ToolReturned():
                item = self._add(entry, fact.id, "function_call_output", "tool", fact.output)
                item.details = {
                    "name": self._tools.get(fact.call_id),
                    "call_id": fact.call_id,
                    "is_error": fact.status != "ok",
                }
            case log.HandoffStarted():
                self._handoff = fact
            case log.HandoffCompleted():
                source, self._position = self._position, fact.position
                self._add(entry, fact.id, "agent_handoff").details = self._handoff_details(
                    source, fact
                )
            case log.ResponseLogged() if self._trigger:
                if fact.status == "failed":
                    self.errors[self._trigger] = fact.error or "The reply failed."
                elif (
                    fact.drafted_ms is not None
                ):  # A model has answered. An apology does not count.
                    self.errors.pop(self._trigger, None)

    def _add(
        self,
        entry: log.Entry,
        id: str,
        kind: ItemType,
        role: str | None = None,
        text: str | None = None,
    ) -> Item:
        item = Item(id, kind, entry.at_ms, self._position, self._trigger, role, text)
        item.private = entry.private is not None
        self.items.append(item)
        self.by_id[id] = item
        if self._trigger is None:
            self._early.append(item)
        return item

    def _open_turn(self, message: Item) -> None:
        # A greeting is part of the answer to the message that started the live chat.
        for item in self._early:
            item.trigger = message.id
        self._early.clear()
        self._trigger = self.newest = message.id
        message.trigger = None

    def _handoff_details(self, source: log.Position, done: log.HandoffCompleted) -> dict[str, Any]:
        by_rule = self._handoff is not None and self._handoff.decider == "rule"
        return {
            "from_agent_name": source.agent,
            "from_stage": source.stage,
            "to_name": self._handoff and self._handoff.route,
            "to_agent_name": done.position.agent,
            "to_stage": done.position.stage,
            "context": done.briefing.context,
            "recent_turns": done.briefing.recent_turns or None,
            "summary": done.briefing.summary,
            "summary_fallback": done.briefing.fallback,
            "via": "operation" if by_rule else "handoffs",
        }
