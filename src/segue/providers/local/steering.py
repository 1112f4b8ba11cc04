"""How Whisper is steered towards each kind of answer, and how far.

The margins were chosen on English digits and yes or no. Those of the other types are unmeasured.
"""

from dataclasses import dataclass

from segue.agent.fields import FieldType
from segue.call.ports import Expected


@dataclass(frozen=True)
class Steering:
    context: str
    """Text that makes such an answer likely to come next."""
    margin: float
    """By how much its log probability may fall short of the unsteered reading's."""
    words: frozenset[str] | None = None
    """If set, the answer is only numerals and these words."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
JOINING_WORDS = _words("oh double triple and point minus")
"""Part of a number only beside its other words."""
YES_OR_NO = _words("yes yeah yep yup correct no nope nah")

_NUMERALS = "0 1 2 3 4 5 6 7 8 9."
_DIGITS = frozenset(DIGIT_NAMES) | _words("oh double triple")
_NUMBERS = (frozenset(DIGIT_NAMES) | _words("and point minus")) | _words(
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty "
    "thirty forty fifty sixty seventy eighty ninety hundred thousand million"
)
# A lone digit is a rare thing to say, so Whisper prefers a common word that rhymes with it.
_DIGIT_MARGIN = 5.5
_MARGIN = 3.0

_ENGLISH: dict[FieldType, Steering] = {
    "digits": Steering(f"{_NUMERALS} Which digit?", _DIGIT_MARGIN, _DIGITS),
    "phone": Steering(f"{_NUMERALS} Which digit?", _DIGIT_MARGIN, _DIGITS),
    "number": Steering(f"{_NUMERALS} Which number?", _DIGIT_MARGIN, _NUMBERS),
    # A yes sets things in motion, so steering may only break a near tie.
    "yes_no": Steering("Yes or no?", 0.5),
    "date": Steering(
        "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday. Which day of which month?",
        _MARGIN,
    ),
    "time": Steering(
        "On the hour, at half past or a quarter to? At what time, a.m. or p.m.?", _MARGIN
    ),
    "money": Steering("How much, in dollars, pounds or euros?", _MARGIN),
    "postcode": Steering("Read out the letters and digits of your postcode, please.", _MARGIN),
    "email": Steering("Spell out your email address, with the at and the dot.", _MARGIN),
    "name": Steering("Say or spell your name, please.", _MARGIN),
}


def steering_for(expected: Expected, *, english: bool) -> Steering | None:
    """None where nothing is known that a second reading could use."""
    if expected.type == "choice":
        return Steering(f"{', '.join(expected.options)}?", _MARGIN) if expected.options else None
    if english:
        return _ENGLISH.get(expected.type)
    if expected.type in ("digits", "phone", "number"):
        return Steering(_NUMERALS, _MARGIN, frozenset())
    return None
