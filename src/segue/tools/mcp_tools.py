"""Turns an MCP entry and its server's listing into the tools that a model is offered."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from segue.agent.model import SINGLE_TOOL
from segue.agent.steps import Mcp
from segue.agent.tools import DELEGATE_TOOL, Tool

MAX_TOOLS = 100
MAX_NAME = 64
MAX_DESCRIPTION = 1024
UNAVAILABLE = "This service is down at the moment. If the caller needs it, say so."

_RESERVED = re.compile(
    rf"{SINGLE_TOOL}|{DELEGATE_TOOL}|return_to_parent|end_call|end_conversation"
    r"|(handoff|transfer)_to_.*"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Listed:
    description: str
    parameters: dict[str, Any]


def offered(
    key: str, entry: Tool, mcp: Mcp, listing: Mapping[str, Listed] | None, taken: Collection[str]
) -> dict[str, Tool]:
    """With no listing, the entry stays as one tool, so that the model knows what is missing."""
    names = [mcp.tool] if mcp.tool else list(listing or () if mcp.only is None else mcp.only)
    if listing is not None:
        if missing := [name for name in names if name not in listing]:
            log.warning("The MCP server of '%s' has no tool named %s.", key, ", ".join(missing))
        names = [name for name in dict.fromkeys(names) if name in listing]
    if listing is None or (mcp.tool and not names):
        if mcp.tool and entry.parameters.get("properties"):
            return {key: entry}
        description = f"{entry.description} {UNAVAILABLE}".strip()
        placeholder = mcp.model_copy(update={"tool": None})
        return {key: entry.model_copy(update={"description": description, "mcp": placeholder})}
    if len(names) > MAX_TOOLS:
        log.warning("'%s' offers only its first %d tools; choose with `only`.", key, MAX_TOOLS)
    tools: dict[str, Tool] = {}
    for name in names[:MAX_TOOLS]:
        free = (each for each in _names(key, name) if each not in taken and each not in tools)
        called = key if mcp.tool else next(free)
        description, parameters = listing[name].description, listing[name].parameters
        if mcp.tool:
            description = entry.description or description
            parameters = entry.parameters if entry.parameters.get("properties") else parameters
        tools[called] = entry.model_copy(
            update={
                "name": called,
                "description": description[:MAX_DESCRIPTION],
                "parameters": parameters,
                "mcp": mcp.model_copy(update={"tool": name, "only": None}),
            }
        )
    return tools


def _names(key: str, name: str) -> Iterator[str]:
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name) or "tool"
    numbered = (f"mcp{number}_{plain}" for number in count(2))
    cut = (each[:MAX_NAME] for each in chain((plain, f"{key}_{plain}"), numbered))
    return (each for each in cut if not _RESERVED.fullmatch(each))
