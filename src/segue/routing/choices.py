"""Whether a turn picks one of the two things that the agent has just offered."""

import re

from segue.routing import caller_phrases, replies
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.words import GENERIC, NUMBERS_AND_TIMES, any_of, is_negated

_BY_POSITION = any_of(
    r"(?:first|second|last|earlier|later|earliest|other|former|latter) (?:one|option|slot)",
    r"the (?:first|second|former|latter)(?=\W*$|,? please)",
    r"(?:either|whichever)(?: one)?(?:'s| is)? (?:fine|good|works|suits)",
)
_RULES_OUT = any_of(
    r"neither|both|away|busy|out|bad|hopeless|impossible|difficult|tricky|after|before|instead",
    r"(?:i|we)(?:'m|'re)? (?:work|working|have|got)|i've got|too|next|week",
)
_GRAMMAR = GENERIC - NUMBERS_AND_TIMES


def chooses(encoded: EncodedTurn) -> bool:
    offers = [each for each in re.split(r"[.!?] ", encoded.prompt) if " or " in each]
    if not offers or replies.stalls(encoded) or replies.asks_back(encoded):
        return False
    last = re.split(r",? so ", encoded.verbatim)[-1]
    if is_negated(last) or _RULES_OUT.search(last) or caller_phrases.WITHDRAWS.search(last):
        return False
    if _BY_POSITION.search(last):
        return True
    one, other = map(_words, offers[-1].rsplit(" or ", 1))
    said = _words(last)
    # A day or a time that was not offered makes it a proposal of the caller's own.
    if any(word in NUMBERS_AND_TIMES or word.isdigit() for word in said - one - other):
        return False
    return bool(said & (one - other)) != bool(said & (other - one))


def _words(text: str) -> set[str]:
    return {word for word in re.findall(r"(?<![\w'])\w+", text) if word not in _GRAMMAR}
