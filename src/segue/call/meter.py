"""What a call has used of each provider's models, in the units that providers charge by."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

ModelRole = Literal["llm", "stt", "tts", "realtime"]
Unit = Literal[
    "input",
    "cached_input",
    "output",
    "audio_input",
    "cached_audio_input",
    "audio_output",
    "audio_ms",
    "characters",
]
"""The first six are tokens, and no token is in two of them."""


@dataclass(frozen=True, slots=True)
class ProviderModel:
    role: ModelRole
    provider: str
    """`local`, a key of the settings' `providers`, or the role, for its default service."""
    model: str


@dataclass(frozen=True, slots=True)
class Use:
    of: ProviderModel
    amounts: Mapping[Unit, int]
    estimated: bool = False


class Meter:
    """Providers add to it as they send, so a job that is cancelled is counted too.

    The engine only copies it into the log, and decides nothing by it.
    """

    def __init__(self) -> None:
        self.asked: ProviderModel | None = None
        """The model that was last asked to generate, which is the one that answered."""
        self._amounts = defaultdict[ProviderModel, Counter[Unit]](Counter)

    def add(self, model: ProviderModel, amounts: Mapping[Unit, int]) -> None:
        self._amounts[model].update(amounts)

    def take(self) -> tuple[Use, ...]:
        """All that was added since the last time."""
        uses = [Use(model, dict(+amounts)) for model, amounts in self._amounts.items()]
        self._amounts.clear()
        return tuple(use for use in uses if use.amounts)
