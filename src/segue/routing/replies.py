"""How a turn replies to the agent's last question: yes, no, or not yet."""

import re

from segue.fields.answers import yes_or_no
from segue.routing import caller_phrases
from segue.routing.clauses import is_request
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.words import NUMBERS_AND_TIMES, is_negated, keywords

_FIRST_WORD = re.compile(r"^(?:yes|yeah|yep|yup|no|nope|nah|ok|okay|sure|right)\b")
_FACT_QUESTION = re.compile(
    r"(?:^|, )(?:(?:are|were|have|did) you|is (?:this|that|it)|am i (?:speaking|talking)"
    r"|do you(?! want| need| mind| know))\b"
)
_WHO = re.compile(r"\b(?:is (?:this|that)|am i)\b")
_REPORTING = frozenset(
    "says said states indicates they they're their is are has have had was were a an the that "  # noqa: SIM905
    "does do did not no never already currently".split()
)


def polarity(text: str) -> bool | None:
    """A clear yes or no, in the words of either a question or an offer."""
    return yes_or_no(caller_phrases.DECLINES.sub("no,", caller_phrases.ACCEPTS.sub("yes,", text)))


def says(pattern: re.Pattern[str], encoded: EncodedTurn) -> bool:
    return any(map(pattern.search, encoded.turn.clauses))


def answer(encoded: EncodedTurn) -> bool | None:
    """A clear yes or no. To "do you mind?", the one that gives permission counts as yes."""
    if stalls(encoded):
        return None
    said = encoded.listed
    if caller_phrases.ASKS_IF_MINDS.search(encoded.question):
        if caller_phrases.MINDS.search(said):
            return False
        if caller_phrases.DOES_NOT_MIND.search(said):
            return True
        if re.match(r"(?:yes|yeah|no|nope)\W*$", said):
            return None  # People use either word to mean either thing.
        said = re.sub(r"^no, ", "", said)
    return polarity(said)


def agrees(encoded: EncodedTurn) -> bool:
    turn = encoded.turn
    if turn.refused or turn.qualified or asks_back(encoded) or corrects(encoded):
        return False
    return answer(encoded) is True and not says(caller_phrases.NOT_YET, encoded)


def corrects(encoded: EncodedTurn) -> bool:
    """Whether the turn says that something is wrong, or puts a new figure into a read-back."""
    if says(caller_phrases.WRONG, encoded):
        return True
    if not caller_phrases.READ_BACK.search(encoded.question):
        return False
    return bool(caller_phrases.CORRECTION.search(encoded.listed)) or (
        # "Two" may be the agent's "2", so only figures that are written alike are compared.
        any(
            _figures(encoded.verbatim, form) - _figures(encoded.prompt, form)
            for form in _forms(encoded)
        )
        and not says(caller_phrases.FAREWELL, encoded)
    )


def stalls(encoded: EncodedTurn) -> bool:
    """Whether the caller is undecided, wants a moment, or did not hear."""
    return encoded.act in ("wait", "repeat") or encoded.doubts


def asks_back(encoded: EncodedTurn) -> bool:
    # "I'd like that" is a request too, but it asks nothing back.
    return any(
        clause.endswith("?") or (is_request(clause) and not re.match(r"(?:i|we)\b", clause))
        for clause in encoded.turn.clauses
    )


def weighs_options(encoded: EncodedTurn) -> bool:
    """Whether the caller is only asking about, or mulling over, what the agent has put to them."""
    if not encoded.questioned or " or " not in encoded.prompt:
        return False
    if not caller_phrases.OFFERS_A_CHOICE.search(encoded.prompt):
        return False
    if set(keywords(encoded.prompt)).isdisjoint(keywords(encoded.text)):
        return False
    return stalls(encoded) or says(caller_phrases.ASKS_FOR_FACTS, encoded)


def is_plain(encoded: EncodedTurn) -> bool:
    """Whether the turn is a yes, a no or a farewell, and says nothing new besides."""
    asked = set(keywords(encoded.prompt))
    parts = (part for clause in encoded.turn.clauses for part in clause.split(","))
    return all(
        asked.issuperset(keywords(part))
        or polarity(part) is not None
        or caller_phrases.FAREWELL.search(part)
        or caller_phrases.THANKS.search(part)
        for part in (_FIRST_WORD.sub("", each.strip()).strip() for each in parts)
    )


def affirms(fact: str, encoded: EncodedTurn) -> bool:
    """Whether the agent asked for this very fact about the caller, and got a plain answer."""
    question = encoded.question
    if not _FACT_QUESTION.search(question) or is_negated(question) or " or " in question:
        return False
    words = {word for word in re.findall(r"[\w']+", fact) if not word.endswith("n't")} - _REPORTING
    if not words or not _stems(words) <= _stems(set(re.findall(r"[\w']+", question))):
        return False
    if says(caller_phrases.ITS_ME, encoded) and _WHO.search(question):
        return not is_negated(fact)
    if not is_plain(encoded) or asks_back(encoded):
        return False
    return answer(encoded) is False if is_negated(fact) else agrees(encoded)


def _stems(words: set[str]) -> set[str]:
    return {word.removesuffix("s") for word in words}


def _forms(encoded: EncodedTurn) -> list[str]:
    return [form for form in (r"\d+", r"[a-z]+") if _figures(encoded.prompt, form)]


def _figures(text: str, form: str) -> set[str]:
    return {each for each in re.findall(form, text) if each.isdigit() or each in NUMBERS_AND_TIMES}
