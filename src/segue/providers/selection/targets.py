"""From the model and voice names in an agent to the services and models that will serve them."""

import re
from dataclasses import dataclass, field, replace

from segue.providers.local import sources
from segue.providers.local.sources import Role
from segue.providers.selection.settings_check import LOCAL, check_settings, is_embedded
from segue.settings import Service, Settings

ROLES: dict[Role, str] = {
    "llm": "chat",
    "stt": "transcription",
    "tts": "speech",
    "realtime": "speech-to-speech",
}

REALTIME_MODEL = "gpt-realtime"
REALTIME_VOICES = (
    *("marin", "cedar", "alloy", "ash", "ballad"),
    *("coral", "echo", "sage", "shimmer", "verse"),
)

# Names that a voice platform gives to its own models, and that no plain endpoint knows.
_PLATFORM_ID = re.compile(r".*realtime.*|gpt_\d\w*|gemini|azure-speech", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Target:
    """One model or voice of one provider."""

    role: Role
    provider: str
    """`local`, a key of `providers`, or the role, for its default service."""
    name: str | None
    service: Service = field(compare=False, repr=False)
    substituted: bool = field(default=False, compare=False)
    """The name that was asked for is not available, and this replaces it."""

    @property
    def local(self) -> bool:
        return self.provider == LOCAL

    @property
    def short_name(self) -> str:
        """Leaves out an embedded model's folder, since clients read this."""
        name = self.name or "its default"
        return name.rstrip("/").rpartition("/")[2] if self.local else name

    @property
    def label(self) -> str:
        if self.local:
            return f"The embedded {ROLES[self.role]} model {self.short_name}"
        return f"The {ROLES[self.role]} provider '{self.provider}'"

    @property
    def in_use(self) -> str:
        if self.local:
            return f"using the embedded {self.short_name}"
        return f"using {self.short_name} of the provider '{self.provider}'"

    @property
    def own_voices(self) -> tuple[str, ...]:
        """A speech-to-speech model's voices. The first is its default."""
        return self.service.voices or REALTIME_VOICES


class TargetResolver:
    """Resolves names from the settings alone. It loads nothing and contacts nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._defaults: dict[Role, Service] = {role: getattr(settings, role) for role in ROLES}
        check_settings(settings)

    def chain(self, first: Target) -> list[Target]:
        """The target, then its fallbacks. Their own fallbacks are not followed."""
        role, chain = first.role, [first]
        for entry in first.service.fallback:
            provider, _, name = entry.partition("/")
            if provider == LOCAL:
                chain.append(self._embedded(role, name, trusted=True))
                continue
            service = self._settings.providers[provider]
            if role != "tts":
                name = name or service.model or ("" if first.local else first.name or "")
            elif not name and first.name in service.voices:
                name = first.name or ""
            chain.append(_hosted(role, provider, service, name, trusted=True))
        return list(dict.fromkeys(chain))

    def realtime(self, asked: str | None) -> Target | None:
        """The speech-to-speech model, or None if none is set up or `asked` is a chat model."""
        service, aliases = self._defaults["realtime"], self._settings.aliases.models
        name = aliases.get(asked or "", asked or "")
        if not service.url or name.partition("/")[0] in (LOCAL, *self._settings.providers):
            return None
        if asked in aliases or not service.model:
            return Target("realtime", "realtime", name or REALTIME_MODEL, service)
        other = name not in ("", REALTIME_MODEL, service.model)
        return Target("realtime", "realtime", service.model, service, substituted=other)

    def own_voice(self, asked: str | None) -> str | None:
        return self._settings.aliases.voices.get(asked or "", asked)

    def resolve(self, role: Role, asked: str | None) -> Target:
        aliases = self._settings.aliases.voices if role == "tts" else self._settings.aliases.models
        # Only a name from the settings may be a path or a repository: agents arrive over the API.
        trusted = asked in aliases
        name = aliases.get(asked or "", asked or "")
        provider, _, rest = name.partition("/")
        default = self._defaults[role]
        if provider == LOCAL:
            return self._embedded(role, rest, trusted)
        if provider in self._settings.providers:
            return _hosted(role, provider, self._settings.providers[provider], rest, trusted)
        if is_embedded(default):
            return self._embedded(role, name, trusted)
        if role != "tts" and not trusted and name != default.model and _PLATFORM_ID.fullmatch(name):
            return Target(role, role, default.model or name, default, substituted=True)
        return _hosted(role, role, default, name, trusted)

    def _embedded(self, role: Role, name: str, trusted: bool) -> Target:
        service = self._defaults[role] if is_embedded(self._defaults[role]) else Service()
        default = Target(role, LOCAL, service.model or sources.DEFAULTS[role], service)
        if not name or name == default.name:
            return default
        if sources.is_built_in(role, name) or (trusted and sources.is_loadable(role, name)):
            return replace(default, name=name)
        return replace(default, substituted=True)


def _hosted(role: Role, provider: str, service: Service, name: str, trusted: bool) -> Target:
    if role != "tts":
        return Target(role, provider, name or service.model, service)
    default = next(iter(service.voices), None)
    if name and default and not trusted and name not in service.voices:
        return Target(role, provider, default, service, substituted=True)
    return Target(role, provider, name or default, service)
