"""Finds every value that a definition's templates and expressions read."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from segue.agent import expressions, templates
from segue.agent.model import Agent
from segue.agent.problems import Place
from segue.agent.schema import Schema

_NOT_TEMPLATES = ("knowledge", "parameters", "vars", "examples", "analysis")


def all_reads(agent: Agent) -> Iterator[tuple[Place, expressions.Path]]:
    return _reads(agent, ())


def _reads(value: Any, place: Place) -> Iterator[tuple[Place, expressions.Path]]:
    if isinstance(value, Schema):
        for name, field in type(value).model_fields.items():
            held, at = getattr(value, name), (*place, field.alias or name)
            if name in ("requires", "expression") and isinstance(held, str):
                with suppress(ValueError):  # Another rule reports an invalid one.
                    at = at if name == "requires" else place
                    yield from ((at, path) for path in expressions.paths(held))
            elif name not in _NOT_TEMPLATES:
                yield from _reads(held, at)
    elif isinstance(value, str):
        yield from (
            (place, tuple(templates.split(p))) for p in templates.paths(value) if templates.split(p)
        )
    elif isinstance(value, Mapping | list | tuple):
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _reads(each, (*place, key))
