"""The rules for an agent's languages, and for whatever names one."""

from collections.abc import Iterator

from segue.agent.model import Agent, Route
from segue.agent.problems import Place, Problem
from segue.languages.stock import name_of
from segue.languages.tags import AUTO, TAG, closest, code_of


def check_languages(agent: Agent) -> Iterator[Problem]:
    seen: set[str] = set()
    for index, tag in enumerate(agent.languages):
        if code_of(tag) in seen:
            message = "is listed twice: a caller's words do not tell one country from another"
            yield Problem(("languages", index), message)
        seen.add(code_of(tag))
        yield from _tag(tag, ("languages", index))
    for place, route in agent.handoffs():
        if isinstance(route, Route) and route.language:
            yield from _listed(agent, route.language, (*place, "language"))
    for place, step in agent.all_steps():
        if (wanted := step.set_language) and wanted != AUTO and "{{" not in wanted:
            yield from _listed(agent, wanted, (*place, "set_language"))


def is_language(tag: str) -> bool:
    return bool(TAG.fullmatch(tag) and name_of(tag))


def _tag(tag: str, place: Place) -> Iterator[Problem]:
    if not is_language(tag):
        yield Problem(place, f"'{tag[:40]}' is not a language's tag, such as es or pt-BR")


def _listed(agent: Agent, tag: str, place: Place) -> Iterator[Problem]:
    yield from _tag(tag, place)
    if agent.languages and is_language(tag) and not closest(tag, agent.call_languages):
        yield Problem(place, f"'{tag}' is not among the agent's languages")
