"""What the agent has yet to say: queued lines, and at most one reply."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from segue.agent.model import Greeting
from segue.call.inputs import CreateResponse
from segue.call.log import Decider


@dataclass(eq=False, slots=True)
class QueuedLine:
    """Words that wait to be said, ahead of any reply."""

    text: str
    aside: bool = False
    """It is kept from the model, which would imitate it."""
    generated: bool = False
    """`text` is an instruction, from which the model writes the line."""
    apology: bool = False
    protected: bool = False
    """No barge-in cuts it off, or removes it from the queue."""
    request: CreateResponse | None = None
    """The client's request that it answers, in place of a reply."""


@dataclass(frozen=True, slots=True)
class PendingReply:
    """The reply that is due. However many things ask for one, they share it."""

    request: CreateResponse | None = None
    greeting: Greeting | None = None
    """Said in place of a generated reply."""
    cue: str | None = None
    """A last instruction for the model."""
    waits_for: frozenset[str] = frozenset()
    """The tool calls whose results it needs."""
    news: bool = False
    """There is something to tell the caller, such as a tool's result, that no greeting would."""

    @property
    def protected(self) -> bool:
        return bool(self.greeting and not self.greeting.interruptible)


@dataclass
class ToolBatch:
    """The tool calls of one response, which share one reply. It grows as they are dispatched."""

    request: CreateResponse | None = None
    call_ids: set[str] = field(default_factory=set)


