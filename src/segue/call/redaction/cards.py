"""Recognises payment card numbers by their first digits, their length and their checksum."""

import re
from collections.abc import Sequence

LENGTHS = range(13, 20)
ISSUER_DIGITS = 8
"""The start of a number names only the bank, and card schemes allow it to be kept."""
_ISSUER = re.compile(r"2[2-7]|[3-6]|8[12]")


def find_card(groups: Sequence[str]) -> tuple[int, str] | None:
    """The group at which a card's number begins, and the number. It is made of whole groups."""
    for first in range(len(groups)):
        number = ""
        for group in groups[first : first + LENGTHS.stop]:
            number += group
            if len(number) in LENGTHS and _ISSUER.match(number) and _passes_luhn(number):
                return first, number
    return None


def may_go_on(groups: Sequence[str]) -> bool:
    """Whether these could be the first groups of a card's number, with more to come."""
    number = "".join(groups)
    in_fours = len(number) % 4 == 0 and all(len(group) in (1, 2, 4) for group in groups)
    return in_fours and len(number) < LENGTHS.start and bool(_ISSUER.match(number))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0
