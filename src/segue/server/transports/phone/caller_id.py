"""The number that a transfer is made from."""

import re
from collections.abc import Mapping

from segue.agent.steps import E164
from segue.settings.phone import Phone

# Twilio sends these for a withheld number. Each spells a word on a keypad, such as ANONYMOUS.
_WITHHELD = ("+266696687", "+7378742833", "+2562533", "+8656696", "+86282452253")


def for_transfer(phone: Phone, facts: Mapping[str, str]) -> str | None:
    """None leaves it to the carrier, which passes the caller's own on, usable or not.

    Twilio fails such a transfer with error 13214 if that is withheld, or is no phone number.
    """
    if facts.get("direction") != "outbound" and _is_number(facts.get("human_phone_number", "")):
        return None
    own = facts.get("agent_phone_number", "")
    return phone.caller_id or (own if _is_number(own) else None)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(E164, text)) and text not in _WITHHELD
