"""From the model and voice names in an agent to the services and models that will serve them."""

import re
from dataclasses import dataclass, field, replace

from segue.agent.provider_choice import ProviderChoice
from segue.call.meter import ProviderModel
from segue.providers.local import sources
from segue.providers.local.sources import Role
from segue.providers.selection import openai_models, vendor_names
from segue.providers.selection.openai_models import REALTIME_MODEL, REALTIME_VOICES
from segue.providers.selection.settings_check import LOCAL, check_settings, is_embedded
from segue.settings import Service, Settings

ROLES: dict[Role, str] = {
    "llm": "chat",
    "stt": "transcription",
    "tts": "speech",
    "realtime": "speech-to-speech",
}

MAX_MODEL_NAME = 200
"""An agent can name any model, and the name has to fit in a database's index."""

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
    speech_model: str | None = None
    """Set where an agent chose a voice's model. `service` then has it as its `model`."""

    @property
    def local(self) -> bool:
        return self.provider == LOCAL

    @property
    def plugin(self) -> str:
        return vendor_names.plugin_of(self.service)

    @property
    def setting(self) -> str:
        """The section of the settings that describes the service."""
        return self.role if self.provider in (LOCAL, self.role) else f"providers.{self.provider}"

    @property
    def model(self) -> str | None:
        """The model that the service is asked for, which for speech is not `name`."""
        service = self.service
        if service.plugin or not service.url:
            return service.model if self.role == "tts" else self.name
        if self.role == "tts":
            return openai_models.speech_model(service)
        return self.name or openai_models.default_model(self.role, service) or None

    @property
    def short_name(self) -> str:
        """Leaves out an embedded model's folder, since clients read this."""
        name = self.name or "its default"
        return name.rstrip("/").rpartition("/")[2] if self.local else name

    @property
    def metered(self) -> ProviderModel:
        model = self.short_name if self.local else self.model or ""
        return ProviderModel(self.role, self.provider, model[:MAX_MODEL_NAME])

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
            if service.plugin and role == "llm":  # A provider's one list serves all its roles.
                continue
            name = name or _inherited_name(first, service)
            chain.append(_hosted(role, provider, service, name, trusted=True))
        return list(dict.fromkeys(chain))

    def realtime(self, asked: str | None) -> Target | None:
        """The speech-to-speech model, or None if none is set up or `asked` is a chat model."""
        service, aliases = self._defaults["realtime"], self._settings.aliases.models
        asked = ProviderChoice.read(asked).name
        name = aliases.get(asked or "", asked or "")
        if not service.url or name.partition("/")[0] in (LOCAL, *self._settings.providers):
            return None
        default = service.model or openai_models.default_model("realtime", service)
        if asked in aliases:
            return Target("realtime", "realtime", name or default, service)
        other = name not in ("", REALTIME_MODEL, default)
        if other and not service.model:
            return Target("realtime", "realtime", name, service)
        return Target("realtime", "realtime", default, service, substituted=other)

    def own_voice(self, asked: str | None) -> str | None:
        asked = ProviderChoice.read(asked).name
        return self._settings.aliases.voices.get(asked or "", asked)

    def resolve(self, role: Role, asked: str | None) -> Target:
        choice, aliases = ProviderChoice.read(asked), self._aliases(role)
        # Only a name from the settings may be a path or a repository: agents arrive over the API.
        trusted = choice.name in aliases
        if not trusted and (target := self._chosen(role, choice)):
            return target
        name = aliases.get(choice.name or "", choice.name or "")
        provider, _, rest = name.partition("/")
        default = self._defaults[role]
        if provider == LOCAL:
            return self._embedded(role, rest, trusted)
        if found := self._find(role, provider):
            return _hosted(role, *found, rest, trusted, by_provider=True)
        if is_embedded(default):
            return self._embedded(role, name, trusted)
        if role == "tts" or trusted or name in ("", default.model):
            return _hosted(role, role, default, name, trusted)
        if default.plugin and not vendor_names.is_own_transcriber(default, name):
            return Target(role, role, default.model, default, substituted=True)
        if not default.plugin and _PLATFORM_ID.fullmatch(name):
            current = openai_models.is_openai(default) and openai_models.current_model(role)
            return Target(role, role, default.model or current or name, default, substituted=True)
        return _hosted(role, role, default, name, trusted)

    def lacks_provider(self, role: Role, asked: str | None) -> bool:
        """Whether the name prefers a provider that the settings neither have nor replace."""
        choice, default = ProviderChoice.read(asked), self._defaults[role]
        if not choice.provider or choice.name in self._aliases(role):
            return False
        if choice.provider == "openai" and openai_models.is_openai(default) and not choice.model:
            return False  # The default is that vendor, and is sent the name.
        return self._chosen(role, choice) is None

    def _aliases(self, role: Role) -> dict[str, str]:
        return self._settings.aliases.voices if role == "tts" else self._settings.aliases.models

    def _find(self, role: Role, provider: str) -> tuple[str, Service] | None:
        """The provider of that name or else, for speech, the first service with that plugin."""
        if provider in self._settings.providers:
            return provider, self._settings.providers[provider]
        for name, service in {role: self._defaults[role], **self._settings.providers}.items():
            if vendor_names.plugin_of(service) == provider and role in plugin_roles(service):
                return name, service
        return None

    def _chosen(self, role: Role, choice: ProviderChoice) -> Target | None:
        if not (found := self._find(role, choice.provider)):
            return None
        provider, service = found
        if service.plugin and role not in plugin_roles(service):
            return None
        if own_model := role == "tts" and choice.model not in ("", service.model):
            service = service.model_copy(update={"model": choice.model})
        # The agent says that the voice is this vendor's, and a plugin can reach any of those.
        target = _hosted(role, provider, service, choice.name or "", trusted=bool(service.plugin))
        return replace(target, speech_model=choice.model) if own_model else target

    def _embedded(self, role: Role, name: str, trusted: bool) -> Target:
        service = self._defaults[role] if is_embedded(self._defaults[role]) else Service()
        default = Target(role, LOCAL, service.model or sources.DEFAULTS[role], service)
        if not name or name == default.name:
            return default
        if sources.is_built_in(role, name) or (trusted and sources.is_loadable(role, name)):
            return replace(default, name=name)
        return replace(default, substituted=True)


