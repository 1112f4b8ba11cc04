"""What is known of a language, from Babel, num2words and its table of words."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from segue.audio.spoken.wording import CURRENCIES, WORDINGS
from segue.languages.stock import language_data
from segue.languages.tags import in_voice_name

if TYPE_CHECKING:
    from babel import Locale

DEFAULT = "en"

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?![a-z])", re.IGNORECASE)
_OTHER_LANGUAGE = re.compile(
    r"[\u0370-\u1dff\u3040-\ud7af¿¡]|(?<!\S)(?:el|las?|los|es|una?|por|para|que|su|de|y|"
    r"les?|est|et|une|vous|votre|à|der|das|und|ist|sie|ihre?|um|il|è|di|é|uma|não|het|een|uw) "
)
_DEFAULT_LANGUAGE = re.compile(r"(?i)\b(?:the|is|are|you|your|and|to|of|for|at|it|we|that|on)\b")


class Language:
    """Holds one language's names and conventions. Making one reads Babel's data from disk."""

    def __init__(self, locale: "Locale", region: str | None, speller: str) -> None:
        from babel import numbers

        self.locale, self.code, self.region = locale, locale.language, region
        self.wording = WORDINGS.get(self.code)
        data = language_data(self.code)
        self.speech = data.speech if data else None
        self._speller = speller
        self.digits = [self.number(digit) for digit in range(10)]
        self.decimal_mark = numbers.get_decimal_symbol(locale)
        self.group_mark = numbers.get_group_symbol(locale)
        self.month_names: dict[int, str] = dict(locale.months["format"]["wide"])
        self.day_names: dict[int, str] = dict(locale.days["format"]["wide"])
        self.months = _by_name(self.month_names)
        self.days = _by_name(self.day_names)
        self.short_months: dict[str, int] = {}
        self.short_days: dict[str, int] = {}
        # Elsewhere the short names are too often words of their own.
        if self.wording:
            self.short_months = _shortened(self.months)
            self.short_days = _shortened(self.days)
        short = locale.date_formats["short"].pattern
        self.month_first = short.find("M") < short.find("d")
        self.long_date: str = locale.date_formats["long"].pattern
        self.dotted_days = "d." in self.long_date
        """The day of the month has a full stop after it, which ends no sentence."""
        skeletons = locale.datetime_skeletons
        self.yearless_date = str(skeletons.get("MMMMd", "d MMMM"))
        after_hour = re.search(r"H\s?'(\w+)'|H(\w)(?<!H)", str(skeletons.get("H", "")))
        self.hour_word = (after_hour[1] or after_hour[2]) if after_hour else ""
        if self.speech:
            self.hour_word = self.speech.hour_mark
        self.currency_first = locale.currency_formats["standard"].pattern.startswith("¤")
        self.currencies = dict(CURRENCIES)
        for own in numbers.get_territory_currencies(region or "ZZ")[:1]:
            if (symbol := numbers.get_currency_symbol(own, locale)) in CURRENCIES:
                self.currencies[symbol] = own

    def number(self, value: int | str, form: str = "cardinal") -> str:
        """`form` may also be `ordinal` or `year`. What num2words cannot say stays in digits."""
        from num2words import num2words

        # A Japanese year would be given by its era.
        forms = ("cardinal",) if (self.code, form) == ("ja", "year") else (form, "cardinal")
        for each in forms:
            with suppress(Exception):  # Each of its languages fails in its own way.
                return str(num2words(value, lang=self._speller, to=each)).replace(",", "")
        return str(value)

    def unit(self, name: str, amount: str, words: str) -> str:
        """`words` for the `amount`, with the unit's name in the right form and place."""
        from babel.units import format_unit

        count = 1 if amount == "1" else 5
        written = format_unit(count, name, "long", locale=self.locale)
        return " ".join(written.replace(str(count), words).split())

    def currency(self, currency: str, count: int) -> str:
        from babel.numbers import get_currency_name

        return get_currency_name(self.currencies.get(currency, currency), count, self.locale)

    def date(self, year: int | None, month: int, day: int) -> str:
        """The date as it is written in full, with digits."""
        from babel.dates import format_date

        pattern = self.long_date if year else self.yearless_date
        return format_date(date(year or 2000, month, day), pattern, self.locale)


def _by_name(names: dict[int, str]) -> dict[str, int]:
    return {name.lower(): n for n, name in names.items() if not name[0].isdigit()}


def _shortened(names: dict[str, int]) -> dict[str, int]:
    short = {name[:3]: n for name, n in names.items()}
    longer = {name[:size]: n for name, n in names.items() for size in (4, 5)}
    return short | {name: n for name, n in longer.items() if name in ("sept", "tues", "thurs")}


def language_of(tag: str | None) -> Language | None:
    """The language for a tag such as `en-GB`, or None if there are no number words for it."""
    match = _TAG.match(tag or DEFAULT)
    return _load(match[1].lower(), match[2] and match[2].upper()) if match else None


def tag_for(language: str | None, voice: str | None) -> str | None:
    """The language that was set, or else the one in a voice's name such as `de_DE-eva`."""
    named = in_voice_name(voice)
    return named if named and (not language or language == named[:2]) else language


def seems_foreign(text: str) -> bool:
    """Where no language is set, a model may still answer a caller in the caller's own."""
    return len(_OTHER_LANGUAGE.findall(text)) > len(_DEFAULT_LANGUAGE.findall(text))


@lru_cache(128)
def _load(code: str, region: str | None) -> Language | None:
    # These take a quarter of a second to import, which a command that makes no call is spared.
    from babel import Locale, localedata
    from num2words import CONVERTER_CLASSES

    names = (f"{code}_{region}", code, "no" if code == "nb" else code)
    speller = next((name for name in names if name in CONVERTER_CLASSES), None)
    known = speller and next(filter(localedata.exists, names), None)
    return Language(Locale.parse(known), region, speller) if speller and known else None
