"""What a condition's wording asks for: a topic, a state of the conversation, or anything else."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from segue.agent.model import Route
from segue.routing import condition_phrases
from segue.routing.words import keywords, normalise

MAX_CHARACTERS = 2000
MAX_PARTS = 48


class DialogueAct(Enum):
    """Something that a caller does, whatever the topic."""

    FINISH = auto()
    PERSON = auto()
    UPSET = auto()
    DECLINE = auto()
    AGREE = auto()
    GIVE = auto()


@dataclass(frozen=True, slots=True)
class State:
    act: DialogueAct
    about: str = ""
    """What is agreed to, declined or given."""


@dataclass(frozen=True, slots=True)
class Condition:
    topic: str = ""
    parts: tuple[str, ...] = ()
    """The things that the topic lists."""
    states: tuple[State, ...] = ()
    otherwise: bool = False
    excluded: str = ""


_STATES = {
    DialogueAct.FINISH: condition_phrases.FINISH,
    DialogueAct.PERSON: condition_phrases.PERSON,
    DialogueAct.UPSET: condition_phrases.UPSET,
    DialogueAct.DECLINE: condition_phrases.DECLINE,
    DialogueAct.AGREE: condition_phrases.AGREE,
    DialogueAct.GIVE: condition_phrases.GIVE,
}


def condition_of(route: Route) -> Condition:
    return Condition(otherwise=True) if route.otherwise else read_condition(route.when)


@lru_cache(maxsize=1024)
def read_condition(text: str) -> Condition:
    wording = normalise(re.sub(r"\{\{[^{}]*\}\}", "", text[:MAX_CHARACTERS])).strip(" .!")
    pieces = condition_phrases.ALTERNATIVE.split(wording)
    topic, excluded, otherwise = "", "", False
    states: list[State] = []
    for index in range(0, len(pieces), 2):
        piece = condition_phrases.OPENING.sub("", pieces[index])
        joint = pieces[index - 1] if index else ""
        if state := _read_state(piece):
            if states and "and" in joint:
                states[-1] = min(states[-1], state, key=lambda each: each.act.value)
            else:
                states.append(state)
        elif outside := condition_phrases.OUTSIDE.search(bare := _without_preamble(piece)):
            otherwise, excluded = True, bare[outside.end() :]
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
    for act, pattern in _STATES.items():
        for index, half in enumerate(halves):
            if not (found := pattern.search(half)):
                continue
            if act in (DialogueAct.FINISH, DialogueAct.PERSON):
                return State(act)
            rest = halves[index + 1 :]
            # "Is upset and wants X" is about X.
            if any(
                re.match(condition_phrases.WANTS, each) and not pattern.search(each)
                for each in rest
            ):
                return None
            return State(act, " and ".join([half[found.end() :], *rest]).strip())
    return None
