"""Views and hints as the fields of `session.update` and `response.create`."""

from typing import Any

from segue.agent.model import Voice
from segue.call.ports import Hints, View
from segue.providers.buffered_turn import hint_fields
from segue.providers.realtime.response import RATE
from segue.providers.realtime.socket import Json
from segue.providers.selection.openai_models import CUSTOM_VOICE_PREFIX, MAX_SPEED, TRANSCRIBER
from segue.settings import Service

MAX_OUTPUT_TOKENS = 4096
SAY = "Read the following line aloud, word for word. Add nothing, and do not reply to it.\n\n"

Fields = dict[str, Any]
"""Session fields by their dotted paths, so that each can be sent only when it changes."""

VOICE = "audio.output.voice"


def opening(service: Service) -> Fields:
    form = {"type": "audio/pcm", "rate": RATE}
    own = {"audio.input.format": form, "audio.output.format": form}
    return {**_flat(service.options), **own, "audio.input.turn_detection": None}


def for_view(view: View) -> Fields:
    tools = [
        {"type": "function", "name": t.name, "description": t.description}
        | {"parameters": dict(t.parameters)}
        for t in view.tools
    ]
    return {"instructions": view.instructions, "tools": tools, **for_voice(view.voice)}


def for_voice(voice: Voice | None) -> Fields:
    if voice is None:
        return {}
    name = voice.name or ""
    custom = name.startswith(CUSTOM_VOICE_PREFIX)
    return {
        VOICE: {"id": name} if custom else name,
        "audio.output.speed": min(voice.speed, MAX_SPEED),
    }


def for_hints(hints: Hints, service: Service) -> Fields:
    model = service.transcriber or TRANSCRIBER
    return {"audio.input.transcription": {"model": model, **hint_fields(hints, model)}}


def reply(view: View) -> Json:
    choice: Any = view.tool_choice
    if choice not in ("auto", "none", "required"):
        choice = {"type": "function", "name": choice}
    fields: Json = {"output_modalities": ["audio" if view.voice else "text"], "tool_choice": choice}
    if view.max_output_tokens:
        fields["max_output_tokens"] = min(view.max_output_tokens, MAX_OUTPUT_TOKENS)
    if view.reasoning_effort:
        fields["reasoning"] = {"effort": view.reasoning_effort}
    return fields


def fixed_text(text: str, style: str = "") -> Json:
    """An out-of-band response, which sees no history and adds nothing to it."""
    return {
        "conversation": "none",
        "input": [],
        "instructions": f"{style}\n\n{SAY}{text}".lstrip(),
        "output_modalities": ["audio"],
        "tools": [],
        "tool_choice": "none",
    }


def nested(fields: Fields) -> Json:
    session: Json = {"type": "realtime"}
    for path, value in fields.items():
        *parents, last = path.split(".")
        place = session
        for name in parents:
            place = place.setdefault(name, {})
        place[last] = value
    return session


def _flat(options: Json, prefix: str = "") -> Fields:
    fields: Fields = {}
    for name, value in options.items():
        if prefix + name in ("audio", "audio.input", "audio.output") and isinstance(value, dict):
            fields |= _flat(value, f"{prefix}{name}.")
        else:
            fields[prefix + name] = value
    return fields
