"""What a call token may send. Any event or key that is not listed here needs a full key."""

from collections.abc import Collection, Iterator

from segue.agent.schema import Schema
from segue.call.events import Refusal
from segue.formats.foundry.audio_schema import AzureVoiceKeys

_OPTIONS = (
    *("output_modalities", "metadata", "audio.output.format"),
    *(f"audio.input.{key}" for key in ("format", "turn_detection", "transcription")),
    # These have no effect, and stock clients send them.
    *("parallel_tool_calls", "prompt", "interim_response"),
    *("audio.input.noise_reduction", "audio.input.echo_cancellation"),
    *("audio.output.output_audio_timestamp_types", "audio.output.voice_type"),
    *(f"audio.output.{key}" for key in AzureVoiceKeys.model_fields),
)
_SESSION = (
    *("type", "model", "id", "object", "handoff"),
    *("include", "tracing", "truncation", "avatar", "animation", "greeting"),
)
_RESPONSE = ("conversation", "input", "pre_generated_assistant_message")
_ITEM = (
    *("type=message", "type=function_call_output", "role=user"),
    *("id", "content", "call_id", "output", "name", "arguments", "object", "status"),
)

ALLOWED: dict[str, Collection[str]] = {
    "session.update": {f"session.{key}" for key in (*_OPTIONS, *_SESSION)},
    "input_audio_buffer.append": {"audio"},
    "input_audio_buffer.commit": (),
    "input_audio_buffer.clear": (),
    "output_audio_buffer.clear": (),
    "conversation.item.create": {"previous_item_id", *(f"item.{key}" for key in _ITEM)},
    "conversation.item.retrieve": {"item_id"},
    "conversation.item.truncate": {"item_id", "content_index", "audio_end_ms"},
    "conversation.item.delete": {"item_id"},
    "response.create": {f"response.{key}" for key in (*_OPTIONS, *_RESPONSE)},
    "response.cancel": {"response_id"},
}
"""For each event, its keys. A key covers those under it, and `key=value` covers that value."""


def check_event(kind: str) -> None:
    if kind not in ALLOWED:
        raise _forbidden("type")


def check_keys(kind: str, event: Schema) -> None:
    if key := next(_denied(event, "", {"type", "event_id", *ALLOWED[kind]}), None):
        raise _forbidden(key)


def _denied(part: Schema, above: str, allowed: Collection[str]) -> Iterator[str]:
    for name, value in part:
        key = above + name
        if name not in part.model_fields_set or value is None or key in allowed:
            continue
        if not isinstance(value, Schema):
            if not (isinstance(value, str) and f"{key}={value}" in allowed):
                yield key
        elif any(each.startswith(f"{key}.") for each in allowed):
            yield from _denied(value, f"{key}.", allowed)
        elif value.model_dump(exclude_none=True):
            yield key


def _forbidden(key: str) -> Refusal:
    return Refusal("forbidden", f"{key}: needs a full key, not a call token", key)
