"""Detects the dialogue act in a caller's turn: finishing, agreeing, asking for a person.

Sentence vectors barely tell "yes" from "no", or "I'm done" from "I'm not done", so fixed phrases
come first, and vectors only catch other ways to say the same.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from segue.routing import caller_phrases, condition_phrases
from segue.routing.choices import chooses
from segue.routing.clauses import is_request
from segue.routing.conditions import DialogueAct, State
from segue.routing.details import gives
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.encoder import likeness
from segue.routing.multilingual.acts import Acts
from segue.routing.multilingual.evidence import likely_language
from segue.routing.multilingual.phrases import pattern
from segue.routing.multilingual.turn import ForeignTurn
from segue.routing.replies import (
    agrees,
    answer,
    asks_back,
    corrects,
    is_plain,
    polarity,
    says,
    stalls,
)
from segue.routing.words import NUMBERS_AND_TIMES, is_negated, keywords

PARAPHRASE = 0.72
SAME_THING = 0.55
LIKELY = 0.8
"""The fit of a yes or a no that may answer the right question, but does not name its subject."""

# Words for whatever the agent has just proposed, which its own sentence is unlikely to use.
_PROPOSAL = frozenset(
    "summary details offer proposal proceed continue ahead item product suggestion".split()  # noqa: SIM905
)
# A yes or a no does not answer these.
_OPEN_ENDED = re.compile(r"^(?:which|what|when|where|who|how)\b(?! about| does that)")
# Where one turn does two things, as in "no, stop calling me", the one that says more wins.
_WEIGHTS = {
    DialogueAct.LATER: 0.97,
    DialogueAct.NEITHER: 0.94,
    DialogueAct.WITHDRAW: 0.94,
    DialogueAct.FINISH: 0.9,
    DialogueAct.GIVE: 0.87,
    DialogueAct.CHOOSE: 0.87,
    DialogueAct.CORRECT: 0.84,
    DialogueAct.AGREE: 0.8,
    DialogueAct.DECLINE: 0.8,
    DialogueAct.MORE: 0.6,
}


def reached(state: State, encoded: EncodedTurn) -> float:
    """How well the turn matches the state, from 0 (not at all) to 1."""
    if isinstance(encoded, ForeignTurn) and state.act is not DialogueAct.SPEAK:
        return _WEIGHTS.get(state.act, 1) * Acts(encoded).shown(state)
    return _WEIGHTS.get(state.act, 1) * _shown(state, encoded)


def _shown(state: State, encoded: EncodedTurn) -> float:
    match state.act:
        case DialogueAct.SPEAK:
            return _speaks(state.about, encoded)
        case DialogueAct.STOP_CALLING:
            return says(caller_phrases.STOP_CALLING, encoded)
        case DialogueAct.LATER:
            return _puts_off(encoded)
        case DialogueAct.WITHDRAW:
            # "I don't want the Friday visit" leaves the other days open.
            dated = not NUMBERS_AND_TIMES.isdisjoint(re.findall(r"\w+", encoded.verbatim))
            return _withdraws(encoded) or (not dated and _refuses(state.about, encoded))
        case DialogueAct.NEITHER:
            return says(caller_phrases.NEITHER, encoded) and not _withdraws(encoded)
        case DialogueAct.CORRECT:
            return _disputes(encoded)
        case DialogueAct.CHOOSE:
            return chooses(encoded)
        case DialogueAct.MORE:
            return _wants_more(encoded)
        case DialogueAct.FINISH:
            return _finishes(encoded)
        case DialogueAct.PERSON:
            return _asks_for_person(encoded)
        case DialogueAct.UPSET:
            return says(caller_phrases.UPSET, encoded)
        case DialogueAct.GIVE:
            return gives(state.about, encoded)
        case DialogueAct.AGREE:
            return _fit(state.about, encoded) if agrees(encoded) else 0
        case DialogueAct.DECLINE:
            return _declines(state.about, encoded)


def accepted_offer(encoded: EncodedTurn) -> str:
    """The agent's offer, if the turn is a plain yes to it."""
    if isinstance(encoded, ForeignTurn):
        agreed = encoded.echoes and Acts(encoded).answer
        return encoded.question if agreed and not pattern("or").search(encoded.question) else ""
    question = re.split(r"[.!?] ", encoded.prompt)[-1]
    offer = caller_phrases.OFFER.search(question) if encoded.echoes else None
    if not offer or " or " in question or not agrees(encoded):
        return ""
    return question[offer.end() :].strip(" ?")


def _speaks(code: str, encoded: EncodedTurn) -> bool:
    """Whether the turn is in that language, or asks for it."""
    asked = caller_phrases.ASKS_FOR_LANGUAGE.search(encoded.text.lower())
    named = asked and condition_phrases.LANGUAGES.get(asked[1] or asked[2])
    return code == (named or likely_language(encoded.said))