def plugin_roles(service: Service) -> tuple[Role, ...]:
    """The roles that a plugin may serve. One that names its class serves only that class's."""
    if not service.plugin:
        return ()
    kind = service.plugin.partition(":")[2]
    both: tuple[Role, ...] = ("stt", "tts")
    return tuple(role for role in both if role.upper() in kind) or both


def _inherited_name(first: Target, fallback: Service) -> str:
    """The name for a fallback whose entry gives none. Empty for its own default."""
    name = first.name or ""
    if first.role == "tts":
        return name if name in fallback.voices else ""
    if fallback.model or first.local or first.plugin != vendor_names.plugin_of(fallback):
        return ""
    if first.role == "realtime" and first.service.model is None:
        was_default = name == openai_models.default_model("realtime", first.service)
        return openai_models.default_model("realtime", fallback) if was_default else name
    return name


def _hosted(
    role: Role, provider: str, service: Service, name: str, trusted: bool, by_provider: bool = False
) -> Target:
    if role != "tts":
        return Target(role, provider, name or service.model, service)
    listed = vendor_names.listed_voices(service)
    default = next(iter(listed or vendor_names.offered_voices(service)), None)
    if service.plugin and not listed:
        default = None  # The plugin's own, which its options may set.
    meant = (trusted or (by_provider and not listed)) and not vendor_names.is_refused(service, name)
    if name and not meant and not vendor_names.has_voice(service, name):
        return Target(role, provider, default, service, substituted=True)
    return Target(role, provider, name or default, service)
