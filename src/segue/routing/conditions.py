"""What a condition's wording asks for: a topic, a state of the conversation, or anything else."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from segue.agent import expressions
from segue.agent.model import Route
from segue.routing import condition_grammar, condition_phrases
from segue.routing.multilingual.evidence import weigh
from segue.routing.multilingual.phrases import COMMON, fold, pattern
from segue.routing.words import keywords, normalise

MAX_CHARACTERS = 2000
MAX_PARTS = 48


class DialogueAct(Enum):
    """Something that a caller does, whatever the topic."""

    SPEAK = auto()
    STOP_CALLING = auto()
    LATER = auto()
    FINISH = auto()
    PERSON = auto()
    UPSET = auto()
    WITHDRAW = auto()
    NEITHER = auto()
    CORRECT = auto()
    CHOOSE = auto()
    MORE = auto()
    DECLINE = auto()
    AGREE = auto()
    GIVE = auto()


@dataclass(frozen=True, slots=True)
class State:
    act: DialogueAct
    about: str = ""
    """What is agreed to, declined or given, or the code of the language that is spoken."""


@dataclass(frozen=True, slots=True)
class Condition:
    topic: str = ""
    parts: tuple[str, ...] = ()
    """The things that the topic lists."""
    states: tuple[State, ...] = ()
    otherwise: bool = False
    excluded: str = ""
    unread: str = ""
    """The clauses that the router cannot judge."""
    fact: str = ""
    """The same, if they are one statement about the caller, which the agent may ask outright."""

    @property
    def readable(self) -> bool:
        """Whether there is any way for the router to see that it is met."""
        return bool(self.topic or self.states or self.otherwise)

    @property
    def subject(self) -> str:
        """What it is about, even where that does not show whether it is met."""
        return self.topic or condition_phrases.PREAMBLE.sub("", self.unread)


_STATES = {
    DialogueAct.STOP_CALLING: condition_phrases.STOP_CALLING,
    DialogueAct.LATER: condition_phrases.LATER,
    DialogueAct.FINISH: condition_phrases.FINISH,
    DialogueAct.PERSON: condition_phrases.PERSON,
    DialogueAct.UPSET: condition_phrases.UPSET,
    DialogueAct.WITHDRAW: condition_phrases.WITHDRAW,
    DialogueAct.NEITHER: condition_phrases.NEITHER,
    DialogueAct.CORRECT: condition_phrases.CORRECT,
    DialogueAct.CHOOSE: condition_phrases.CHOOSE,
    DialogueAct.MORE: condition_phrases.MORE,
    DialogueAct.DECLINE: condition_phrases.DECLINE,
    DialogueAct.AGREE: condition_phrases.AGREE,
    DialogueAct.GIVE: condition_phrases.GIVE,
}


_REWORDED = (DialogueAct.CORRECT, DialogueAct.MORE, DialogueAct.NEITHER, DialogueAct.LATER)
_ABOUT_SOMETHING = (
    DialogueAct.UPSET,
    DialogueAct.WITHDRAW,
    DialogueAct.DECLINE,
    DialogueAct.AGREE,
    DialogueAct.GIVE,
)


def condition_of(route: Route) -> Condition:
    if route.otherwise:
        return Condition(otherwise=True)
    return read_condition(route.when, guarded=bool(route.requires))


def guard_decides(route: Route) -> bool:
    """Whether the route is due as soon as it is open: its guard says what its words cannot."""
    guard = route.requires
    if not guard or expressions.fault(guard, expressions.GUARD_ROOTS):
        return False
    condition = condition_of(route)
    # A guard on fields knows better than the router whether details have been given.
    spoken = [state for state in condition.states if state.act is not DialogueAct.GIVE]
    return not (condition.topic or condition.otherwise or spoken) and any(
        path[0] == "collected" for path in expressions.paths(guard)
    )


@lru_cache(maxsize=1024)
def read_condition(text: str, *, guarded: bool = False) -> Condition:
    """With `guarded`, a fact that is joined to something readable is left to the guard."""
    text = re.sub(r"\{\{[^{}]*\}\}", "", text[:MAX_CHARACTERS])
    if weigh(text).plainly_foreign:
        return _read_foreign(text)
    wording = normalise(text).strip(" .!")
    if spoken := condition_phrases.SPEAKS.fullmatch(condition_phrases.OPENING.sub("", wording)):
        name = next(filter(None, spoken.groups()))
        return Condition(states=(State(DialogueAct.SPEAK, condition_phrases.LANGUAGES[name]),))
    if details := _listed_details(wording):
        return Condition(states=(details,))
    pieces = condition_grammar.ALTERNATIVES.split(wording)
    kept, unread = "", []
    for joint, clause in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        if readable := _readable_part(clause, guarded):
            kept += joint + readable if kept else readable
        elif clause:
            unread.append(condition_phrases.OPENING.sub("", clause))
    condition = replace(_read_wording(kept), unread="; ".join(unread))
    if condition.topic or not unread:
        return condition
    alone = len(pieces) == 1 and condition_grammar.is_about_caller(wording)
    return replace(condition, parts=split_list(condition.unread), fact=condition.unread * alone)


def _read_foreign(text: str) -> Condition:
    """One state, a catch-all, a fact or a topic. In a language with no phrases, always a topic."""
    wording = fold(text).strip(" .!¡。")
    caller = pattern("caller").match(wording)
    rest = wording[caller.end() if caller else 0 :].strip()
    if pattern("otherwise").fullmatch(rest):
        return Condition(otherwise=True)
    for code in COMMON:
        if pattern("speaks", code).fullmatch(rest):
            return Condition(states=(State(DialogueAct.SPEAK, code),))
    for act in (DialogueAct.FINISH, DialogueAct.PERSON):
        if pattern(act.name.lower()).search(rest):
            return Condition(states=(State(act),))
    for act in (DialogueAct.DECLINE, DialogueAct.AGREE):
        if found := pattern(act.name.lower()).match(rest):
            about = pattern("verb_end").sub("", rest[found.end() :]).strip(" ,")
            reworded = pattern("or").match(about)  # "Acepta o dice que sí" says one thing twice.
            return Condition(states=(State(act, "" if reworded else about),))
    if wish := pattern("wish").match(rest):
        rest = rest[wish.end() :].strip() or rest
    elif (fact := pattern("fact").search(rest)) and len(rest[: fact.start()].split()) <= 2:
        return Condition(unread=rest)
    parts = map(str.strip, re.split("[,;،、]", pattern("or").sub(",", rest)))
    return Condition(rest, tuple(filter(None, parts))[:MAX_PARTS])


def _listed_details(wording: str) -> State | None:
    """ "The day, the time and the place are known" is one clause, despite its commas."""
    passive = condition_phrases.PASSIVE.match(bare := condition_phrases.OPENING.sub("", wording))
    if not passive or condition_grammar.has_verb(passive[1]):
        return None
    state = _read_state(bare)
    return state if state and _kind(bare) == "details" else None


def _readable_part(clause: str, guarded: bool) -> str:
    """The clause, or nothing if it also demands something that the router cannot see."""
    halves = condition_grammar.CONJUNCTS.split(clause)
    kinds = [_kind(half) for half in halves]
    if "topic" in kinds:  # One turn seldom shows both a wish and details given earlier.
        kinds = ["fact" if kind == "details" else kind for kind in kinds]
    if set(kinds) <= {"fact", "mood"}:
        return ""
    if "fact" not in kinds:
        return clause
    return " and ".join(h for h, k in zip(halves, kinds, strict=True) if guarded and k != "fact")


def _kind(clause: str) -> Literal["state", "details", "topic", "mood", "fact"]:
    first = condition_phrases.OPENING.sub("", condition_phrases.ALTERNATIVE.split(clause)[0])
    whole = condition_phrases.OPENING.sub("", clause)
    if condition_grammar.is_about_agent(whole):
        return "fact"
    if state := _read_state(whole) or _read_state(first):
        if state.act is not DialogueAct.GIVE:
            return "state"
        return "details" if condition_grammar.names_details(split_list(state.about)) else "fact"
    if condition_phrases.OUTSIDE.search(_without_preamble(whole)):
        return "state"
    if condition_phrases.MOOD.search(whole):
        return "mood"
    return "topic" if condition_grammar.names_topic(clause) else "fact"


def _read_wording(wording: str) -> Condition:
    pieces = condition_phrases.ALTERNATIVE.split(wording)
    topic, excluded, otherwise = "", "", False
    states: list[State] = []
    for index in range(0, len(pieces), 2):
        piece = condition_phrases.OPENING.sub("", pieces[index])
        joint = pieces[index - 1] if index else ""
        starts_clause = bool(topic) or condition_grammar.starts_clause(joint + pieces[index])
        if state := _read_state(piece):
            if states and "and" in joint:
                states[-1] = min(states[-1], state, key=lambda each: each.act.value)
            else:
                states.append(state)
        elif outside := condition_phrases.OUTSIDE.search(bare := _without_preamble(piece)):
            otherwise, excluded = True, bare[outside.end() :]
        elif states and states[-1].act in _REWORDED and not starts_clause:
            continue  # "Is wrong or out of date" says one thing twice.
        elif keywords(excluded):
            excluded += joint + piece
        elif (
            states
            and states[-1].about
            and not topic
            and not condition_phrases.PREAMBLE.match(piece)
        ):
            states[-1] = State(states[-1].act, states[-1].about + joint + piece)
        else:
            topic += joint + piece if topic else piece
    topic, *exceptions = condition_phrases.EXCEPT.split(
        condition_phrases.PREAMBLE.sub("", topic), maxsplit=1
    )
    if (states or otherwise) and not keywords(topic):
        topic = ""
    excluded = " ".join([excluded, *exceptions]).strip(" ,)-")
    return Condition(topic, split_list(topic), tuple(states), otherwise, excluded)


def split_list(text: str) -> tuple[str, ...]:
    """The items of a list in prose, less those that name no topic."""
    parts = (
        condition_phrases.PREAMBLE.sub("", part.strip())
        for part in condition_phrases.PART.split(text)
    )
    return tuple(dict.fromkeys(part for part in parts if keywords(part)))[:MAX_PARTS]


def _without_preamble(piece: str) -> str:
    """The piece from "anything" or "a question" on, since those may open a catch-all."""
    preamble = found[0] if (found := condition_phrases.PREAMBLE.match(piece)) else ""
    catch_all = re.search(r"\b(?:anything|(?:a|any) question)", preamble)
    return piece[catch_all.start() if catch_all else len(preamble) :]


def _read_state(piece: str) -> State | None:
    """Of states joined by "and", the first in `DialogueAct` wins: it is the last to happen."""
    if (passive := condition_phrases.PASSIVE.match(piece)) and not condition_phrases.PREAMBLE.match(
        piece
    ):
        agreed = passive[2] in ("confirmed", "accepted", "approved", "agreed")
        return State(DialogueAct.AGREE if agreed else DialogueAct.GIVE, passive[1])
    halves = [condition_phrases.OPENING.sub("", half) for half in piece.split(" and ")]
    for act, wording in _STATES.items():
        for index, half in enumerate(halves):
            if not (found := wording.search(half)):
                continue
            if act not in _ABOUT_SOMETHING:
                return State(act)
            rest = halves[index + 1 :]
            # "Is upset and wants X" is about X.
            if any(
                re.match(condition_phrases.WANTS, each) and not wording.search(each)
                for each in rest
            ):
                return None
            return State(act, " and ".join([half[found.end() :], *rest]).strip())
    return None
