"""OpenAI's current models and voices, and the defaults of the services that copy its API."""

from urllib.parse import urlsplit

from segue.providers.local.sources import Role
from segue.settings import Service

REALTIME_MODEL = "gpt-realtime"
"""In an agent, this stands for whichever speech-to-speech model is the default."""
REALTIME_VOICES = (
    *("marin", "cedar", "alloy", "ash", "ballad"),
    *("coral", "echo", "sage", "shimmer", "verse"),
)
MAX_SPEED = 1.5
"""On the Realtime API."""
SPEECH_API_ONLY_VOICES = ("fable", "nova", "onyx")
DEFAULT_VOICE = "alloy"
CUSTOM_VOICE_PREFIX = "voice_"
TRANSCRIBER = "gpt-transcribe"

_CURRENT: dict[Role, str] = {
    "stt": TRANSCRIBER,
    "tts": "gpt-realtime-2.1-mini",
    "realtime": "gpt-realtime-2.1",
}
# Other servers answer to these names, and on Azure they are the names of people's deployments.
_COMPATIBLE: dict[Role, str] = {"stt": "whisper-1", "tts": "tts-1", "realtime": REALTIME_MODEL}
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


def is_openai(service: Service) -> bool:
    return _host(service).endswith(".api.openai.com")


def is_azure(service: Service) -> bool:
    return _host(service).endswith(_AZURE_HOSTS)


def _host(service: Service) -> str:
    """With a dot in front, so that a regional host matches as a suffix too."""
    return "" if service.plugin else f".{urlsplit(service.url or '').hostname}"


def current_model(role: Role) -> str | None:
    return _CURRENT.get(role)


def default_model(role: Role, service: Service) -> str:
    """What a service at a `url` is asked for when nothing names a model. Chat has no default."""
    return (_CURRENT if is_openai(service) else _COMPATIBLE).get(role, "")


def speech_model(service: Service) -> str:
    if service.speech_api and not service.model:
        return (_CURRENT if service.speech_api == "realtime" else _COMPATIBLE)["tts"]
    return service.model or default_model("tts", service)


def speaks_over_realtime(service: Service) -> bool:
    if service.plugin or not service.url:
        return False
    if service.speech_api:
        return service.speech_api == "realtime"
    return speech_model(service).startswith(REALTIME_MODEL)


def takes_lists(transcriber: str) -> bool:
    """Whether the model takes `languages` and `keywords`, in place of `language` and a prompt."""
    return transcriber.rpartition("/")[2].startswith((TRANSCRIBER, "gpt-live-transcribe"))
