"""A collected value as a person would say it, in the written form that speech synthesis reads."""

import re
from datetime import date, time

from segue.agent.fields import CollectedField, Value
from segue.agent.lines import in_language
from segue.languages.stock import data_or_english

NEAR_DAYS = 300
"""A date within this many days from today is said with its weekday, and without its year."""


def display(
    field: CollectedField, value: Value, language: str | None, today: str, *, aloud: bool
) -> str:
    """With `aloud`, codes are spaced out, so that they are said one character at a time."""
    text = str(value)
    if isinstance(value, bool):
        data = data_or_english(language)
        return (data.yes if value else data.no)[0]
    if field.type == "choice":
        return next((in_language(each, language) for each in field.options if each == text), text)
    if field.type == "digits" and aloud:
        return " ".join(text)
    if field.type == "postcode" and aloud:
        return ", ".join(" ".join(part) for part in re.split("[ -]", text))
    if field.type == "phone":
        return _phone(text, language)
    if isinstance(value, float) and field.type == "number" and data_or_english(language).speech:
        from babel.numbers import get_decimal_symbol

        return text.replace(".", get_decimal_symbol(_locale(language)[0]))
    if field.type in ("date", "time", "money"):
        return " ".join(_localized(field, value, language, today).split())  # No narrow spaces.
    return text


def _localized(field: CollectedField, value: Value, language: str | None, today: str) -> str:
    from babel import dates, numbers  # Slow to import, and most agents have no fields.

    locale, country = _locale(language)
    if field.type == "money":
        currency = next(iter(numbers.get_territory_currencies(country)), "USD")
        written = numbers.format_currency(value, currency, locale=locale)
        return re.sub(r"[.,]00(?!\d)", "", written)
    if field.type == "time":
        moment = time.fromisoformat(str(value))
        english = "h:mm a" if moment.minute else "h a"
        return dates.format_time(
            moment, english if locale.startswith("en") else "short", locale=locale
        )
    day = date.fromisoformat(str(value))
    if today and 0 <= (day - date.fromisoformat(today)).days <= NEAR_DAYS:
        if locale.startswith("en"):
            order = "EEEE, MMMM d" if country == "US" else "EEEE d MMMM"
            return dates.format_date(day, order, locale=locale)
        speech = data_or_english(language).speech
        return dates.format_date(day, speech.near_date if speech else "full", locale=locale)
    return dates.format_date(day, "long", locale=locale)


def day_and_time(moment: str, language: str | None, today: str) -> str:
    """An ISO date with a time, in the same words as a date field and a time field."""
    day = display(CollectedField(type="date"), moment[:10], language, today, aloud=False)
    hour = display(CollectedField(type="time"), moment[11:16], language, today, aloud=False)
    return f"{day} at {hour}" if _locale(language)[0].startswith("en") else f"{day}, {hour}"


def full_date(day: str, language: str) -> str:
    """An ISO date with its weekday and year."""
    from babel import dates

    return dates.format_date(date.fromisoformat(day), "full", locale=_locale(language)[0])


def _phone(number: str, language: str | None) -> str:
    import phonenumbers

    parsed = phonenumbers.parse(number)
    local = parsed.country_code == phonenumbers.country_code_for_region(_locale(language)[1])
    forms = phonenumbers.PhoneNumberFormat
    return phonenumbers.format_number(parsed, forms.NATIONAL if local else forms.INTERNATIONAL)


def _locale(language: str | None) -> tuple[str, str]:
    """Babel's name for the language, and its country: the likeliest, if it names none."""
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global, parse_locale

    try:
        locale = Locale.parse((language or "en-US").replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return "en_US", "US"
    likely = parse_locale(get_global("likely_subtags").get(locale.language, "en_US"))
    return str(locale), locale.territory or likely[1] or "US"
