"""The models that OpenAI is shutting down, as the `openai` package's docstrings give them."""

import re
from collections.abc import Iterator

from segue.providers.selection import openai_models
from segue.providers.selection.targets import Target

_BY_DATE = {
    "2026-05-07": "gpt-4o-realtime-preview gpt-4o-mini-realtime-preview",
    "2026-07-23": "gpt-realtime-mini-2025-10-06 gpt-5-chat-latest gpt-5.1-chat-latest",
    "2026-08-10": "gpt-5.2-chat-latest gpt-5.3-chat-latest",
    "2026-10-23": (
        "gpt-3.5-turbo gpt-4 gpt-4-turbo gpt-4o-2024-05-13 gpt-4.1-nano o1 o3-mini o4-mini"
    ),
    "2026-12-11": "gpt-5 gpt-5-mini gpt-5-nano o3",
    "2027-01-06": "tts-1 tts-1-hd gpt-4o-mini-tts",
    "2027-01-14": "gpt-4.1 gpt-4.1-mini gpt-4o gpt-4o-mini",
    "2027-01-20": "gpt-realtime gpt-realtime-mini gpt-audio-mini",
    "2027-02-26": "whisper-1 gpt-4o-transcribe gpt-4o-mini-transcribe gpt-4o-transcribe-diarize",
    "2027-04-01": "gpt-5.1 gpt-5.4-nano",
    "2027-06-01": "gpt-realtime-2",
}
DATES = {name: date for date, names in _BY_DATE.items() for name in names.split()}
_SNAPSHOT = re.compile(r"-\d{4}-\d\d-\d\d$")
# Self-hosted servers answer to these names with models of their own.
_BORROWED = ("whisper-1", "tts-1", "tts-1-hd", "gpt-3.5-turbo", "gpt-4")


def shutdown_date(model: str) -> str | None:
    name = model.removeprefix("openai/")  # As gateways write it.
    return DATES.get(name) or DATES.get(_SNAPSHOT.sub("", name))


def shutdown_notices(target: Target) -> Iterator[str]:
    service = target.service
    if target.local or service.factory or (service.plugin and target.plugin != "openai"):
        return
    theirs = service.plugin or openai_models.is_openai(service) or openai_models.is_azure(service)
    if target.role == "realtime" and not (theirs or service.model):
        return  # Nobody named it, and the upstream may be anyone's.
    models = [(target.role, "model", target.model)]
    if target.role == "realtime":
        models.append(("stt", "transcriber", service.transcriber))
    for role, key, model in models:
        if model and (date := shutdown_date(model)) and (theirs or model not in _BORROWED):
            current = openai_models.current_model(role) or "a current model"
            yield (
                f"OpenAI's shutdown date for {model} is {date}. Name {current} in its place, in "
                f"the setting {target.setting}.{key} or wherever an alias or an agent names it."
            )
