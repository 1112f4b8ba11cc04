"""How well a caller's turn fits a topic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segue.agent.model import Route
from segue.routing.conditions import condition_of, split_list
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.encoder import Encoder, Vectors, likeness, unit
from segue.routing.words import keywords, normalise

# The weights of three encodings of a turn. The request alone omits remarks on the last topic.
# The keywords alone omit the phrasing, which can outweigh the one word that matters.
WHOLE_TURN = 0.55
REQUEST = 0.25
KEYWORDS = 0.20

PER_OVERLAP = 0.4
USUAL_OVERLAP = 0.25
EXAMPLE_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Topic:
    whole: Vectors
    phrases: Vectors
    """Phrasings of the topic: the condition, each item that it lists, and each example."""
    terms: Vectors
    labels: Vectors
    """What single words are compared with: the target's name, and the condition."""
    excluded: Vectors

    def fit(self, encoded: EncodedTurn) -> float:
        whole = likeness(encoded.whole, self.phrases)
        if likeness(encoded.whole, self.excluded) > whole:
            return 0
        return (
            WHOLE_TURN * whole
            + REQUEST * likeness(encoded.requests, self.phrases)
            + KEYWORDS * likeness(encoded.terms, self.terms)
        )

    def mention(self, encoded: EncodedTurn) -> float:
        """The highest similarity between the topic and any one of the caller's words."""
        return likeness(encoded.words, self.labels)


def make_topic(encoder: Encoder, route: Route) -> Topic:
    """The route's condition must have a subject."""

    def encode(*texts: str) -> Vectors:
        return encoder.encode([text for text in texts if text], remember=True)

    condition = condition_of(route)
    whole = encode(condition.subject)
    # An item of a list says little alone, so it is blended with the whole condition.
    phrases = np.vstack([whole, unit(3 * encode(*condition.parts) + whole)])
    names = encode(_name(route))
    # The name gets rows of its own: it can add evidence, but "desk_b" must not take any away.
    named = [unit(2 * phrases + name) for name in names]
    said = examples_of(route, encoder)
    examples = [unit(2 * example + whole) for example in encode(*said)]
    phrases = np.vstack([phrases, *named, *examples])
    return Topic(
        whole,
        phrases,
        phrases if encoder.is_multilingual else encode(*map(_terms, [condition.subject, *said])),
        np.vstack([names, whole]),
        encode(*split_list(condition.excluded)),
    )


def score_topics(topics: Sequence[Topic], encoded: EncodedTurn) -> list[float]:
    """Each topic's fit, less a penalty for its similarity to the other topics.

    Among topics that are all about one business, any remark on that business fits fairly well.
    """
    wholes = np.vstack([topic.whole for topic in topics])
    alike = np.maximum(wholes @ wholes.T, 0)
    # Self-similarity is replaced by a typical value, which steadies the mean of a short list.
    np.fill_diagonal(alike, USUAL_OVERLAP)
    penalties = PER_OVERLAP * (alike.mean(axis=1) - USUAL_OVERLAP)
    fits = (topic.fit(encoded) for topic in topics)
    return [fit - float(part) if fit else 0.0 for fit, part in zip(fits, penalties, strict=True)]


def examples_of(route: Route, encoder: Encoder) -> list[str]:
    """In the form in which that encoder is given a turn."""
    examples = [example[:EXAMPLE_CHARACTERS] for example in route.examples]
    return examples if encoder.is_multilingual else list(map(normalise, examples))


def _name(route: Route) -> str:
    # A stage's name says more than an id such as "cars_to_hotels", unless it is itself an id.
    opaque = route.agent or any(map(str.isdigit, route.to))
    words = normalise(route.id if opaque else route.to).replace("_", " ").replace("-", " ")
    return " ".join(filter(str.isalpha, keywords(words)))


def _terms(text: str) -> str:
    return " ".join(keywords(text))