def _finishes(encoded: EncodedTurn) -> bool:
    clauses = encoded.turn.clauses
    others = [each for each in clauses if not caller_phrases.FAREWELL.search(each)]
    if says(caller_phrases.NOT_YET, encoded):
        return False
    if any(is_request(each) or caller_phrases.WRONG.search(each) for each in others):
        return False
    if len(others) < len(clauses):
        return "bye" in encoded.verbatim or not _goes_on(clauses)
    if encoded.invited and (answer(encoded) is False or says(caller_phrases.CONTENT, encoded)):
        return len(keywords(caller_phrases.THANKS.sub("", encoded.text))) <= 1
    if caller_phrases.ALL_DONE.search(encoded.prompt):
        return agrees(encoded)
    if encoded.questioned:
        return False
    said = encoded.encoder.encode(clauses[-2:])
    return likeness(said, encoded.known(caller_phrases.FAREWELLS)) >= PARAPHRASE


def _goes_on(clauses: Sequence[str]) -> bool:
    """Whether a new subject follows the closing words."""
    after = takewhile(lambda each: not caller_phrases.FAREWELL.search(each), reversed(clauses))
    return any(keywords(each) and not caller_phrases.THANKS.search(each) for each in after)


def _asks_for_person(encoded: EncodedTurn) -> bool:
    turn = encoded.turn
    if any(map(caller_phrases.MACHINE.search, turn.refused)):
        return True
    for clause in turn.clauses:
        refused = any(part in clause for part in turn.refused)
        if caller_phrases.PERSON.search(clause) and not (
            refused or caller_phrases.ABOUT_THE_AGENT.search(clause)
        ):
            return True
    offered = encoded.questioned and caller_phrases.PERSON.search(encoded.prompt)
    return bool(offered) and agrees(encoded)


def _declines(about: str, encoded: EncodedTurn) -> float:
    if stalls(encoded):
        return 0
    if _refuses(about, encoded):
        return 1
    if asks_back(encoded):
        return 0
    says_no = answer(encoded) is False or says(caller_phrases.WRONG, encoded) or _withdraws(encoded)
    return _fit(about, encoded) if says_no or (encoded.turn.refused and not keywords(about)) else 0


def _refuses(about: str, encoded: EncodedTurn) -> bool:
    """Whether the caller turns the thing down by name, and asks for nothing in its place."""
    refused = encoded.words_of(" ".join(encoded.turn.refused))
    named = likeness(encoded.known(keywords(about)), refused) >= SAME_THING
    return named and not encoded.turn.requests and not stalls(encoded)


def _withdraws(encoded: EncodedTurn) -> bool:
    if not says(caller_phrases.WITHDRAWS, encoded) or stalls(encoded) or asks_back(encoded):
        return False
    # "Forget that, make it Friday" changes the request, and "never mind, that's fine" keeps it.
    rest = caller_phrases.WITHDRAWS.sub("", encoded.verbatim)
    return not (caller_phrases.REPLACES.search(rest) or polarity(rest))


def _puts_off(encoded: EncodedTurn) -> bool:
    if encoded.turn.qualified and not asks_back(encoded):  # "I'm driving, but go ahead."
        return False
    found = filter(None, map(caller_phrases.LATER.search, encoded.turn.clauses))
    return any(not is_negated(each.string[: each.start()].rpartition(",")[2]) for each in found)


def _disputes(encoded: EncodedTurn) -> bool:
    if not caller_phrases.READ_BACK.search(encoded.question) or stalls(encoded):
        return False
    if says(caller_phrases.WITHDRAWS, encoded) and not caller_phrases.REPLACES.search(encoded.text):
        return False
    if "?" in encoded.verbatim and not caller_phrases.CORRECTION.search(encoded.listed):
        return False
    return corrects(encoded) or (answer(encoded) is False and is_plain(encoded))


def _wants_more(encoded: EncodedTurn) -> bool:
    if stalls(encoded) or _finishes(encoded):
        return False
    if says(caller_phrases.ONE_MORE, encoded):
        return True
    plain_yes = answer(encoded) is True and not keywords(encoded.text)
    return encoded.invited and bool(
        encoded.turn.requests or (plain_yes and not says(caller_phrases.CONTENT, encoded))
    )


def _fit(about: str, encoded: EncodedTurn) -> float:
    """Whether a yes or a no answers the question that the condition is about."""
    if encoded.invited or _OPEN_ENDED.search(encoded.question):
        return 0
    named = keywords(about)
    if not named or not encoded.prompt:
        return LIKELY
    fit = likeness(encoded.known(named), encoded.words_of(f"{encoded.prompt} {encoded.text}"))
    if fit >= SAME_THING:
        return LIKELY + (1 - LIKELY) * min(fit, 1)
    proposed = _PROPOSAL.intersection(named) or caller_phrases.READ_BACK.search(encoded.prompt)
    return LIKELY if proposed else 0
