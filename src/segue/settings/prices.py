"""What a service charges. Segue has no prices of its own."""

from typing import Annotated

from pydantic import Field

from segue.settings.section import Section

Price = Annotated[float, Field(ge=0, le=10**12, allow_inf_nan=False, strict=True)]


class Prices(Section):
    """The first six are for a million tokens. A cached price defaults to the uncached one."""

    input: Price | None = None
    cached_input: Price | None = None
    output: Price | None = None
    audio_input: Price | None = None
    cached_audio_input: Price | None = None
    audio_output: Price | None = None
    per_minute: Price | None = None
    per_million_characters: Price | None = None


class ServicePrices(Prices):
    models: dict[str, Prices] = Field(default_factory=dict)
    """A model that is listed here has only these prices, and none of the service's."""