class Agenda:
    """The only owner of the reply that is due. The engine's parts tell it what has happened.

    A reply is requested, and stays pending until it starts, a hook answers in its place, or the
    call ends. A handoff carries it to the target, and gives it back if it is aborted.
    """

    def __init__(self) -> None:
        self.listening = False
        """The callee of an outbound call has the first word, so nothing is said yet."""
        self._lines: deque[QueuedLine] = deque()
        self._reply: PendingReply | None = None
        self._carried = PendingReply()
        self._carried_for: Decider = "model"
        self._handed_calls: frozenset[str] = frozenset()
        self._unrouted: list[str] = []
        self._for_turn_hook: list[str] = []
        self._turns = self._tool_rounds = self._failures = 0
        self._apology_due = False
        self._not_before = 0.0
        self._end_reason: str | None = None

    # Queued lines

    @property
    def lines(self) -> Sequence[QueuedLine]:
        return self._lines

    def say(
        self, text: str, *, aside: bool = False, generated: bool = False, protected: bool = False
    ) -> QueuedLine:
        line = QueuedLine(text, aside, generated, protected=protected)
        if text.strip():
            self._lines.append(line)
        return line

    def answer_with(self, text: str, *, generated: bool = False) -> None:
        """Say a line in place of the pending reply."""
        request, self._reply = self._reply.request if self._reply else None, None
        if text:
            self._lines.append(QueuedLine(text, generated=generated, request=request))

    def apologize(self, text: str) -> None:
        self._lines.append(QueuedLine(text, aside=True, apology=True))

    def next_line(self) -> QueuedLine:
        return self._lines.popleft()

    def withdraw(self, line: QueuedLine | None) -> None:
        if line and line in self._lines:
            self._lines.remove(line)

    def clear_lines(self) -> None:
        self._lines.clear()

    def drop_unprotected_lines(self) -> None:
        self._lines = deque(line for line in self._lines if line.protected)

    @property
    def not_before(self) -> float:
        """Nothing is said before this time."""
        return self._not_before

    def hold_until(self, time: float) -> None:
        self._not_before = time

    # The reply

    @property
    def reply(self) -> PendingReply | None:
        return self._reply

    def request_reply(
        self,
        request: CreateResponse | None = None,
        waits_for: Iterable[str] = (),
        *,
        greeting: Greeting | None = None,
        cue: str | None = None,
        news: bool = False,
    ) -> None:
        """Ask for a reply, or add to the one that is pending."""
        old = self._reply or PendingReply()
        self._reply = PendingReply(
            request or old.request,
            greeting or old.greeting,
            cue or old.cue,
            old.waits_for.union(waits_for),
            news or old.news,
        )

    def tool_returned(self, call_id: str, batch: ToolBatch, *, ok: bool) -> None:
        # The target's opening covers the tools that succeeded along with its handoff.
        news = not ok or call_id not in self._handed_calls
        self.request_reply(batch.request, batch.call_ids, news=news)

    def acknowledge(self, request: CreateResponse) -> None:
        """The response in progress answers the request, so the request's own is empty."""
        self.request_reply(request, greeting=None if self._reply else Greeting())

    def reply_started(self, reply: PendingReply) -> None:
        self._reply = PendingReply() if reply.greeting and reply.news else None

    def hook_answered(self) -> None:
        """A hook has answered in place of the model. A greeting is still said."""
        if self._reply and not self._reply.greeting:
            self._reply = None

    def drop_reply(self) -> None:
        self._reply = None

    # The caller's turns

    @property
    def turns(self) -> int:
        return self._turns

    @property
    def unrouted(self) -> Sequence[str]:
        """The ids of the turns that the router has yet to see."""
        return self._unrouted

    def caller_spoke(self, item_id: str) -> None:
        self._unrouted.append(item_id)
        self._for_turn_hook.append(item_id)
        self._tool_rounds, self._turns = 0, self._turns + 1
        if self.listening:
            return  # The greeting is still due.
        if self._reply and self._reply.protected:
            self.request_reply(news=True)  # So that a reply follows the greeting.
        elif self._reply:
            # One reply serves both what was pending and the new turn, without waiting for tools.
            self._reply = PendingReply(self._reply.request, news=self._reply.news)

    def turn_inserted(self, item_id: str) -> None:
        """A client has put a caller's turn earlier in the history. Only the turn hook sees it."""
        self._for_turn_hook.append(item_id)

    def route_again(self, item_ids: Iterable[str]) -> None:
        self._unrouted += item_ids

    def take_unrouted(self) -> list[str]:
        taken, self._unrouted = self._unrouted, []
        return taken

    def take_for_turn_hook(self) -> list[str]:
        """The ids of the turns that `on_user_turn_completed` has yet to see."""
        taken, self._for_turn_hook = self._for_turn_hook, []
        return taken

    @property
    def tool_rounds(self) -> int:
        """How many responses have called tools since the caller's last turn."""
        return self._tool_rounds

    def count_tool_round(self) -> None:
        self._tool_rounds += 1

    def reset_tool_rounds(self) -> None:
        self._tool_rounds = 0

    # Handoffs

    @property
    def carried(self) -> PendingReply:
        """The reply that the pending handoff's target is to give."""
        return self._carried

    def handoff_started(self, decider: Decider, batch: ToolBatch | None) -> None:
        """`batch` has the tool calls that were made along with it. The router's has none."""
        carried = PendingReply(batch.request if batch else None)
        if decider != "model":  # The source has not answered, and now will not.
            carried, self._reply = self._reply or carried, None
            self._unrouted = []
        if batch:
            carried = replace(carried, waits_for=frozenset(batch.call_ids))
        self._carried, self._carried_for, self._handed_calls = carried, decider, carried.waits_for

    def handoff_completed(self, opening: PendingReply | None) -> None:
        """`opening` is the target's first reply, or None if it is to wait for the caller."""
        carried, since = self._carried, self._reply or PendingReply()
        request, news = carried.request or since.request, carried.news or since.news
        if self.listening and opening:
            self._reply = replace(opening, request=request, news=news)
        elif self._reply and self._for_turn_hook and opening and opening.protected:
            self._reply = replace(opening, request=request, news=True)
        elif self._reply and self._for_turn_hook:
            # The caller has spoken again, and one reply serves both.
            self._reply = replace(since, request=request, news=news)
        elif opening:
            self._reply = replace(opening, request=request, news=news)
        elif news:
            self._reply = PendingReply(request, waits_for=carried.waits_for, news=True)
        elif request and self._carried_for != "model":
            # A client that asked for a response and has had none gets an empty one.
            self._reply = PendingReply(request, Greeting())
        else:
            self._reply = None

    def handoff_aborted(self, *, failed: bool) -> None:
        carried, self._handed_calls = self._carried, frozenset()
        if failed and self._carried_for == "model":
            self.request_reply(carried.request, carried.waits_for)
        elif failed and (carried.greeting or carried.news):
            self._reply = self._reply or carried
        if carried.news:
            self.request_reply(news=True)

    # Failures

    @property
    def failures(self) -> int:
        """How many there have been in a row."""
        return self._failures

    def failed(self) -> None:
        self._apology_due = True

    def succeeded(self) -> None:
        self._failures = 0

    def take_failure(self) -> bool:
        """Whether an apology is due. Taking it counts the failure."""
        due, self._apology_due = self._apology_due, False
        self._failures += due
        return due

    # The end

    @property
    def end_reason(self) -> str | None:
        """Set once the agent is to end the call, which it does when all has been said."""
        return self._end_reason

    def end_call(self, reason: str) -> None:
        self._end_reason = self._end_reason or reason
