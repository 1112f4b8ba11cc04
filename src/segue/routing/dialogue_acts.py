"""Detects the dialogue act in a caller's turn: finishing, agreeing, asking for a person.

Sentence vectors barely tell "yes" from "no", or "I'm done" from "I'm not done", so fixed phrases
come first, and vectors only catch other ways to say the same.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from segue.call.ports import Message
from segue.routing import caller_phrases
from segue.routing.clauses import END_CHARACTERS, is_request
from segue.routing.conditions import DialogueAct, State, split_list
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.encoder import likeness
from segue.routing.words import keywords, normalise

PARAPHRASE = 0.72
SAME_THING = 0.55
LIKELY = 0.8
"""The fit of a yes or a no that may answer the right question, but does not name its subject."""
RECENT_MESSAGES = 8

# Words for whatever the agent has just proposed, which its own sentence is unlikely to use.
_PROPOSAL = frozenset(["summary", "details", "offer", "proposal", "proceed", "continue", "ahead"])


def reached(state: State, encoded: EncodedTurn) -> float:
    """How well the turn matches the state, from 0 (not at all) to 1."""
    match state.act:
        case DialogueAct.FINISH:
            return float(_finishes(encoded))
        case DialogueAct.PERSON:
            return float(_asks_for_person(encoded))
        case DialogueAct.UPSET:
            return float(any(map(caller_phrases.UPSET.search, encoded.turn.clauses)))
        case DialogueAct.GIVE:
            return float(_gives(state.about, encoded))
        case DialogueAct.AGREE:
            return _fit(state.about, encoded) if _agrees(encoded) else 0
        case DialogueAct.DECLINE:
            return _declines(state.about, encoded)


def accepted_offer(encoded: EncodedTurn) -> str:
    """The agent's offer, if the turn is a plain yes to it."""
    question = re.split(r"[.!?] ", encoded.prompt)[-1]
    offer = caller_phrases.OFFER.search(question) if encoded.echoes else None
    if not offer or " or " in question or not _agrees(encoded):
        return ""
    return question[offer.end() :].strip(" ?")


def _finishes(encoded: EncodedTurn) -> bool:
    clauses = encoded.turn.clauses
    others = [each for each in clauses if not caller_phrases.FAREWELL.search(each)]
    if _says(caller_phrases.NOT_YET, encoded):
        return False
    if any(is_request(each) or caller_phrases.WRONG.search(each) for each in others):
        return False
    if len(others) < len(clauses):
        return "bye" in encoded.verbatim or not _goes_on(clauses)
    if encoded.invited and _says(caller_phrases.NO, encoded):
        return len(keywords(caller_phrases.THANKS.sub("", encoded.text))) <= 1
    if caller_phrases.ALL_DONE.search(encoded.prompt):
        return _agrees(encoded)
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
    return bool(offered) and _agrees(encoded)


def _says(pattern: re.Pattern[str], encoded: EncodedTurn) -> bool:
    return any(map(pattern.search, encoded.turn.clauses))


def _agrees(encoded: EncodedTurn) -> bool:
    turn = encoded.turn
    doubts = (
        caller_phrases.NO,
        caller_phrases.WRONG,
        caller_phrases.UNSURE,
        caller_phrases.NOT_YET,
    )
    if turn.refused or turn.qualified or any(_says(each, encoded) for each in doubts):
        return False
    return _says(caller_phrases.YES, encoded) and not any(map(_is_question, turn.clauses))


def _is_question(clause: str) -> bool:
    # "I'd like that" is a request too, but it asks nothing back.
    return clause.endswith("?") or (is_request(clause) and not re.match(r"(?:i|we)\b", clause))


def _declines(about: str, encoded: EncodedTurn) -> float:
    if _says(caller_phrases.UNSURE, encoded):
        return 0
    named = keywords(about)
    refused = encoded.words_of(" ".join(encoded.turn.refused))
    if likeness(encoded.known(named), refused) >= SAME_THING:
        return 1
    says_no = _says(caller_phrases.NO, encoded) or _says(caller_phrases.WRONG, encoded)
    return _fit(about, encoded) if says_no or (encoded.turn.refused and not named) else 0


def _fit(about: str, encoded: EncodedTurn) -> float:
    """Whether a yes or a no answers the question that the condition is about."""
    if encoded.invited:
        return 0
    named = keywords(about)
    if not named or not encoded.prompt:
        return LIKELY
    fit = likeness(encoded.known(named), encoded.words_of(f"{encoded.prompt} {encoded.text}"))
    if fit >= SAME_THING:
        return LIKELY + (1 - LIKELY) * min(fit, 1)
    proposed = _PROPOSAL.intersection(named) or caller_phrases.READ_BACK.search(encoded.prompt)
    return LIKELY if proposed else 0


def _gives(about: str, encoded: EncodedTurn) -> bool:
    """Whether the caller has now given every item, at least one of them in this turn."""
    history = [*encoded.history[-RECENT_MESSAGES:], Message("user", encoded.said)]
    # The last word of "full name" or "date of birth" is the one that any question for it uses.
    items = {keywords(item)[-1] for item in split_list(about)}
    given: set[str] = set()
    latest: set[str] = set()
    question = ""
    for message in history:
        text = normalise(message.text[-END_CHARACTERS:])
        if message.role == "user":
            latest = items.intersection(keywords(f"{question} {text}") if _informs(text) else ())
            given |= latest
        question = text if message.role == "assistant" else ""
    return bool(latest) and given == items


def _informs(text: str) -> bool:
    withheld = (
        caller_phrases.WITHHELD.search(text) or caller_phrases.NO.search(text) or text.endswith("?")
    )
    return bool(text) and not withheld
