"""Adds up what a call's log says that it used of each model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from segue.call import log
from segue.call.meter import ModelRole, ProviderModel, Unit, Use

UNKNOWN = ""
"""As a provider or a model: the log does not name it."""
MAX_COUNT = 2**40
"""Providers can report any token count, and their sums must fit the database's integers."""


class UseKey(NamedTuple):
    role: ModelRole
    provider: str
    model: str
    wasted: bool
    estimated: bool


Amounts = defaultdict[UseKey, Counter[Unit]]


class CallUsage:
    """Holds the amounts so far. `add` takes each fact."""

    def __init__(self) -> None:
        self.amounts: Amounts = defaultdict(Counter)
        self._audio_roles: set[ModelRole] = set()

    def add(self, fact: log.Fact) -> None:
        if isinstance(fact, log.TurnAdded) and fact.spoken:
            self._audio_roles.add("stt" if fact.role == "user" else "tts")
        elif isinstance(fact, log.AudioTranscribed):
            self.add_uses(fact.used)
        elif isinstance(fact, log.ResponseLogged | log.TokensSpent | log.DraftWasted):
            wasted = isinstance(fact, log.DraftWasted)
            if fact.used is None:
                self._count_unnamed(fact, wasted=wasted)
            for use in fact.used or ():
                self._count(use, wasted=wasted)

    def add_uses(self, used: Iterable[Use]) -> None:
        for use in used:
            self._count(use, wasted=False)

    def _count_unnamed(
        self, fact: log.ResponseLogged | log.TokensSpent | log.DraftWasted, *, wasted: bool
    ) -> None:
        """An older log has tokens with no model, and of audio only that there was some."""
        if tokens := fact.usage.amounts():
            model = ProviderModel("llm", UNKNOWN, UNKNOWN)
            self._count(Use(model, tokens, fact.estimated), wasted=wasted)
        for role in self._audio_roles:
            self._count(Use(ProviderModel(role, UNKNOWN, UNKNOWN), {}), wasted=False)

    def _count(self, use: Use, *, wasted: bool) -> None:
        key = UseKey(use.of.role, use.of.provider, use.of.model, wasted, use.estimated)
        self.amounts[key].update({unit: min(n, MAX_COUNT) for unit, n in use.amounts.items()})
