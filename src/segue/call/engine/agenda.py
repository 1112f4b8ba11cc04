"""What the agent still has to say: fixed lines, and at most one reply."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from segue.agent.model import Greeting
from segue.call.inputs import CreateResponse


@dataclass(eq=False, slots=True)
class QueuedLine:
    text: str
    aside: bool = False
    generated: bool = False
    """`text` is an instruction, from which the model writes the line."""


@dataclass(slots=True)
class PendingReply:
    """A reply that the caller is owed. However many things ask for one, they share it."""

    request: CreateResponse | None = None
    greeting: Greeting | None = None
    cue: str | None = None
    waits_for: frozenset[str] = frozenset()
    """Tool calls whose results the reply is about."""
    news: bool = False
    """Something has come in that the caller must be told, and no greeting would tell them."""


@dataclass
class Agenda:
    lines: deque[QueuedLine] = field(default_factory=deque)
    pending_reply: PendingReply | None = None
    unrouted: list[str] = field(default_factory=list)
    """The caller turns that the router has yet to see."""
    handed: frozenset[str] = frozenset()
    """The tool calls made along with the latest handoff. The target's opening answers for them."""
    steps: int = 0
    """Rounds of tool calls since the caller's last turn."""
    not_before: float = 0.0
    unhooked: list[str] = field(default_factory=list)
    """The caller turns that `on_user_turn_completed` has yet to see."""
    turns: int = 0
    failed: bool = False
    """Something has gone wrong, and the caller is owed an apology."""
    failures: int = 0
    """How many times in a row."""
    ending: str | None = None
    """The call is to end, for this reason, once all has been said."""

    def request_reply(
        self, request: CreateResponse | None = None, waits_for: Iterable[str] = ()
    ) -> PendingReply:
        self.pending_reply = reply = self.pending_reply or PendingReply()
        reply.request = request or reply.request
        reply.waits_for |= frozenset(waits_for)
        return reply

    def take(self) -> PendingReply | None:
        reply, self.pending_reply = self.pending_reply, None
        return reply

    def caller_spoke(self, item_id: str) -> None:
        self.unrouted.append(item_id)
        self.unhooked.append(item_id)
        self.steps, self.turns = 0, self.turns + 1
        if self.pending_reply:
            # One reply serves both what was pending and the new turn, without waiting for tools.
            self.pending_reply = PendingReply(
                self.pending_reply.request, news=self.pending_reply.news
            )

    def say(self, text: str, *, aside: bool = False, generated: bool = False) -> QueuedLine:
        line = QueuedLine(text, aside, generated)
        if text.strip():
            self.lines.append(line)
        return line
