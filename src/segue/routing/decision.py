"""Scores each open route against a caller's turn, and against staying."""

from segue.agent.model import Route
from segue.call.ports import RouteChoice, RouteQuery
from segue.routing.conditions import DialogueAct, condition_of, guard_decides
from segue.routing.dialogue_acts import accepted_offer, reached
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.encoder import Encoder, likeness
from segue.routing.multilingual import acts
from segue.routing.multilingual.turn import ForeignTurn
from segue.routing.off_topic import (
    leaves_scope,
    only_repeats_instructions,
    onward_routes,
    own_topics,
)
from segue.routing.replies import affirms, is_plain, weighs_options
from segue.routing.topics import Topic, examples_of, make_topic, score_topics
from segue.routing.words import is_negated

# The score to beat starts here, and rises with each reason to think that the caller is staying.
BASE = 0.21
PER_SMALL_TALK = 0.27
OWN_TOPIC_BONUS = 0.05
FOLLOW_UP = 0.14
HIGHEST = 0.95
MULTILINGUAL = 0.03
"""The multilingual encoder finds unrelated sentences more alike than the English one does."""

PER_MENTION = 0.25
USUAL_MENTION = 0.45
SMALL_TALK_ONLY = 0.62
LIKE_AN_EXAMPLE = 0.85
NARROW_WIN = 0.01
AFFIRMED = 0.7
TIE = 0.005

_OUTRANK_TOPICS = (
    DialogueAct.SPEAK,
    DialogueAct.PERSON,
    DialogueAct.UPSET,
    DialogueAct.STOP_CALLING,
    DialogueAct.NEITHER,
)
_BARE_ANSWERS = (DialogueAct.AGREE, DialogueAct.DECLINE, DialogueAct.FINISH)


def decide(encoder: Encoder, query: RouteQuery) -> RouteChoice:
    language = query.language or query.agent.languages_of(query.stage)[0]
    read = ForeignTurn if encoder.is_multilingual else EncodedTurn
    encoded = read(encoder, query.history, query.text, language, query.agent.timezone)
    conditions = {route.id: condition_of(route) for route in query.routes}
    due = [route.id for route in query.routes if guard_decides(route)]
    judged = [route for route in query.routes if route.id not in due]
    # Where a model decides, the choice is only a prediction, so a guess does no harm.
    unread = {r.id for r in judged if not conditions[r.id].readable and r.decide != "model"}
    topics = _topics(encoder, judged, unread)
    own = own_topics(encoder, query, list(topics.values())) if topics else []
    fits, stay = _score_topics(encoded, topics, own)
    nearest = _winner(fits, stay)
    # A turn that is nearest to a condition that cannot be read may belong to that route.
    contested = nearest in unread
    if contested or (nearest and _only_mentions(encoded, query, own)):
        fits = {}
    fits = {name: fit for name, fit in fits.items() if name not in unread}
    on_topic = _winner(fits, stay) is not None
    states = {r.id: _state_fit(encoded, r, on_topic, bool(unread)) for r in judged}
    tied = _is_tie(states, query)
    scores = dict.fromkeys(conditions, 0.0) | fits
    for name, fit in states.items():
        if fit and not tied:
            # States are all or nothing, so they are placed between the score to beat and 1.
            scores[name] = max(scores[name], stay + (1 - stay) * fit)
    if best := _winner(scores, stay):
        return RouteChoice(best, scores, stay)
    # In a stage with its own topic, an accepted offer is about that topic, so it takes no route.
    offers = {} if own else {name: topics[name] for name in topics if name not in unread}
    taken = next(iter(due), None) or _offered(encoded, offers)
    if taken := taken or (None if contested else _catch_all(encoded, query)):
        scores[taken] = stay + NARROW_WIN
    return RouteChoice(taken, scores, stay)


def _winner(scores: dict[str, float], stay: float) -> str | None:
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > stay else None


def _only_mentions(encoded: EncodedTurn, query: RouteQuery, own: list[Topic]) -> bool:
    """Whether the turn touches on a topic without asking for it."""
    if isinstance(encoded, ForeignTurn):
        return False
    return weighs_options(encoded) or (not own and only_repeats_instructions(encoded, query))


def _topics(encoder: Encoder, routes: list[Route], unread: set[str]) -> dict[str, Topic]:
    """What the turn is compared with. An unread condition is there only as the others' rival."""
    conditions = {route.id: condition_of(route) for route in routes}
    rivals = {name for name, each in conditions.items() if each.unread and not each.readable}
    compared = [route for route in routes if conditions[route.id].topic or route.id in rivals]
    has_catch_all = any(each.otherwise for each in conditions.values())
    if not has_catch_all and all(route.id in unread for route in compared):
        return {}
    return {route.id: make_topic(encoder, route) for route in compared}


