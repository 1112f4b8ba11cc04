"""Which encoder an agent needs, and which one reads a turn."""

import logging
from collections.abc import Sequence
from functools import cache, lru_cache

from segue.agent.model import Agent
from segue.call.ports import RouteQuery
from segue.languages.tags import AUTO, code_of
from segue.providers.local.sources import can_run_multilingual
from segue.routing.encoder import Encoder
from segue.routing.multilingual.evidence import MAX_CHARACTERS, weigh

log = logging.getLogger(__name__)

can_run = cache(can_run_multilingual)


def needs_multilingual(agent: Agent) -> bool:
    return bool(declared_languages(agent) - {"en"}) or _is_written_in_another(agent)


def encoders_for(english: Encoder, agent: Agent) -> list[Encoder]:
    """Those that the agent's turns may need. The first reads any of them."""
    if not (needs_multilingual(agent) and can_run()):
        return [english]
    starts_in_english = agent.first_language in (None, AUTO)
    if (starts_in_english or "en" in declared_languages(agent)) and not _is_written_in_another(
        agent
    ):
        return [english.multilingual, english]
    return [english.multilingual]


def encoders_to_load(english: Encoder, agent: Agent) -> list[Encoder]:
    """The same, with a warning if one is missing."""
    if needs_multilingual(agent) and not can_run():
        log.warning(
            "Agent '%s' is read as English: the multilingual encoder needs the `local` extra.",
            agent.name,
        )
    return encoders_for(english, agent)


def encoder_for(english: Encoder, query: RouteQuery) -> Encoder:
    """English turns stay with the English encoder, which is the better one for them. Blocks."""
    first, *others = encoders_for(english, query.agent)
    if others:
        asked = next((each.text for each in reversed(query.history) if each.text), "")
        return english if is_english(english, query.text, asked) else first
    # A handoff from another agent, or a step, can put the call in a language that is not listed.
    if first is english and (query.language or AUTO) != AUTO and code_of(query.language) != "en":
        return english.multilingual if _at_hand(english) else english
    if first is english and not declared_languages(query.agent):
        return undeclared_encoder(english, query.text)
    return first


def undeclared_encoder(english: Encoder, text: str) -> Encoder:
    """For an agent that names no language. A caller's words never start a download."""
    foreign = _at_hand(english) and is_plainly_foreign(english, text)
    return english.multilingual if foreign else english


def _at_hand(english: Encoder) -> bool:
    return english.multilingual.fetched and can_run()


def load_for_turns(english: Encoder, queries: Sequence[RouteQuery]) -> None:
    """Fetch the multilingual encoder if many turns need it although no language is named."""
    texts = [
        query.text for query in queries if query.routes and not declared_languages(query.agent)
    ]
    if can_run() and sum(is_plainly_foreign(english, text) for text in texts) > len(texts) / 10:
        english.multilingual.load()


def is_plainly_foreign(english: Encoder, text: str) -> bool:
    return weigh(text, english.knows).plainly_foreign


def is_english(english: Encoder, text: str, asked: str = "") -> bool:
    """A turn that shows no language, such as "no", is in that of the question before it."""
    found = weigh(text, english.knows)
    return found.english > found.foreign if any(found) else not weigh(asked).plainly_foreign


def declared_languages(agent: Agent) -> set[str]:
    tags = (*agent.call_languages, *(stage.language for stage in agent.stages.values()))
    return {code_of(tag) for tag in tags if tag and tag != AUTO}


def _is_written_in_another(agent: Agent) -> bool:
    """Whether a condition, an example or a document is plainly not English."""
    texts = set()
    for owner in (agent, *agent.stages.values()):
        texts |= {text for route in owner.routes for text in (route.when, *route.examples)}
        texts |= {(source.text or "")[:MAX_CHARACTERS] for source in owner.knowledge}
    return any(_is_foreign(text[:MAX_CHARACTERS]) for text in texts)


@lru_cache(4096)
def _is_foreign(text: str) -> bool:
    return weigh(text).plainly_foreign
