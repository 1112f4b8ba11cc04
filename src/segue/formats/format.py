"""What Segue needs to know about an agent format."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.formats.translation import StoredTools

Data = Mapping[str, Any]
"""A document as it was written. It may be invalid in any way."""

CERTAIN = 1000
"""A `detect` score that no count of keys can reach."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """One entry of the table of formats, `segue.formats.FORMATS`."""

    keys: Set[str]
    """Its top-level keys. Each one that no other format lists scores a point in detection."""
    detect: Callable[[Data], int] = lambda data: 0
    """Further points, for anything else that marks a document as this format."""
    translate: Callable[[Data, str, StoredTools], tuple[Agent, list[Problem]]]
    """Takes the document, a name to use if it has none, and the stored tools that it names."""
    reads_subagents: bool = False
    """Whether `translate` reads `subagents`. If not, they are added to the agent it returns."""
    tool_ids: Callable[[Data], Iterable[str]] = lambda data: ()
    """The ids of the stored tools that the document names."""
    pinned_tools: Callable[[Data], Iterable[dict[str, Any]]] = lambda data: ()
    """The document's own entries that have a `tool_id`, and may pin it with a `tool_version`."""
    chat_outlasts_end_call: bool = False
    """Whether `end_call` closes only a chat's window, so that the next message opens another."""
    stored_document: Callable[[Data, Agent], dict[str, Any]] = lambda data, agent: dict(data)
    """What to store for an agent that was read from a file.

    The API must be able to publish it again, so it cannot refer to other files.
    """
