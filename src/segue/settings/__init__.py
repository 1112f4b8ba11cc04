"""The server's settings: flags first, then `SEGUE_*` variables, then `segue.toml`."""

import tomllib
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from segue.errors import SegueError
from segue.settings.analysis import AnalysisSettings
from segue.settings.limits import Limits
from segue.settings.operations import Retention, Traces
from segue.settings.phone import Phone
from segue.settings.services import Aliases, Service
from segue.settings.tools import Names, Tools
from segue.settings.webhooks import Webhooks
from segue.settings.webrtc import AvatarService, WebRtc

__all__ = ["Service", "Settings", "load_settings"]

SETTINGS_FILE = Path("segue.toml")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SEGUE_",
        env_nested_delimiter="_",
        env_nested_max_split=1,
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Path(".segue")
    models_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("segue"))
    api_key: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    traces: Traces = Traces()
    retention: Retention = Retention()

    database_url: SecretStr | None = None
    """SQLite in the data directory by default."""
    recordings_dir: Path | None = None
    """`recordings` in the data directory by default."""
    tls: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+")
    """Where clients reach the server, if a proxy stands in front of it."""
    allowed_hosts: Names = ()
    allowed_origins: Names = ()
    resume_window_s: float = Field(3600, ge=0, le=10**9)
    """How long after its last turn a socket's call can be resumed."""
    chat_idle_s: float = Field(60, gt=0, le=10**9)
    """After this long with no message, a chat's opening agent answers again."""
    limits: Limits = Limits()
    workers: int = Field(1, ge=1, le=256)
    commit_wait_s: float = Field(1, ge=0, le=10)
    """How long a socket's events wait for the log entries that they report."""
    drain_s: float = Field(10, ge=0, le=10**9)
    """How long live calls have to finish after SIGTERM, before they move to another worker."""

    llm: Service = Service()
    stt: Service = Service()
    tts: Service = Service()
    realtime: Service = Service()
    providers: dict[str, Service] = Field(default_factory=dict)
    aliases: Aliases = Aliases()
    currency: str = Field("USD", min_length=1, max_length=16)
    """The label on bills. Every price is taken to be in it."""

    webrtc: WebRtc = WebRtc()
    avatars: dict[str, AvatarService] = Field(default_factory=dict)
    phone: Phone = Phone()
    webhooks: Webhooks = Webhooks()
    analysis: AnalysisSettings = AnalysisSettings()

    tools: Tools = Tools()
    secrets: dict[str, SecretStr] = Field(default_factory=dict)
    predict: bool = True
    """Prepare the likely target's answer while the model is still deciding on a handoff."""
    max_drafts: int = Field(3, ge=1, le=8)
    """How many targets' answers may be prepared for one such decision."""
    early_start: bool = True
    """Transcribe and begin the answer during the silence that closes a caller's turn."""

    @field_validator("public_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        try:
            _ = urlsplit(url or "").port
        except ValueError:
            raise ValueError("its host or its port cannot be read") from None
        return url


def load_settings(**flags: Any) -> Settings:
    """Read the settings. A flag that is None was not given."""
    try:
        text = SETTINGS_FILE.read_text(encoding="utf-8-sig") if SETTINGS_FILE.exists() else ""
        from_file = tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise SegueError(f"{SETTINGS_FILE}: {error}") from None

    class Layered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            return init_settings, env_settings, InitSettingsSource(settings_cls, from_file)

    try:
        return Layered(**{name: value for name, value in flags.items() if value is not None})
    except SettingsError as error:
        raise SegueError(f"A SEGUE_* variable is not valid JSON: {error}") from None
    except ValidationError as error:
        # The input is left out of the message, since it may be a key.
        lines = [
            f"setting {'.'.join(map(str, each['loc']))}: "
            + ("unknown key" if each["type"] == "extra_forbidden" else each["msg"])
            for each in error.errors()
        ]
        where = f"(from a flag, a SEGUE_* variable or {SETTINGS_FILE})"
        raise SegueError("\n".join([*lines, where])) from None
