"""A model or voice name that prefers a provider: `nova-3?provider=deepgram`.

A source format names a vendor without knowing the server's settings. Unlike `PROVIDER/NAME`, this
form still means the plain name on a server that has no such provider.
"""

from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode


@dataclass(frozen=True, slots=True)
class ProviderChoice:
    name: str | None
    provider: str = ""
    model: str = ""
    """For a voice, the speech model."""

    @classmethod
    def read(cls, text: str | None) -> "ProviderChoice":
        name, mark, rest = (text or "").rpartition("?provider=")
        if not mark:
            return cls(text)
        given = dict(parse_qsl(f"provider={rest}"))
        return cls(name or None, given.get("provider", ""), given.get("model", ""))

    @property
    def text(self) -> str | None:
        if not self.provider:
            return self.name
        given = {"provider": self.provider} | ({"model": self.model} if self.model else {})
        return f"{self.name or ''}?{urlencode(given, safe='/:', errors='replace')}"


def plain_name(text: str | None) -> str | None:
    """The name as its source format gave it, which is how clients are shown it."""
    return ProviderChoice.read(text).name
