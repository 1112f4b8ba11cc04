"""Warnings from comparing conditions and instructions by meaning, with the router's encoder."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from segue.agent.model import Agent, Route
from segue.agent.problems import Place, Problem
from segue.routing.conditions import read_condition
from segue.routing.encoder import Encoder, Vectors
from segue.routing.words import NUMBERS_AND_TIMES, is_negated, keywords

OVERLAP = 0.7
KEYWORD_OVERLAP = 0.77
ONE_STAGES_TASK = 0.58
MARGIN = 0.2
MAX_ROUTES = 64
MAX_SENTENCES = 60

_CONTRASTS = NUMBERS_AND_TIMES | {
    *("without", "before", "after", "over", "under", "up", "down", "out", "off", "from"),
    *("already", "another", "other", "more"),
}
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed)?s?$")


def warnings(agent: Agent, encoder: Encoder) -> Iterator[Problem]:
    places = {id(route): (*place, "when") for place, route in agent.handoffs()}
    exits = {name: agent.stage(name).routes[:MAX_ROUTES] for name in agent.stage_names}
    if sum(map(len, exits.values())) > 1:
        meanings = _Meanings(encoder, [route for routes in exits.values() for route in routes])
        yield from _overlaps(exits, places, meanings)
        yield from _bounces(exits, places, meanings)
    yield from _misplaced(agent, encoder)


class _Meanings:
    """The routes' conditions as vectors, for comparing in pairs. It is fixed once made."""

    def __init__(self, encoder: Encoder, routes: list[Route]) -> None:
        self._conditions = {route.when: read_condition(route.when) for route in routes}
        topics = {condition.subject for condition in self._conditions.values()}
        self._keywords = {topic: " ".join(keywords(topic)) for topic in topics}
        self._qualifiers = {topic: _qualifiers(topic) for topic in topics}
        self._stems = {
            topic: {_SUFFIX.sub("", word) for word in keywords(topic)} for topic in topics
        }
        texts = sorted({*topics, *self._keywords.values()} - {""})
        self._vectors = dict(zip(texts, encoder.encode(texts, remember=True), strict=True))

    def alike(self, one: Route, other: Route) -> bool:
        # A guard tells two routes apart, however they are worded.
        guarded = (one.requires, one.language) != (other.requires, other.language)
        if guarded or one.otherwise or other.otherwise:
            return False
        first, second = self._conditions[one.when], self._conditions[other.when]
        if first.subject and second.subject:
            return self._same_topic(first.subject, second.subject)
        return one.when == other.when or (bool(first.states) and first == second)

    def _same_topic(self, one: str, other: str) -> bool:
        if self._similarity(one, other) >= OVERLAP:
            return True
        # In a short phrase, articles and possessives move the vector as much as the noun does.
        # So the keywords are also compared alone, unless that would drop a real difference.
        first, second = self._keywords[one], self._keywords[other]
        if not (first and second) or self._qualifiers[one] != self._qualifiers[other]:
            return False
        return (
            self._stems[one] == self._stems[other]
            or self._similarity(first, second) >= KEYWORD_OVERLAP
        )

    def _similarity(self, one: str, other: str) -> float:
        return float(self._vectors[one] @ self._vectors[other])


def _qualifiers(topic: str) -> tuple[bool, set[str]]:
    """What `keywords` drops that can tell two topics apart: negation, numbers, times, direction."""
    words = re.findall(r"\w+", topic)
    return is_negated(topic), {word for word in words if word in _CONTRASTS or word[0].isdigit()}


Exits = dict[str, tuple[Route, ...]]


def _overlaps(exits: Exits, places: dict[int, Place], meanings: _Meanings) -> Iterator[Problem]:
    # Keyed by identity, so that a pair of agent-wide routes is reported once, not in each stage.
    pairs = {
        (id(a), id(b)): (a, b) for routes in exits.values() for a, b in combinations(routes, 2)
    }
    for one, other in pairs.values():
        if one.to != other.to and meanings.alike(one, other):
            message = f"overlaps the condition of '{one.id}', so a caller may get either"
            yield Problem(places[id(other)], message, "warning")


def _bounces(exits: Exits, places: dict[int, Place], meanings: _Meanings) -> Iterator[Problem]:
    order = {name: index for index, name in enumerate(exits)}
    for name, routes in exits.items():
        for out in (route for route in routes if order.get(route.to, -1) > order[name]):
            for back in exits[out.to]:
                if back.to == name and meanings.alike(out, back):
                    message = (
                        f"is much like the condition that leads here from '{name}', so the two "
                        "stages may pass a caller back and forth"
                    )
                    yield Problem(places[id(back)], message, "warning")


def _misplaced(agent: Agent, encoder: Encoder) -> Iterator[Problem]:
    """A shared sentence that is close to one stage's instructions, and to no other's."""
    shared = _sentences(agent.instructions)
    own = {name: _sentences(stage.instructions) for name, stage in agent.stages.items()}
    if not shared or len(own) < 2:
        return
    vectors = _encode(encoder, shared)
    fits = np.array([_fit(vectors, _encode(encoder, each)) for each in own.values()])
    for sentence, fit in zip(shared, fits.T, strict=True):
        second, best = np.sort(fit)[-2:]
        if best >= ONE_STAGES_TASK and best - second >= MARGIN:
            name = list(own)[int(fit.argmax())]
            message = (
                f"\"{sentence[:60]}\" reads like the task of '{name}', but every stage gets it"
            )
            yield Problem(("instructions",), message, "warning")


def _encode(encoder: Encoder, sentences: list[str]) -> Vectors:
    # Nearly every instruction names the caller, which would make them all look alike.
    bare = [re.sub(r"(?i)\b(?:caller|customer|user)(?:'s|s)?\b", "", each) for each in sentences]
    return encoder.encode(bare, remember=True)


def _fit(these: Vectors, those: Vectors) -> Vectors:
    closest: Vectors = (these @ those.T).max(axis=1, initial=0)
    return closest


def _sentences(text: str) -> list[str]:
    """The text's sentences, except those that say who the agent is, which stages often repeat."""
    parts = (
        part.strip(" -*#") for part in re.split(r"(?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*#\d])", text)
    )
    tasks = (
        p
        for p in parts
        if len(p.split()) > 3 and not re.match(r"(?i)you\b(?! (?:must|should|will|need))", p)
    )
    return [" ".join(task.split()) for task in tasks][:MAX_SENTENCES]
