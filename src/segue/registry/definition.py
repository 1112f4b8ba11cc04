"""An agent as it was submitted, and the result of compiling it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from segue import formats
from segue.agent.model import Agent
from segue.agent.problems import Problem, errors_in
from segue.errors import SegueError
from segue.formats.document import MAX_BYTES
from segue.formats.to_yaml import as_yaml
from segue.formats.yaml_rewrite import rewrite
from segue.store.columns import dumps
from segue.store.definitions import Document


class Invalid(SegueError):
    """A well-formed request breaks a rule."""

    def __init__(self, summary: str, problems: Iterable[Problem] = ()) -> None:
        self.summary = summary
        self.problems = errors_in(problems)[: formats.MAX_REPORTED]
        listed = "; ".join(map(str, self.problems[:10]))
        super().__init__(f"{summary}: {listed}" if listed else summary)


class Malformed(Invalid):
    """A document breaks the rules of its own format."""


@dataclass(frozen=True)
class Definition:
    format: str
    document: Document
    text: str | None = None
    """The document as somebody wrote it, with its comments and anchors."""

    @classmethod
    def of(cls, document: Document, text: str | None = None) -> "Definition":
        return cls(formats.detect(document), document, text)

    @classmethod
    def load(cls, stored: Document) -> "Definition":
        return cls(**stored)

    def stored(self) -> Document:
        return {key: value for key, value in vars(self).items() if value is not None}

    def as_text(self) -> str:
        return self.text or as_yaml(self.document)

    def laid_out_as(self, text: str | None) -> "Definition":
        """With `text` as its own, changed only where this document differs. It takes a while."""
        editable = text and len(dumps(self.document)) <= MAX_BYTES
        return replace(self, text=rewrite(text, self.document) if text and editable else None)

    def patched(self, patch: Mapping[str, Any]) -> "Definition":
        document = merge(self.document, patch)
        # "native" may only mean that the document had no vendor's keys before the patch.
        form = formats.detect(document) if self.format == "native" else self.format
        return replace(self, format=form, document=document)


@dataclass(frozen=True)
class Compiled:
    agent: Agent
    """With errors, it is only what could be read."""
    problems: list[Problem]
    """From the document alone. With an error here, it is not saved even as a draft."""
    obstacles: list[Problem]
    """From what else is stored, and from the settings. An error here stops a publish."""
    tools: dict[str, int]
    """The version of each stored tool that it has pinned."""

    @property
    def errors(self) -> list[Problem]:
        return errors_in([*self.problems, *self.obstacles])

    @property
    def warnings(self) -> list[Problem]:
        return [each for each in (*self.problems, *self.obstacles) if each.level == "warning"]


def merge(document: Any, patch: Any) -> Any:
    """Absent keys stay, null clears, objects merge, and lists replace (RFC 7386)."""
    if not isinstance(patch, Mapping):
        return patch
    merged = dict(document) if isinstance(document, Mapping) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged
