"""What a model decided in an agent's earlier calls, which tells what it is likely to decide."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from cachetools import TTLCache

from segue.call import log
from segue.routing.encoder import Encoder, Vectors

MAX_AGENTS = 16
IDLE_S = 3600
MAX_DECISIONS = 24
"""From one call."""
NEARNESS = 0.12
"""A turn counts e times less for each step of this size in its distance from the new one."""
FREQUENCY_WEIGHT = 0.05
"""How much a route's share of all turns counts, where one identical turn counts 1."""


class Place(NamedTuple):
    agent: str
    stage: str
    after_tool: bool


class Decision(NamedTuple):
    place: Place
    text: str
    """The caller's last turn."""
    route: str | None


def decisions_in(entries: Iterable[log.Entry]) -> list[Decision]:
    """Each reply in which a model could have handed off. Nothing private is among them."""
    found: list[Decision] = []
    position, text, turn_id = log.Position("", 0, ""), "", ""
    route: str | None = None
    due = after_tool = False
    for entry in entries:
        match fact := entry.fact:
            case log.CallStarted() | log.CallResumed() | log.HandoffCompleted():
                position, due = fact.position, False
            case _ if entry.private:
                text = turn_id = ""
            case log.TurnAdded(role="user"):
                turn_id, text, due, after_tool = fact.id, fact.text or "", True, False
            case log.TurnRevised() if fact.id == turn_id:
                text = fact.text
            case log.ToolReturned():
                due = True
            case log.HandoffStarted(decider="model"):
                route = fact.route
            case log.ResponseLogged() if fact.sent:
                if due and text and (route or fact.status == "completed"):
                    place = Place(position.agent, position.stage, after_tool)
                    found.append(Decision(place, text, route))
                route, after_tool = None, after_tool or fact.status == "completed"
    return found[:MAX_DECISIONS]


@dataclass(frozen=True)
class Examples:
    """The decisions made in one place. The caller's words are kept only as vectors."""

    vectors: Vectors
    routes: tuple[str | None, ...]

    def chances(self, turn: Vectors) -> dict[str | None, float]:
        """For each outcome that has been seen, its chance after this turn."""
        weights = np.exp((self.vectors @ turn[0] - 1) / NEARNESS) + FREQUENCY_WEIGHT / len(self)
        chances: defaultdict[str | None, float] = defaultdict(float)
        for route, weight in zip(self.routes, weights / weights.sum(), strict=True):
            chances[route] += float(weight)
        return chances

    def __len__(self) -> int:
        return len(self.routes)


_Key = tuple[Place, bool]
"""A place, and whether the vectors are the multilingual encoder's."""
_Row = tuple[_Key, Vectors, str | None]


class Precedents:
    """Holds the decisions of some stored calls, for the agents that have lately needed them.

    `update` replaces the calls, so one that has been deleted from the store is forgotten.
    """

    def __init__(self, encoder: Encoder) -> None:
        self.wanted = TTLCache[str, bool](MAX_AGENTS, IDLE_S)
        """The agents, and for each whether it uses the multilingual encoder."""
        self._encoder = encoder
        self._calls: dict[str, list[_Row]] = {}
        self._examples: dict[_Key, Examples] = {}

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._calls

    def examples(self, place: Place, *, multilingual: bool = False) -> Examples | None:
        return self._examples.get((place, multilingual))

    def update(self, ids: Sequence[str], new: Mapping[str, list[Decision]]) -> None:
        """Keep those calls only, adding the decisions of any that are new. This blocks."""
        calls = {id: self._calls[id] for id in ids if id in self._calls}
        multilingual = {agent for agent, uses in list(self.wanted.items()) if uses}
        for id, decisions in new.items():
            calls[id] = [self._encoded(decision, multilingual) for decision in decisions]
        if calls.keys() == self._calls.keys():
            return
        by_place: defaultdict[_Key, list[_Row]] = defaultdict(list)
        for each in (each for decisions in calls.values() for each in decisions):
            by_place[each[0]].append(each)
        self._calls = calls
        self._examples = {
            place: Examples(np.vstack([v for _, v, _ in rows]), tuple(r for *_, r in rows))
            for place, rows in by_place.items()
        }

    def _encoded(self, decision: Decision, multilingual: set[str]) -> _Row:
        uses = decision.place.agent in multilingual
        encoder = self._encoder.multilingual if uses else self._encoder
        return (decision.place, uses), encoder.encode([decision.text])[0], decision.route