def _is_tie(states: dict[str, float], query: RouteQuery) -> bool:
    """Whether the best state is a tie between routes that lead to different places."""
    best = max(states.values(), default=0)
    return len({r.to for r in query.routes if states.get(r.id, 0) > best - TIE}) > 1


def _score_topics(
    encoded: EncodedTurn, topics: dict[str, Topic], own: list[Topic]
) -> tuple[dict[str, float], float]:
    """Each topic's score, and the score to beat. `own` is what the active stage is about."""
    if not topics:
        return {}, BASE
    scores = score_topics([*topics.values(), *own], encoded)
    fits = dict(zip(topics, scores, strict=False))
    small_talk = encoded.small_talk
    stay = BASE + PER_SMALL_TALK * small_talk + MULTILINGUAL * encoded.encoder.is_multilingual
    if own:
        stay = max(stay, max(scores[len(topics) :]) + OWN_TOPIC_BONUS)
        # People who leave one topic for another name the new one. Details that merely suit it,
        # such as a date or a place, are mostly about the old one.
        for name, topic in topics.items():
            if encoded.echoes:
                fits[name] = 0
            elif fits[name] > stay / 2:  # Encoding each word is the costliest step.
                fits[name] += PER_MENTION * (topic.mention(encoded) - USUAL_MENTION)
    # A stage with no topic of its own gets this bonus only when the caller answers its question.
    stay += FOLLOW_UP * (encoded.follows_up if own else encoded.answers)
    if small_talk >= SMALL_TALK_ONLY:
        stay = max(stay, small_talk - 0.1)
    return {name: min(max(fit, 0.0), 1.0) for name, fit in fits.items()}, min(stay, HIGHEST)


def _state_fit(encoded: EncodedTurn, route: Route, on_topic: bool, unread_rival: bool) -> float:
    condition = condition_of(route)
    # A request that another route can serve outranks the "yes" or "no" that came with it.
    states = [s for s in condition.states if not on_topic or s.act in _OUTRANK_TOPICS]
    # In "no, I've already paid", the rest of the turn may be what an unread condition is for.
    foreign = isinstance(encoded, ForeignTurn)
    if unread_rival and not (
        encoded.is_plain if isinstance(encoded, ForeignTurn) else is_plain(encoded)
    ):
        states = [state for state in states if state.act not in _BARE_ANSWERS]
    fit = max((reached(state, encoded) for state in states), default=0)
    if not (fit or on_topic or foreign) and condition.fact and affirms(condition.fact, encoded):
        return AFFIRMED
    return fit or _example_fit(encoded, route)


def _example_fit(encoded: EncodedTurn, route: Route) -> float:
    """A turn that nearly repeats an example takes its route, whatever kind of route it is."""

    def negated(text: str) -> bool:
        return is_negated(text) or (isinstance(encoded, ForeignTurn) and acts.is_negated(text))

    worded = examples_of(route, encoded.encoder)
    examples = [each for each in worded if negated(each) == negated(encoded.verbatim)]
    if not examples:
        return 0
    fit = likeness(encoded.verbatim_vector, encoded.known(examples))
    return min(fit, 1) if fit >= LIKE_AN_EXAMPLE else 0


def _offered(encoded: EncodedTurn, topics: dict[str, Topic]) -> str | None:
    """The route that the agent has just offered, if the caller accepts."""
    if not topics or not (offer := accepted_offer(encoded)):
        return None
    fits, stay = _score_topics(type(encoded)(encoded.encoder, (), offer), topics, [])
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > stay + FOLLOW_UP else None


def _catch_all(encoded: EncodedTurn, query: RouteQuery) -> str | None:
    """The first catch-all route, if the turn belongs somewhere other than here."""
    for route in query.routes:
        condition = condition_of(route)
        if not condition.otherwise:
            continue
        if leaves_scope(encoded, query, condition.excluded):
            return route.id
        # A related topic is too similar to count as off topic, so try the target's own routes.
        onward = {r.id: make_topic(encoded.encoder, r) for r in onward_routes(query, route)}
        if own := own_topics(encoded.encoder, query, list(onward.values())):
            fits, stay = _score_topics(encoded, onward, own)
            if any(fit > stay for fit in fits.values()):
                return route.id
    return None
