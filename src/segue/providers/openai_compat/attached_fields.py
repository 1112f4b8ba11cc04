"""The fields that services add to a reply and want back with it in later requests."""

from collections.abc import Mapping, Sequence
from typing import Any

from segue.call.ports import Attachment, Message, ToolCall
from segue.providers.openai_compat.message_order import Json

SOURCE = "chat"
_BLOCK_LISTS = ("reasoning_details", "thinking_blocks")
_OPAQUE = ("extra_content", "provider_specific_fields", "thought_signature")
FIELDS = ("reasoning_content", *_BLOCK_LISTS, *_OPAQUE)
_STREAMED_TEXT = ("text", "summary", "thinking")
# Google documents this value for a call that its model did not make.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class AttachedFields:
    """Holds the fields of one message or tool call, joined from the deltas that `add` is given."""

    def __init__(self) -> None:
        self._reasoning: list[str] = []
        self._blocks: dict[str, list[list[Json]]] = {}
        self._opaque: Json = {}

    def add(self, delta: Json) -> int:
        """The number of characters that the delta added."""
        found = {key: delta[key] for key in FIELDS if delta.get(key)}
        for key, value in found.items():
            if key in _OPAQUE:
                self._opaque[key] = _merged(self._opaque.get(key), value)
            elif key in _BLOCK_LISTS:
                blocks = self._blocks.setdefault(key, [])
                for piece in value:
                    if not (blocks and _continues(blocks[-1][-1], piece)):
                        blocks.append([])
                    blocks[-1].append(dict(piece))
            else:
                self._reasoning.append(str(value))
        return sum(len(str(value)) for value in found.values())

    def joined(self) -> Json:
        fields: Json = {key: list(map(_joined, blocks)) for key, blocks in self._blocks.items()}
        if self._reasoning:
            fields["reasoning_content"] = "".join(self._reasoning)
        return fields | self._opaque


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new or old
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def _continues(last: Json, piece: Json) -> bool:
    """A block's text comes in pieces, and its signature ends it. Encrypted ones come whole."""
    alike = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    return alike and not (last.get("signature") or last.get("data"))


def _joined(pieces: list[Json]) -> Json:
    block = pieces[0] | {key: value for each in pieces for key, value in each.items() if value}
    for key in block.keys() & _STREAMED_TEXT:
        block[key] = "".join(str(each.get(key) or "") for each in pieces)
    return block


def attachments(message: Json, calls: Sequence[Json]) -> list[Attachment | None]:
    """One for each of a reply's calls, and a last one for its text.

    Any call may be left out of a later view, so each carries all that the reply as a whole needs.
    That includes the first call's fields, since Gemini signs only that one.
    """
    first = next(filter(None, calls), {})
    parts = [{"message": message, "call": own, "if_first": {} if own else first} for own in calls]
    kept = [{k: v for k, v in each.items() if v} for each in (*parts, {"message": message})]
    return [Attachment(SOURCE, data) if data else None for data in kept]


def message_fields(message: Message) -> Mapping[str, Any]:
    # The calls' come first: the text beside them may be from an earlier reply.
    parts = (_part(holder, "message") for holder in (*message.tool_calls, message))
    return next(filter(None, parts), {})


def call_fields(call: ToolCall, *, first: bool) -> Mapping[str, Any]:
    return _part(call, "call") or (_part(call, "if_first") if first else {})


def _part(holder: Any, name: str) -> Mapping[str, Any]:
    return holder.attachment.data.get(name, {}) if holder.attachment else {}


def without(messages: list[Json], fields: Sequence[str] = FIELDS) -> list[Json]:
    def stripped(holder: Json) -> Json:
        return {
            key: list(map(stripped, value)) if key == "tool_calls" else value
            for key, value in holder.items()
            if key not in fields
        }

    return list(map(stripped, messages))


def with_blank_reasoning(messages: list[Json]) -> list[Json]:
    """For turns that the service did not write. Some services take empty text for none."""
    return [{"reasoning_content": " ", **m} if m["role"] == "assistant" else m for m in messages]


def with_blank_signatures(messages: list[Json]) -> list[Json]:
    def signed(first: Json, *others: Json) -> list[Json]:
        return [{"extra_content": _NO_SIGNATURE, **first}, *others]

    return [
        {**m, "tool_calls": signed(*m["tool_calls"])} if "tool_calls" in m else m for m in messages
    ]
