"""Puts a chat completion together from its streamed events."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from segue.call.ports import Finish, ToolCall, ToolCallStarted, Usage
from segue.errors import ProviderError
from segue.providers.openai_compat.attached_fields import AttachedFields, attachments
from segue.providers.tool_ids import claim_id

MAX_CHARACTERS = 1_000_000
MAX_CALLS = 128
BEGUN_CHARACTERS = 200
_REASONS: dict[str, Literal["max_output_tokens", "content_filter"]] = {
    "length": "max_output_tokens",
    "model_length": "max_output_tokens",
    "content_filter": "content_filter",
}


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""
    attached: AttachedFields = field(default_factory=AttachedFields)

    def is_whole(self) -> bool:
        try:
            json.loads(self.arguments)
        except ValueError:
            return False
        return True


class Reply:
    """Holds the tool calls, usage and finish reason streamed so far. `add` takes each event."""

    def __init__(self, *, attach: bool = True) -> None:
        self._attach = attach
        self._attached = AttachedFields()
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._usage = Usage()
        self._reason: str | None = None
        self._size = 0
        self._begun: ToolCallStarted | None = None

    def take_begun_call(self) -> ToolCallStarted | None:
        """The start of the latest tool call, if there is more of it than when last asked."""
        call = self._calls[-1] if self._calls else _Call()
        begun = ToolCallStarted(call.name, call.arguments[:BEGUN_CHARACTERS])
        new, self._begun = call.name and begun != self._begun, begun
        return begun if new else None

    def add(self, event: dict[str, Any]) -> str | None:
        """The event's text: empty if it made other progress, and None if it made none."""
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"), cached)
            self._usage = Usage(*(int(count or 0) for count in counts))
        choice = (event.get("choices") or [{}])[0]
        self._reason = choice.get("finish_reason") or self._reason
        delta = choice.get("delta") or {}
        content = delta.get("content") or delta.get("refusal") or ""
        text = content if isinstance(content, str) else _text_of(content)
        unsaid = self._attached.add(delta) + len(str(delta.get("reasoning") or ""))
        fragments = delta.get("tool_calls") or ()
        self._size += len(str(content)) + unsaid + sum(map(self._add_fragment, fragments))
        if self._size > MAX_CHARACTERS or len(self._calls) > MAX_CALLS:
            raise ProviderError("its answer does not end")
        return text if content or unsaid or fragments else None

    def _add_fragment(self, fragment: dict[str, Any]) -> int:
        function = fragment.get("function") or {}
        call_id, name = str(fragment.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        index = fragment.get("index")
        call = self._by_index.get(index)
        # Some services give every call the same index, or none, and some repeat the name.
        if call is None or (
            name
            and call.name
            and (
                name != call.name or call_id not in ("", call.id) or (arguments and call.is_whole())
            )
        ):
            call = self._by_index[index] = _Call()
            self._calls.append(call)
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments += arguments
        return 1 + len(arguments) + call.attached.add(fragment)

    def end(self, taken_ids: set[str]) -> list[ToolCall | Finish]:
        if self._reason is None:
            raise ProviderError("the stream ended before the answer did")
        if self._reason in ("error", "abort"):
            raise ProviderError(f"it stopped with the reason '{self._reason}'")
        cut = _REASONS.get(self._reason)
        calls = [call for call in self._calls if not cut or call.is_whole()]
        if not all(call.name for call in calls):
            raise ProviderError("it sent a tool call with no name")
        found = attachments(self._attached.joined(), [call.attached.joined() for call in calls])
        *of_calls, of_text = found if self._attach else [None] * len(found)
        return [
            *(
                ToolCall(claim_id(call.id, taken_ids), call.name, call.arguments or "{}", attached)
                for call, attached in zip(calls, of_calls, strict=True)
            ),
            Finish(self._usage, cut or "stop", of_text),
        ]


def _text_of(content: Any) -> str:
    """The words in a list of parts, which may also hold reasoning and references."""
    parts = [content] if isinstance(content, dict) else content
    return "".join(part if isinstance(part, str) else _text_of_part(part) for part in parts)


def _text_of_part(part: dict[str, Any]) -> str:
    spoken = part.get("type") in (None, "text", "output_text", "refusal")
    return (
        part.get("text") or part.get("refusal") or "" if spoken and not part.get("thought") else ""
    )
