"""Turns history into messages that fit a model's context."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from segue.call.log.state import Item, ToolUse
from segue.call.log.storage import WITHHELD
from segue.call.ports import Message, ToolCall
from segue.call.prompt.open_routes import arguments_of

STILL_RUNNING = "This call is still running. Do not make it again; its result will follow."
FORGOTTEN = "This call was made, with the status '{}'. Its details are gone. Do not repeat it."
CUT = " [cut to fit]"

_MESSAGE_TOKENS = 6
_LETTERS = bytes(range(ord("a"), ord("z") + 1)) + bytes(range(ord("A"), ord("Z") + 1)) + b" "


def tokens(text: str) -> int:
    """A deliberately high guess: many tokenizers spend a token on each digit or symbol."""
    raw = text.encode(errors="replace")
    dense = len(raw.translate(None, _LETTERS))
    return dense + (len(raw) - dense) * 2 // 7 + _MESSAGE_TOKENS


@dataclass(frozen=True, slots=True)
class _Block:
    """Messages that are kept or dropped together."""

    seq: int
    messages: tuple[Message, ...]

    @property
    def from_user(self) -> bool:
        return self.messages[0].role == "user"

    @property
    def cost(self) -> int:
        return sum(
            tokens(message.text) + sum(tokens(c.name + c.arguments) for c in message.tool_calls)
            for message in self.messages
        )


def fit(newest_first: Iterable[Item], budget: int) -> list[Message]:
    """The newest messages within `budget` tokens. Older items are never even read."""
    blocks = _blocks(newest_first, budget)
    kept: list[_Block] = []
    left = budget
    for block in blocks:
        if kept and block.cost > left:
            kept = _trim(kept, left, budget, (block, blocks))
            break
        kept.append(block)
        left -= block.cost
    messages: list[Message] = []
    for message in (message for block in reversed(kept) for message in block.messages):
        if message.tool_calls and messages and messages[-1].role == "assistant":
            message = replace(messages.pop(), tool_calls=message.tool_calls)
        messages.append(message)
    return messages


def _trim(
    kept: list[_Block], left: int, budget: int, older: tuple[_Block, Iterator[_Block]]
) -> list[_Block]:
    starts = [index for index, block in enumerate(kept) if block.from_user]
    if starts:
        # Cutting at a round number keeps the start of the prompt, and so its cache, for a while.
        oldest = kept[starts[-1]].seq
        step = 1 << (max(kept[0].seq - oldest, 0) // 4).bit_length()
        line = -(-oldest // step) * step
        return kept[: next((i for i in reversed(starts) if kept[i].seq >= line), starts[0]) + 1]
    # One turn's tool calls fill the window. What the caller asked for still has to be there.
    asked = older[0] if older[0].from_user else next((b for b in older[1] if b.from_user), None)
    if asked is None:
        return kept
    question = asked.messages[0]
    asked = _Block(asked.seq, (replace(question, text=_clip(question.text, budget // 4)),))
    while len(kept) > 1 and asked.cost > left:
        left += kept.pop().cost
    return [*kept, asked]


def _blocks(newest_first: Iterable[Item], budget: int) -> Iterator[_Block]:
    room = budget * 2 // 3
    for _, group in groupby(newest_first, lambda i: i.batch if isinstance(i, ToolUse) else i.id):
        items = list(group)[::-1]
        if not isinstance(turn := items[0], ToolUse):
            text = _clip(turn.text or "", room)
            yield _Block(turn.seq, (Message(turn.role, text, (), turn.id, turn.attachment),))
            continue
        uses = [item for item in items if isinstance(item, ToolUse)]
        share = room // len(uses)
        calls = tuple(_call(use, share // 2) for use in uses)
        results = (
            Message(
                "tool",
                _clip(_output(use), share - tokens(c.arguments)),
                id=use.call_id,
            )
            for use, c in zip(uses, calls, strict=True)
        )
        yield _Block(uses[0].seq, (Message("assistant", "", calls, uses[0].id), *results))


def _output(use: ToolUse) -> str:
    if use.result is None:
        return STILL_RUNNING
    forgotten = use.private and use.result.output == WITHHELD
    return FORGOTTEN.format(use.result.status) if forgotten else use.result.output


def _call(use: ToolUse, room: int) -> ToolCall:
    call = ToolCall(use.call_id, use.name, use.arguments, use.attachment)
    # Several servers refuse a history that holds arguments which they cannot parse.
    return (
        call
        if arguments_of(call) and tokens(use.arguments) <= room
        else replace(call, arguments="{}")
    )


def _clip(text: str, room: int) -> str:
    if tokens(text) <= room:
        return text
    while text and (cost := tokens(text + CUT)) > room:
        text = text[: min(len(text) - 1, len(text) * max(room, 0) // cost)]
    return text + CUT
