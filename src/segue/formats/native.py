"""Segue's own format, whose keys are the fields of `Agent`."""

from typing import Any

from segue.agent.model import Agent
from segue.formats import knowledge
from segue.formats.format import CERTAIN, Data, Format
from segue.formats.translation import read_native


def _stored_document(data: Data, agent: Agent) -> dict[str, Any]:
    # `Agent.document` turns subagents into stages, which the subagent routes could not edit.
    if not data.get("subagents") and any(owner.knowledge for _, owner in agent.owners()):
        return agent.document()
    return knowledge.inline({"name": agent.name, **data}, agent)


NATIVE = Format(
    keys=Agent.model_fields.keys(),
    detect=lambda data: CERTAIN if "stages" in data else 0,
    translate=lambda data, name, tools: read_native({"name": name, **data}),
    stored_document=_stored_document,
)
