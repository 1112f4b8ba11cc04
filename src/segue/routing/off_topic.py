"""What the active stage is about, and whether a caller's turn is off that topic."""

import re

from segue.agent.model import Route
from segue.call.ports import RouteQuery
from segue.routing.conditions import DialogueAct, condition_of, split_list
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.encoder import Encoder, likeness
from segue.routing.multilingual.turn import ForeignTurn
from segue.routing.topics import Topic, examples_of, make_topic
from segue.routing.words import any_of, keywords, normalise

MAX_INBOUND = 16
MAX_SENTENCES = 16
STEM_LETTERS = 5
SAME_TOPIC = 0.85

# A turn is outside the stage if its likeness to the stage, with these added, is under `RELATED`.
RELATED = 0.42
PER_SMALL_TALK = 0.6
FOLLOW_UP = 0.14
NEW_THING = -0.11

# Sentences about what a stage does not do name the very topics that lie outside it.
_ELSEWHERE = any_of(r"\w+n't|not|never|hand\w* ?(?:off|back|over)|routes?|return\w*_\w+|\w+_to_\w+")
_PRONOUN = any_of(r"it|it's|its|they|their|them|those|this")
_NEW_THING = any_of(r"an?|some|any|also|too")


def own_topics(encoder: Encoder, query: RouteQuery, open_topics: list[Topic]) -> list[Topic]:
    """The topics of the routes that lead here, except those that an open route also covers."""
    topics = [make_topic(encoder, route) for route in _inbound(query)]
    return [
        topic
        for topic in topics
        if all(likeness(topic.whole, rival.whole) < SAME_TOPIC for rival in open_topics)
    ]


def only_repeats_instructions(encoded: EncodedTurn, query: RouteQuery) -> bool:
    """Whether the turn uses only words that the instructions have and the routes do not.

    The business's name, for example, is similar to all of its topics, but asks for none of them.
    """
    said = _stems(encoded.text)
    instructions = query.agent.stage(query.stage).instructions[:4000]
    if not said or not said <= _stems(" ".join(_sentences(instructions))):
        return False
    worded = (text for r in query.routes for text in (r.id, r.to, r.when, *r.examples))
    return all(said.isdisjoint(_stems(text[:2000].replace("_", " "))) for text in worded)


def onward_routes(query: RouteQuery, route: Route) -> list[Route]:
    """The topic routes of a catch-all's target, except those that lead back here."""
    if route.to not in query.agent.stages:
        return []
    onward = query.agent.stage(route.to).routes
    # Those of this stage have been tried already, or are closed.
    tried = {query.stage, *(each.to for each in query.agent.stage(query.stage).routes)}
    return [each for each in onward if each.to not in tried and condition_of(each).topic]


def leaves_scope(encoded: EncodedTurn, query: RouteQuery, excluded: str) -> bool:
    """Whether the turn is a new request that has nothing to do with the stage."""
    if not (encoded.asks or (encoded.open and len(encoded.new_words) > 1)):
        return False
    if _serves_a_language(query):
        return False
    requests = () if isinstance(encoded, ForeignTurn) else encoded.turn.requests
    if requests and not encoded.open and all(map(_PRONOUN.search, requests)):
        return False
    scope = encoded.known([*_described(query, encoded.encoder), *split_list(excluded)])
    related = (
        likeness(encoded.whole, scope)
        + PER_SMALL_TALK * encoded.small_talk
        + FOLLOW_UP * encoded.follows_up
        + NEW_THING * (not encoded.open and any(map(_NEW_THING.search, requests)))
    )
    return related < RELATED


def _serves_a_language(query: RouteQuery) -> bool:
    """A stage for the speakers of a language takes every topic."""
    return any(
        state.act is DialogueAct.SPEAK
        for holder in (query.agent, *query.agent.stages.values())
        for route in holder.routes
        if route.to == query.stage
        for state in condition_of(route).states
    )


def _inbound(query: RouteQuery) -> list[Route]:
    agent = query.agent
    routes = {
        route.when: route
        for holder in (agent, *agent.stages.values())
        for route in holder.routes
        if route.to == query.stage and condition_of(route).subject
    }
    return list(routes.values())[:MAX_INBOUND]


def _described(query: RouteQuery, encoder: Encoder) -> list[str]:
    # The agent's shared instructions cover every stage, so they say nothing about this one.
    stage = query.agent.stages.get(query.stage, query.agent)
    phrases = _sentences(f"{stage.description[:1000]}\n{stage.instructions[:4000]}")
    for route in _inbound(query):
        condition = condition_of(route)
        phrases += [
            condition.subject,
            *condition.parts,
            *examples_of(route, encoder)[:MAX_SENTENCES],
        ]
    return phrases


def _sentences(prose: str) -> list[str]:
    sentences = map(normalise, re.split(r"[.!?]\s|\n", prose))
    return [s for s in sentences if keywords(s) and not _ELSEWHERE.search(s)][:MAX_SENTENCES]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:STEM_LETTERS] for word in keywords(normalise(text))}
