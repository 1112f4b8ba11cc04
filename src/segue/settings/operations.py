"""How long calls are kept, and where their traces go."""

from pydantic import Field, SecretStr

from segue.settings.section import Section


class Retention(Section):
    """Days to keep data after a call ends. None keeps it until it is deleted."""

    calls_days: float | None = Field(None, gt=0, le=36_500)
    recordings_days: float | None = Field(None, gt=0, le=36_500)


class Traces(Section):
    url: str | None = Field(None, pattern=r"^https?://\S+$")
    """An OTLP/HTTP endpoint, with its path. With none, no span is made."""
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    sample: float = Field(1, ge=0, le=1)
    content: bool = False
    """Add what was said, tools' arguments and results, and the text of errors."""
