"""Recognises payment card numbers by their first digits, their length and their checksum."""

import re
from collections.abc import Sequence

LENGTHS = range(13, 20)
_AMEX_LENGTH = 15
_EXTRAS = (3, 4, 7, 8)
"""The lengths of a security code, an expiry date, or both, which may follow with no gap."""
_ISSUER = re.compile(r"2[2-7]|[3-6]|8[12]")


def find_card(groups: Sequence[str]) -> tuple[int, str] | None:
    """The group at which a card's number begins, and the number."""
    for first in range(len(groups)):
        number = ""
        for group in groups[first : first + LENGTHS.stop]:
            before, number = len(number), number + group
            if _is_card(number):
                return first, number
            usual = _usual_length(number)
            if before < usual and len(number) - usual in _EXTRAS and _is_card(number[:usual]):
                return first, number[:usual]
    return None


def find_continued(pieces: Sequence[str], groups: Sequence[str]) -> str | None:
    """A card's number that begins with one of the earlier `pieces`, and ends in `groups`."""
    for first in range(len(pieces)):
        number = start = "".join(pieces[first:])
        for group in groups[: LENGTHS.stop]:
            number += group
            # Any length would too often make a card of a phone number and a postcode.
            likely = len(start) % 4 == 0 or len(number) == _usual_length(number)
            if start and likely and _is_card(number):
                return number
    return None


def is_most_of_a_card(groups: Sequence[str]) -> bool:
    """Whether these are all but the last of a card's groups, as they are printed on it.

    A turn is stored before the next is heard, so these are masked with no checksum. That leaves at
    most a card's first eight digits in the store.
    """
    number, sizes = "".join(groups), [len(group) for group in groups]
    if _usual_length(number) == _AMEX_LENGTH and sizes == [4, 6]:
        return True
    return len(number) == 12 and {*sizes} <= {1, 2, 4, 8} and bool(_ISSUER.match(number))


def _is_card(number: str) -> bool:
    return len(number) in LENGTHS and bool(_ISSUER.match(number)) and _passes_luhn(number)


def _usual_length(number: str) -> int:
    return _AMEX_LENGTH if number.startswith(("34", "37")) else 16


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0
