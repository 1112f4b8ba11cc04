"""Refuses provider settings that cannot work, before any call depends on them."""

from typing import get_args
from urllib.parse import urlsplit

from segue.errors import SegueError
from segue.providers.credentials import key_of
from segue.providers.local import sources
from segue.providers.selection.openai_models import speaks_over_realtime
from segue.settings import Service, Settings

LOCAL = "local"

_ROLES: tuple[sources.Role, ...] = get_args(sources.Role)


def check_settings(settings: Settings) -> None:
    services: dict[str, Service] = {role: getattr(settings, role) for role in _ROLES}
    for role in sources.DEFAULTS:
        model = services[role].model
        if is_embedded(services[role]) and model and not sources.is_loadable(role, model):
            raise SegueError(
                f"setting {role}.model: '{model}' is not {sources.FORMS[role]}. "
                f"For a hosted model, also set SEGUE_{role.upper()}_URL."
            )
    for role in ("llm", "realtime"):
        if services[role].plugin:
            raise SegueError(f"setting {role}.plugin: a plugin serves only stt and tts. Use a url.")
    _check_realtime(settings.realtime)
    for name, service in settings.providers.items():
        if name == LOCAL or name in _ROLES or "/" in name:
            raise SegueError(f"setting providers.{name}: a provider cannot have this name")
        if is_embedded(service):
            raise SegueError(f"setting providers.{name}: needs a url, a plugin or a factory")
        services[f"providers.{name}"] = service
    for where, service in services.items():
        if problem := _problem(service):
            raise SegueError(f"setting {where}: {problem}")
        has_sessions = where == "realtime" or (where == "tts" and speaks_over_realtime(service))
        if has_sessions and _has_bad_audio_options(service):
            problem = "audio should hold the tables input and output"
            raise SegueError(f"setting {where}.options: {problem}")
        for entry in service.fallback:
            if problem := _fallback_problem(settings, where, entry):
                raise SegueError(f"setting {where}.fallback: '{entry}' {problem}")


def is_embedded(service: Service) -> bool:
    return not (service.url or service.factory or service.plugin)


def _check_realtime(service: Service) -> None:
    if not service.url and service != Service():
        raise SegueError("setting realtime: needs a url, such as SEGUE_REALTIME_URL")


def _has_bad_audio_options(service: Service) -> bool:
    audio = service.options.get("audio", {})
    return not (isinstance(audio, dict) and all(isinstance(side, dict) for side in audio.values()))


def _problem(service: Service) -> str | None:
    if service.url and service.factory:
        return "give a url or a factory, not both"
    if service.plugin and service.factory:
        return "give a plugin or a factory, not both"
    if service.speech_api and (service.plugin or not service.url):
        return "speech_api is only for a service at a url, with no plugin"
    if service.key and service.key_env:
        return "give a key or a key_env, not both"
    if service.key_env and not key_of(service):
        return "the variable that key_env names is not set"
    if is_embedded(service) and key_of(service):
        return "it has a key but no url"
    values = [key_of(service), *(value.get_secret_value() for value in service.headers.values())]
    if not all(value.isascii() and value.isprintable() for value in values):
        return "a key or a header holds a character that HTTP does not allow"
    try:
        url = urlsplit(service.url or "")
        if service.url and (not url.hostname or url.port == 0):
            return "the url has no host"
    except ValueError:
        return "the url's host or port is not valid"
    return "put the url's parameters under query" if url.query else None


def _fallback_problem(settings: Settings, where: str, entry: str) -> str | None:
    provider, _, name = entry.partition("/")
    service = settings.providers.get(provider)
    if provider != LOCAL and service is None:
        return f"is not one of: {', '.join([*settings.providers, LOCAL])}"
    if where in ("llm", "realtime") and service and service.plugin:
        return "is a plugin, which serves only stt and tts"
    if where == "realtime" and not (service and service.url):
        return "is not a provider with a url"
    roles = [role for role in sources.DEFAULTS if where == role or where not in _ROLES]
    if provider == LOCAL and name and not any(sources.is_loadable(role, name) for role in roles):
        return "is not an embedded model"
    return None
