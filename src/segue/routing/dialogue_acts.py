"""Whether a caller's turn brings about a state: finishing, agreeing, asking for a person.

Sentence vectors barely tell "yes" from "no", or "I'm done" from "I'm not done", so set phrases
come first, and vectors only catch other ways to say the same.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from segue.call.ports import Message
from segue.routing import caller_phrases
from segue.routing.clauses import END_CHARACTERS, is_request
from segue.routing.conditions import Act, State, split_list
from segue.routing.encoded_turn import Exchange
from segue.routing.encoder import likeness
from segue.routing.words import keywords, normalise

PARAPHRASE = 0.72
SAME_THING = 0.55
LIKELY = 0.8
"""The fit of a yes or a no that may answer the right question, but does not name its subject."""
RECENT_MESSAGES = 8

# Words for whatever the agent has just proposed, which its own sentence is unlikely to use.
_PROPOSAL = frozenset(["summary", "details", "offer", "proposal", "proceed", "continue", "ahead"])


def reached(state: State, exchange: Exchange) -> float:
    """0 if the turn does not bring the state about; else up to 1, more for a closer fit."""
    match state.act:
        case Act.FINISH:
            return float(_finishes(exchange))
        case Act.PERSON:
            return float(_asks_for_person(exchange))
        case Act.UPSET:
            return float(any(map(caller_phrases.UPSET.search, exchange.turn.clauses)))
        case Act.GIVE:
            return float(_gives(state.about, exchange))
        case Act.AGREE:
            return _fit(state.about, exchange) if _agrees(exchange) else 0
        case Act.DECLINE:
            return _declines(state.about, exchange)


def accepted_offer(exchange: Exchange) -> str:
    """The agent's offer, if the turn is a plain yes to it."""
    question = re.split(r"[.!?] ", exchange.prompt)[-1]
    offer = caller_phrases.OFFER.search(question) if exchange.echoes else None
    if not offer or " or " in question or not _agrees(exchange):
        return ""
    return question[offer.end() :].strip(" ?")


def _finishes(exchange: Exchange) -> bool:
    clauses = exchange.turn.clauses
    others = [each for each in clauses if not caller_phrases.FAREWELL.search(each)]
    if _says(caller_phrases.NOT_YET, exchange):
        return False
    if any(is_request(each) or caller_phrases.WRONG.search(each) for each in others):
        return False
    if len(others) < len(clauses):
        return "bye" in exchange.verbatim or not _goes_on(clauses)
    if exchange.invited and _says(caller_phrases.NO, exchange):
        return len(keywords(caller_phrases.THANKS.sub("", exchange.text))) <= 1
    if caller_phrases.ALL_DONE.search(exchange.prompt):
        return _agrees(exchange)
    if exchange.questioned:
        return False
    said = exchange.encoder.encode(clauses[-2:])
    return likeness(said, exchange.known(caller_phrases.FAREWELLS)) >= PARAPHRASE


def _goes_on(clauses: Sequence[str]) -> bool:
    """Whether a new subject follows the closing words."""
    after = takewhile(lambda each: not caller_phrases.FAREWELL.search(each), reversed(clauses))
    return any(keywords(each) and not caller_phrases.THANKS.search(each) for each in after)


def _asks_for_person(exchange: Exchange) -> bool:
    turn = exchange.turn
    if any(map(caller_phrases.MACHINE.search, turn.refused)):
        return True
    for clause in turn.clauses:
        refused = any(part in clause for part in turn.refused)
        if caller_phrases.PERSON.search(clause) and not (
            refused or caller_phrases.ABOUT_THE_AGENT.search(clause)
        ):
            return True
    offered = exchange.questioned and caller_phrases.PERSON.search(exchange.prompt)
    return bool(offered) and _agrees(exchange)


def _says(pattern: re.Pattern[str], exchange: Exchange) -> bool:
    return any(map(pattern.search, exchange.turn.clauses))


def _agrees(exchange: Exchange) -> bool:
    turn = exchange.turn
    doubts = (
        caller_phrases.NO,
        caller_phrases.WRONG,
        caller_phrases.UNSURE,
        caller_phrases.NOT_YET,
    )
    if turn.refused or turn.qualified or any(_says(each, exchange) for each in doubts):
        return False
    return _says(caller_phrases.YES, exchange) and not any(map(_is_question, turn.clauses))


def _is_question(clause: str) -> bool:
    # "I'd like that" is a request too, but it asks nothing back.
    return clause.endswith("?") or (is_request(clause) and not re.match(r"(?:i|we)\b", clause))


def _declines(about: str, exchange: Exchange) -> float:
    if _says(caller_phrases.UNSURE, exchange):
        return 0
    named = keywords(about)
    refused = exchange.words_of(" ".join(exchange.turn.refused))
    if likeness(exchange.known(named), refused) >= SAME_THING:
        return 1
    says_no = _says(caller_phrases.NO, exchange) or _says(caller_phrases.WRONG, exchange)
    return _fit(about, exchange) if says_no or (exchange.turn.refused and not named) else 0


def _fit(about: str, exchange: Exchange) -> float:
    """Whether a yes or a no answers the question that the condition has in mind."""
    if exchange.invited:
        return 0
    named = keywords(about)
    if not named or not exchange.prompt:
        return LIKELY
    fit = likeness(exchange.known(named), exchange.words_of(f"{exchange.prompt} {exchange.text}"))
    if fit >= SAME_THING:
        return LIKELY + (1 - LIKELY) * min(fit, 1)
    proposed = _PROPOSAL.intersection(named) or caller_phrases.READ_BACK.search(exchange.prompt)
    return LIKELY if proposed else 0


def _gives(about: str, exchange: Exchange) -> bool:
    """Whether every item has been asked for and answered, or volunteered, the last just now."""
    history = [*exchange.history[-RECENT_MESSAGES:], Message("user", exchange.said)]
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
