"""Puts the settings' prices on what one call, or a set of calls, has used."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Literal

from segue.analytics.timeline_events import Shown
from segue.analytics.usage import UNKNOWN, Amounts, UseKey
from segue.call.meter import ModelRole, Unit
from segue.providers.selection.settings_check import LOCAL
from segue.settings import Settings
from segue.settings.prices import Prices
from segue.store.summary_tables import UNITS

Kind = Literal["chat", "transcription", "speech"]

_KINDS: dict[str, Kind] = {
    "llm": "chat",
    "realtime": "chat",
    "stt": "transcription",
    "tts": "speech",
}
_MILLION = 1_000_000
_PRICED_BY: dict[Unit, tuple[tuple[str, ...], int]] = {
    "input": (("input",), _MILLION),
    "cached_input": (("cached_input", "input"), _MILLION),
    "output": (("output",), _MILLION),
    "audio_input": (("audio_input",), _MILLION),
    "cached_audio_input": (("cached_audio_input", "audio_input"), _MILLION),
    "audio_output": (("audio_output",), _MILLION),
    "audio_ms": (("per_minute",), 60_000),
    "characters": (("per_million_characters",), _MILLION),
}
"""For each unit, the prices that apply, best first, and how many units a price is for."""
_DECIMALS = 10


class Charge(Shown):
    amount: float
    """The cost of what has a price."""
    unpriced: bool
    """More was used that has no price, so the true cost is higher."""


class BillLine(Shown):
    kind: Kind
    provider: str | None
    """`local`, a key of `providers`, or a role's default service. Null if the log does not say."""
    model: str | None
    amounts: dict[Unit, int]
    cost: float | None
    """Null if it is unpriced."""
    missing: list[str]
    """The prices that the settings lack for it."""


class Bill(Shown):
    currency: str
    total: Charge
    per_call: Charge
    chat: Charge
    """Speech-to-speech models included."""
    transcription: Charge
    speech: Charge
    wasted: Charge
    """The part of `total` that went on the tokens and speech of drafts that were never used."""
    estimated: Charge
    """The part of `total` whose tokens were worked out from the text, since none were reported."""
    lines: list[BillLine]
    """One for each model."""


def bill_for(used: Amounts, settings: Settings, calls: int = 1) -> Bill:
    by_model = defaultdict[tuple[ModelRole, str, str], Counter[Unit]](Counter)
    for key, amounts in used.items():
        by_model[key.role, key.provider, key.model].update(amounts)
    lines = {model: _line(*model, amounts, settings) for model, amounts in by_model.items()}

    def charge(counts: Callable[[UseKey], bool], shared_by: int = 1) -> Charge:
        # A model with one price missing is unpriced in every part, so that the parts add up.
        costs = [
            None if lines[key[:3]].cost is None else _line(*key[:3], amounts, settings).cost
            for key, amounts in used.items()
            if counts(key)
        ]
        amount = sum(cost or 0.0 for cost in costs) / shared_by
        return Charge(amount=round(amount, _DECIMALS), unpriced=None in costs)

    return Bill(
        currency=settings.currency,
        total=charge(lambda _: True),
        per_call=charge(lambda _: True, max(calls, 1)),
        chat=charge(lambda key: _KINDS[key.role] == "chat"),
        transcription=charge(lambda key: _KINDS[key.role] == "transcription"),
        speech=charge(lambda key: _KINDS[key.role] == "speech"),
        wasted=charge(lambda key: key.wasted),
        estimated=charge(lambda key: key.estimated),
        lines=[lines[model] for model in sorted(lines)],
    )


def _line(
    role: ModelRole, provider: str, model: str, amounts: Mapping[Unit, int], settings: Settings
) -> BillLine:
    cost, missing = 0.0, list[str]()
    shown = {unit: amounts[unit] for unit in UNITS if amounts.get(unit)}
    prices = _prices(provider, model, settings)
    for unit, amount in shown.items() if provider not in (LOCAL, UNKNOWN) else ():
        names, per = _PRICED_BY[unit]
        if found := [price for name in names if (price := getattr(prices, name)) is not None]:
            cost += found[0] * amount / per
        elif names[-1] not in missing:
            missing.append(names[-1])
    return BillLine(
        kind=_KINDS[role],
        provider=provider or None,
        model=model or None,
        amounts=shown,
        cost=None if missing or provider == UNKNOWN else round(cost, _DECIMALS),
        missing=missing,
    )


def _prices(provider: str, model: str, settings: Settings) -> Prices:
    is_default = provider in _KINDS
    service = getattr(settings, provider) if is_default else settings.providers.get(provider)
    return service.prices.models.get(model, service.prices) if service else Prices()
