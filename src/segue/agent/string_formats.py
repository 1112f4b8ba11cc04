"""The JSON Schema formats that are enforced. Each test reads only the text, with no look-up."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple
from urllib.parse import urlsplit

MAX_EMAIL_CHARACTERS = 254

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
# RFC 3339 demands seconds and an offset, which a caller never gives and a model should not invent.
_TIME = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


class Format(NamedTuple):
    wanted: str
    """What to write in place of a value that is refused."""
    test: Callable[[str], object]
    """For a bad value it returns something false, or raises `ValueError`."""


def _email(text: str) -> object:
    # Imported late: it is slow to load, and few schemas need it.
    from email_validator import validate_email

    return len(text) <= MAX_EMAIL_CHARACTERS and validate_email(
        text, check_deliverability=False, test_environment=True
    )


def _date(text: str) -> object:
    return re.fullmatch(_DATE, text) and date.fromisoformat(text)


def _time(text: str) -> object:
    text = f"0{text}".upper() if text[1:2] == ":" else text.upper()
    return re.fullmatch(_TIME, text) and time.fromisoformat(text)


def _date_time(text: str) -> object:
    text = text.upper()
    return re.fullmatch(f"{_DATE}[T ]{_TIME}", text) and datetime.fromisoformat(text)


def _uri(text: str) -> object:
    parts = urlsplit(text)
    has_host = parts.hostname or parts.scheme not in ("http", "https")
    return has_host and re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:[^\s<>\"]+", text)


FORMATS = {
    "email": Format("an email address, written as name@example.com", _email),
    "date": Format("a date on the calendar, written as YYYY-MM-DD", _date),
    "time": Format("a time on the 24-hour clock, written as HH:MM or HH:MM:SS", _time),
    "date-time": Format("a real date and time, written as YYYY-MM-DDTHH:MM:SS", _date_time),
    "uri": Format("a URI with its scheme, written as https://example.com/page", _uri),
    "uuid": Format("a UUID, written as 8-4-4-4-12 hexadecimal digits", re.compile(_UUID).fullmatch),
    "ipv4": Format("an IPv4 address, written as 192.0.2.1", IPv4Address),
    "ipv6": Format("an IPv6 address, written as 2001:db8::1", IPv6Address),
}


def fits(name: str, value: object) -> bool:
    """A format says nothing about a value that is not text: `type` does."""
    try:
        return not isinstance(value, str) or bool(FORMATS[name].test(value))
    except ValueError:
        return False
