"""Puts a chat completion together from its streamed events."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from segue.call.ports import Finish, ToolCall, Usage
from segue.errors import ProviderError
from segue.providers.tool_ids import claim_id

MAX_CHARACTERS = 1_000_000
MAX_CALLS = 128
_REASONS: dict[str, Literal["max_output_tokens", "content_filter"]] = {
    "length": "max_output_tokens",
    "content_filter": "content_filter",
}


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""

    def is_whole(self) -> bool:
        try:
            json.loads(self.arguments)
        except ValueError:
            return False
        return True


class Reply:
    """Holds the tool calls, usage and finish reason streamed so far. `add` takes each event."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._usage = Usage()
        self._reason: str | None = None
        self._size = 0

    def add(self, event: dict[str, Any]) -> str | None:
        """The event's text: empty if it made other progress, and None if it made none."""
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"), cached)
            self._usage = Usage(*(int(count or 0) for count in counts))
        choice = (event.get("choices") or [{}])[0]
        self._reason = choice.get("finish_reason") or self._reason
        delta = choice.get("delta") or {}
        text: str = delta.get("content") or delta.get("refusal") or ""
        thought = delta.get("reasoning_content") or delta.get("reasoning") or ""
        fragments = delta.get("tool_calls") or ()
        self._size += len(text + str(thought)) + sum(map(self._add_fragment, fragments))
        if self._size > MAX_CHARACTERS or len(self._calls) > MAX_CALLS:
            raise ProviderError("its answer does not end")
        return text if text or thought or fragments else None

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
        return 1 + len(arguments)

    def end(self, taken_ids: set[str]) -> list[ToolCall | Finish]:
        if self._reason is None:
            raise ProviderError("the stream ended before the answer did")
        if self._reason in ("error", "abort"):
            raise ProviderError(f"it stopped with the reason '{self._reason}'")
        cut = _REASONS.get(self._reason)
        calls = [call for call in self._calls if not cut or call.is_whole()]
        if not all(call.name for call in calls):
            raise ProviderError("it sent a tool call with no name")
        return [
            *(ToolCall(claim_id(c.id, taken_ids), c.name, c.arguments or "{}") for c in calls),
            Finish(self._usage, cut or "stop"),
        ]
