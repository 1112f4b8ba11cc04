"""Scores each open route against a caller's turn, and against staying."""

from segue.agent.model import Route
from segue.call.ports import RouteChoice, RouteQuery
from segue.routing.conditions import Act, Condition, condition_of
from segue.routing.dialogue_acts import accepted_offer, reached
from segue.routing.encoded_turn import Exchange
from segue.routing.encoder import Encoder, likeness
from segue.routing.off_topic import is_house_talk, leaves_scope, onward_routes, own_topics
from segue.routing.topics import Topic, examples_of, make_topic, score_topics
from segue.routing.words import is_negated

# The score to beat starts here, and rises with each reason to think that the caller is staying.
BASE = 0.21
PER_SMALL_TALK = 0.27
HOME_ADVANTAGE = 0.05
FOLLOW_UP = 0.14
HIGHEST = 0.95

PER_MENTION = 0.25
USUAL_MENTION = 0.45
SMALL_TALK_ONLY = 0.62
LIKE_AN_EXAMPLE = 0.85
NARROW_WIN = 0.01


def decide(encoder: Encoder, query: RouteQuery) -> RouteChoice:
    exchange = Exchange(encoder, query.history, query.text)
    conditions = {route.id: condition_of(route) for route in query.routes}
    topics = {r.id: make_topic(encoder, r) for r in query.routes if conditions[r.id].topic}
    own = own_topics(encoder, query, list(topics.values())) if topics else []
    fits, stay = _score_topics(exchange, topics, own)
    if not own and max(fits.values(), default=0) > stay and is_house_talk(exchange, query):
        fits = {}
    on_topic = any(fit > stay for fit in fits.values())
    scores = dict.fromkeys(conditions, 0.0) | fits
    for route in query.routes:
        if fit := _state_fit(exchange, route, conditions[route.id], on_topic):
            # States are all or nothing, so they are placed between the score to beat and 1.
            scores[route.id] = max(scores[route.id], stay + (1 - stay) * fit)
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] > stay:
        return RouteChoice(best, scores, stay)
    # A stage with a topic of its own makes offers about that topic.
    if name := _offered(exchange, {} if own else topics) or _catch_all(exchange, query):
        scores[name] = stay + NARROW_WIN
    return RouteChoice(name, scores, stay)


def _score_topics(
    exchange: Exchange, topics: dict[str, Topic], own: list[Topic]
) -> tuple[dict[str, float], float]:
    """Each topic's score, and the score to beat. `own` is what the active stage is about."""
    if not topics:
        return {}, BASE
    scores = score_topics([*topics.values(), *own], exchange)
    fits = dict(zip(topics, scores, strict=False))
    small_talk = exchange.small_talk
    stay = BASE + PER_SMALL_TALK * small_talk
    if own:
        stay = max(stay, max(scores[len(topics) :]) + HOME_ADVANTAGE)
        # People who leave one topic for another name the new one. Details that merely suit it,
        # such as a date or a place, are mostly about the old one.
        for name, topic in topics.items():
            if exchange.echoes:
                fits[name] = 0
            elif fits[name] > stay / 2:  # Encoding each word is the costliest step.
                fits[name] += PER_MENTION * (topic.mention(exchange) - USUAL_MENTION)
    # A front desk has no topic to follow up, only questions of its own to be answered.
    stay += FOLLOW_UP * (exchange.follows_up if own else exchange.answers)
    if small_talk >= SMALL_TALK_ONLY:
        stay = max(stay, small_talk - 0.1)
    return {name: min(max(fit, 0.0), 1.0) for name, fit in fits.items()}, min(stay, HIGHEST)


def _state_fit(exchange: Exchange, route: Route, condition: Condition, on_topic: bool) -> float:
    # A request that another route can serve outranks the "yes" or "no" that came with it.
    states = [s for s in condition.states if not on_topic or s.act in (Act.PERSON, Act.UPSET)]
    fit = max((reached(state, exchange) for state in states), default=0)
    return fit or _example_fit(exchange, route)


def _example_fit(exchange: Exchange, route: Route) -> float:
    """A turn that all but repeats an example takes its route, whatever kind of route it is."""
    negated = is_negated(exchange.verbatim)
    examples = [each for each in examples_of(route) if is_negated(each) == negated]
    if not examples:
        return 0
    fit = likeness(exchange.verbatim_vector, exchange.known(examples))
    return min(fit, 1) if fit >= LIKE_AN_EXAMPLE else 0


def _offered(exchange: Exchange, topics: dict[str, Topic]) -> str | None:
    """The route that the agent has just offered, if the caller accepts."""
    if not topics or not (offer := accepted_offer(exchange)):
        return None
    fits, stay = _score_topics(Exchange(exchange.encoder, (), offer), topics, [])
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > stay + FOLLOW_UP else None


def _catch_all(exchange: Exchange, query: RouteQuery) -> str | None:
    """The first catch-all route, if the turn belongs somewhere other than here."""
    for route in query.routes:
        condition = condition_of(route)
        if not condition.otherwise:
            continue
        if leaves_scope(exchange, query, condition.excluded):
            return route.id
        # A neighbouring topic is too like this one to tell by distance, but the target knows it.
        onward = {r.id: make_topic(exchange.encoder, r) for r in onward_routes(query, route)}
        if own := own_topics(exchange.encoder, query, list(onward.values())):
            fits, stay = _score_topics(exchange, onward, own)
            if any(fit > stay for fit in fits.values()):
                return route.id
    return None
