"""Microsoft's `agent.json` files, which put a name and a description around the definition."""

from collections.abc import Mapping
from typing import Any

from segue.agent.schema import Schema, Text


class Wrapper(Schema):
    definition: dict[str, Any]
    name: Text | None = None
    agent_name: Text | None = None
    description: str = ""
    metadata: Any = None
    project_endpoint: Any = None


def is_wrapped(document: Mapping[str, Any]) -> bool:
    return isinstance(document.get("definition"), Mapping) and "kind" not in document


def definition_in(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """The definition, whether or not it is wrapped."""
    return document["definition"] if is_wrapped(document) else document
