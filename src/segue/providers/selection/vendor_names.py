"""Tells from a name's form which vendor it belongs to, so that it is not sent to another."""

import re

from segue.providers.local import sources
from segue.providers.selection import openai_models
from segue.providers.selection.openai_models import REALTIME_VOICES, SPEECH_API_ONLY_VOICES
from segue.settings import Service

_TRANSCRIBERS = {
    "assemblyai": r"(universal|u\d)-.*",
    "cartesia": r"ink-.*",
    "deepgram": r"(nova|flux|enhanced)-.*",
    "elevenlabs": r"scribe_.*",
    "google": r"(chirp|latest_|telephony).*",
    "openai": r"whisper-1|gpt-.*(transcribe|whisper).*",
}
_AZURE_VOICE = re.compile(r"[a-z]{2,3}(-[A-Za-z]+){2,3}(:\w+)?Neural\w*")
# Women and men in turn, so that neighbours are easy to tell apart.
_AZURE_VOICES = tuple(f"en-US-{name}Neural" for name in ("Ava", "Andrew", "Emma", "Brian"))
_OPENAI_VOICES = ("alloy", "ash", "coral", "echo", "sage", "onyx", "shimmer", "fable", "nova")
_REALTIME_VOICES = (
    *("alloy", "cedar", "marin", "ash", "coral"),
    *("echo", "sage", "verse", "shimmer", "ballad"),
)


def plugin_of(service: Service) -> str:
    return (service.plugin or "").partition(":")[0]


def is_own_transcriber(service: Service, name: str) -> bool:
    """Whether a plugin's vendor is known to have models that are named like this."""
    form = _TRANSCRIBERS.get(plugin_of(service))
    return name == service.model or bool(form and re.fullmatch(form, name))


def voice_vendor(name: str) -> str | None:
    if sources.is_built_in("tts", name):
        return "piper"
    if _AZURE_VOICE.fullmatch(name):
        return "azure"
    return "openai" if name in (*REALTIME_VOICES, *SPEECH_API_ONLY_VOICES) else None


def listed_voices(service: Service) -> tuple[str, ...]:
    """The setting `voices`, less any that the service's API is known to refuse."""
    return tuple(name for name in service.voices if not is_refused(service, name))


def is_refused(service: Service, voice: str) -> bool:
    return voice in SPEECH_API_ONLY_VOICES and openai_models.speaks_over_realtime(service)


def offered_voices(service: Service) -> tuple[str, ...]:
    """The voices from which a substitute is taken."""
    if listed := listed_voices(service):
        return listed
    if openai_models.speaks_over_realtime(service):
        return _REALTIME_VOICES
    return {"openai": _OPENAI_VOICES, "azure": _AZURE_VOICES}.get(_vendor(service), ())


def has_voice(service: Service, name: str) -> bool:
    """Whether the service may have the voice. One that is not known to lack it is asked for it."""
    owner, vendor = voice_vendor(name), _vendor(service)
    if owner == vendor == "azure":  # It has hundreds, which nobody would list.
        return True
    if listed := listed_voices(service):
        return name in listed
    if openai_models.speaks_over_realtime(service):
        return name in REALTIME_VOICES or name.startswith(openai_models.CUSTOM_VOICE_PREFIX)
    return not (owner and vendor) or owner == vendor


def _vendor(service: Service) -> str:
    hosted = openai_models.is_openai(service) or openai_models.is_azure(service)
    return "openai" if hosted else plugin_of(service)
