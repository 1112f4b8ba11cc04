"""Reads a Foundry document: a definition, perhaps with a wrapper and a `handoff` graph."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, beyond
from segue.formats.foundry import graph, wrapper
from segue.formats.foundry.translate import translate
from segue.formats.translation import Translation


def read(data: Mapping[str, Any], name: str) -> tuple[Agent, list[Problem]]:
    outer = Translation()
    if wrapper.is_wrapped(data):
        file = outer.read(wrapper.Wrapper, data)
        outer.ignore(file, (), ("metadata", "project_endpoint"))
        outer.map((), ("definition",))
        if key := "name" if file.name else "agent_name" if file.agent_name else None:
            name = getattr(file, key)
            outer.map(("name",), (key,))
        return _placed(outer, *_with_graph(data["definition"], name))
    return _with_graph(data, name)


def _with_graph(data: Mapping[str, Any], name: str) -> tuple[Agent, list[Problem]]:
    if data.get("handoff") is None or data.get("kind") == "prompt":
        return translate(data, name)
    outer = Translation()
    return _placed(outer, *translate(graph.as_subagents(data, outer), name))


def _placed(outer: Translation, agent: Agent, found: list[Problem]) -> tuple[Agent, list[Problem]]:
    """Add the problems of a rewritten document, each at the place that it came from."""

    def origin(place: Place) -> Place:
        known = (n for n in range(len(place), -1, -1) if place[:n] in outer.origins)
        return next(((*outer.origins[place[:n]], *place[n:]) for n in known), place)

    moved = (replace(problem, place=origin(problem.place)) for problem in found)
    return agent, beyond(beyond(outer.problems, outer.broken_rules), moved)
