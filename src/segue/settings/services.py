"""Where the models and voices come from."""

from typing import Any, Literal

from pydantic import Field, SecretStr

from segue.settings.prices import ServicePrices
from segue.settings.section import Section

# What `context_tokens` defaults to. They are here so that reading one imports no model client.
EMBEDDED_CONTEXT_TOKENS = 4096
REALTIME_CONTEXT_TOKENS = 16_000


class Service(Section):
    """An OpenAI-compatible service at `url`, a LiveKit `plugin`, or what a `factory` makes."""

    url: str | None = Field(None, pattern=r"^https?://\S+$")
    key: SecretStr | None = None
    key_env: str | None = None
    factory: str | None = Field(None, pattern=r"^[\w.]+:\w+$")
    plugin: str | None = Field(None, pattern=r"^[a-z][a-z0-9_]*(:[A-Za-z]\w*)?$")
    """A module of `livekit.plugins`, with `:Class` if that is not `STT` or `TTS`."""
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    model: str | None = None
    voices: tuple[str, ...] = ()
    query: dict[str, str] = Field(default_factory=dict, repr=False)
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    context_tokens: int | None = Field(None, ge=512)
    picks_routes: bool | None = None
    strict_roles: bool | None = None
    sample_rate: int = Field(24000, ge=8000, le=48000)
    threads: int | None = Field(None, ge=1, le=256)
    timeout_s: float | None = Field(None, gt=0)
    fallback: tuple[str, ...] = Field((), max_length=8)
    """What to try when this service fails: `PROVIDER`, `PROVIDER/NAME` or `local`."""
    cache_key: bool | None = None
    """Whether to send `prompt_cache_key`. By default, only to the hosts known to accept it."""
    ends_turns: bool | None = None
    """Whether a plugin's end of speech ends the turn. By default, for models made to judge it."""
    transcriber: str | None = None
    """The model with which a speech-to-speech upstream transcribes the caller."""
    speech_api: Literal["speech", "realtime"] | None = None
    """Which of OpenAI's APIs speaks. By default, `realtime` for a `gpt-realtime*` model."""
    prices: ServicePrices = ServicePrices()


class Aliases(Section):
    models: dict[str, str] = Field(default_factory=dict)
    voices: dict[str, str] = Field(default_factory=dict)
