"""From a WebSocket frame to a checked client event."""

import binascii
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from segue.agent.problems import dotted, explain
from segue.agent.schema import Schema
from segue.call.events import Refusal

MAX_EVENT_BYTES = 1 << 20
MAX_AUDIO_EVENT_BYTES = 15 << 20

S = TypeVar("S", bound=Schema)


def parse(frame: str | None) -> dict[str, Any]:
    if frame is None:
        raise Refusal("invalid_event", "Events are JSON in text frames; this frame was binary.")
    if len(frame) > MAX_EVENT_BYTES and not _mostly_audio(frame):
        message = (
            f"The event is too large: {len(frame):,} bytes. The limit is {MAX_EVENT_BYTES:,}, "
            f"or {MAX_AUDIO_EVENT_BYTES:,} with audio."
        )
        raise Refusal("event_too_large", message)
    try:
        event = from_json(frame, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal("invalid_json", f"The event is not valid JSON: {error}.") from None
    if not isinstance(event, dict):
        raise Refusal("invalid_event", "An event should be a JSON object.")
    return event


def _mostly_audio(frame: str) -> bool:
    """Judged without parsing, which for a large nested event would hold up other calls."""
    if len(frame) > MAX_AUDIO_EVENT_BYTES or sum(map(frame.count, ",[{")) > 64:
        return False
    key = frame.find('"audio"')
    start = frame.find('"', key + len('"audio"')) + 1
    return key >= 0 and len(frame) - (frame.find('"', start) - start) < MAX_EVENT_BYTES


def checked(model: type[S], event: dict[str, Any]) -> S:
    try:
        return model.model_validate(event)
    except ValidationError as error:
        kind = error.errors()[0]["type"]
        code = {"missing": "missing_required_parameter", "extra_forbidden": "unknown_parameter"}
        problems = explain(model, error, limit=5)
        message = "; ".join(map(str, problems))
        raise Refusal(code.get(kind, "invalid_value"), message, dotted(problems[0].place)) from None


def audio_of(encoded: Any, param: str) -> bytes:
    try:
        return binascii.a2b_base64(encoded, strict_mode=True)
    except (ValueError, TypeError):
        raise Refusal("invalid_value", f"{param}: should be audio as base64 text", param) from None
