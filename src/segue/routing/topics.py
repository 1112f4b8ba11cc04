"""How well a caller's turn fits a topic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segue.agent.model import Route
from segue.routing.conditions import read_condition, split_list
from segue.routing.encoded_turn import Exchange
from segue.routing.encoder import Encoder, Vectors, likeness, unit
from segue.routing.words import keywords, normalise

# Three readings of a turn. Its request alone drops the remarks on the last topic, and its
# keywords alone drop the phrasing, which can outweigh the one word that matters.
WHOLE_TURN = 0.55
REQUEST = 0.25
KEYWORDS = 0.20

PER_CROWDING = 0.4
USUAL_CROWDING = 0.25
EXAMPLE_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Topic:
    whole: Vectors
    phrases: Vectors
    """Ways to put it: the condition, each item that it lists, and each example."""
    terms: Vectors
    labels: Vectors
    """What a single word is held against: the target's name, and the condition."""
    excluded: Vectors

    def fit(self, exchange: Exchange) -> float:
        whole = likeness(exchange.whole, self.phrases)
        if likeness(exchange.whole, self.excluded) > whole:
            return 0
        return (
            WHOLE_TURN * whole
            + REQUEST * likeness(exchange.requests, self.phrases)
            + KEYWORDS * likeness(exchange.terms, self.terms)
        )

    def mention(self, exchange: Exchange) -> float:
        """How near the caller comes to naming the topic in a single word."""
        return likeness(exchange.words, self.labels)


def make_topic(encoder: Encoder, route: Route) -> Topic:
    """The route's condition must name a topic."""

    def encode(*texts: str) -> Vectors:
        return encoder.encode([text for text in texts if text], remember=True)

    condition = read_condition(route.when)
    whole = encode(condition.topic)
    # An item of a list says little alone, so each one leans towards the whole condition.
    phrases = np.vstack([whole, unit(3 * encode(*condition.parts) + whole)])
    names = encode(_name(route))
    # The name gets rows of its own: it can add evidence, but "desk_b" must not take any away.
    named = [unit(2 * phrases + name) for name in names]
    examples = [unit(2 * example + whole) for example in encode(*examples_of(route))]
    return Topic(
        whole,
        np.vstack([phrases, *named, *examples]),
        encode(*map(_terms, [condition.topic, *examples_of(route)])),
        np.vstack([names, whole]),
        encode(*split_list(condition.excluded)),
    )


def score_topics(topics: Sequence[Topic], exchange: Exchange) -> list[float]:
    """Each topic's fit, less what it owes to being like the others.

    Among topics that are all about one business, any remark on that business fits fairly well.
    """
    wholes = np.vstack([topic.whole for topic in topics])
    alike = np.maximum(wholes @ wholes.T, 0)
    # A topic's likeness to itself gives way to the usual figure, which steadies a short list.
    np.fill_diagonal(alike, USUAL_CROWDING)
    owed = PER_CROWDING * (alike.mean(axis=1) - USUAL_CROWDING)
    fits = (topic.fit(exchange) for topic in topics)
    return [fit - float(part) if fit else 0.0 for fit, part in zip(fits, owed, strict=True)]


def examples_of(route: Route) -> list[str]:
    return [normalise(example[:EXAMPLE_CHARACTERS]) for example in route.examples]


def _name(route: Route) -> str:
    # A stage's name says more than an id such as "cars_to_hotels", unless it is itself an id.
    opaque = route.agent or any(map(str.isdigit, route.to))
    words = normalise(route.id if opaque else route.to).replace("_", " ").replace("-", " ")
    return " ".join(filter(str.isalpha, keywords(words)))


def _terms(text: str) -> str:
    return " ".join(keywords(text))
