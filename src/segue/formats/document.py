"""A YAML or JSON file as plain data that still knows its line numbers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from segue.agent.problems import Place
from segue.errors import SegueError

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 100_000
_NOT_JSON = {"``": "remove the Markdown fence"} | dict.fromkeys(("//", "/*"), "remove the comment")


class _Constructor(SafeConstructor):
    """Keeps a date as the text that was written, since JSON has no dates."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


@dataclass(frozen=True)
class Document:
    data: Any
    root: nodes.Node | None
    text: str = ""
    """As it was written, but with plain line ends."""

    def line(self, place: Place) -> int:
        """The line of `place`, or of its nearest parent that is in the file."""
        node, line = self.root, self.root.start_mark.line if self.root else 0
        for part in place:
            if isinstance(node, nodes.MappingNode):
                found = [pair for pair in node.value if pair[0].value == str(part)]
            elif isinstance(node, nodes.SequenceNode) and isinstance(part, int):
                found = [(item, item) for item in node.value[part : part + 1]]
            else:
                found = []
            if not found:
                break
            line, node = found[0][0].start_mark.line, found[0][1]
        return int(line) + 1

    def find(self, text: str) -> int:
        """The first line with a key or a value equal to `text`, or 1 if there is none."""
        found = [self.root] if self.root else []
        for node in found:
            if isinstance(node, nodes.CollectionNode):
                found += (
                    n for each in node.value for n in (each if type(each) is tuple else [each])
                )
        lines = (node.start_mark.line + 1 for node in found if node.value == text)
        return int(min(lines, default=1))


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise SegueError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
        return parse_document(raw.decode("utf-8-sig"), str(path))
    except OSError as error:
        raise SegueError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise SegueError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None


def parse_document(text: str, name: str) -> Document:
    data, not_json, written = None, None, text.replace("\r\n", "\n")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        not_json = error
    if data is not None:
        # JSON allows tabs between values, which YAML does not. The lines stay the same.
        text = text.replace("\t", " ")
    yaml = new_loader()
    try:
        _check_size(text, name)
        root = yaml.compose(text)
        # Constructed for JSON too, because this is the step that finds duplicate keys.
        built = yaml.constructor.construct_document(root) if root else None
    except MarkedYAMLError as error:
        meant_as_json = text.lstrip().startswith("{") or name.lower().endswith(".json")
        if isinstance(not_json, json.JSONDecodeError) and meant_as_json:
            cause = _NOT_JSON.get(not_json.doc[not_json.pos : not_json.pos + 2], not_json.msg)
            raise SegueError(f"{name}:{not_json.lineno}: not valid JSON: {cause}") from None
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))[:300]
        if "found duplicate key" in cause:  # Its values may be secret.
            cause = cause.partition(" with value ")[0]
        elif "'\\t'" in cause:
            cause = "found a tab; indent with spaces"
        elif "'`'" in cause:
            cause = "found a backtick; remove the Markdown fence, or put quotes around the text"
        elif (nbsp := text.find(":\xa0")) >= 0 and text.count("\n", 0, nbsp) <= mark.line:
            line = text.count("\n", 0, nbsp) + 1
            cause += f"; line {line} has a no-break space after a colon, where a plain one goes"
        raise SegueError(f"{name}:{mark.line + 1}: not valid YAML: {cause}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        cause = f"holds the control character U+{error.character:04X}; remove it"
        raise SegueError(f"{name}:{line}: {cause}") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        raise SegueError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None
    return Document(built if data is None else data, root, written)


def new_loader() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return yaml


def _check_size(text: str, name: str) -> None:
    """Measure the document with its aliases expanded, before anything is built from it."""
    total = 0
    anchors: dict[str, tuple[int, int]] = {}
    stack: list[list[Any]] = []  # anchor, the total before it, the height of its contents
    for event in YAML(typ="safe", pure=True).parse(text):
        where = f"{name}:{event.start_mark.line + 1}"
        size = height = 0
        if isinstance(event, events.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            stack.append([event.anchor, total, 0])
            size = 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before, height = stack.pop()
            height += 1
            anchors[anchor] = (total - before, height)
        elif isinstance(event, events.ScalarEvent):
            # Long text counts for more, or aliases to it could get around the limit.
            size = 1 + len(event.value) // 100
            anchors[event.anchor] = (size, 0)
        elif isinstance(event, events.AliasEvent):
            if event.anchor not in anchors:
                raise SegueError(f"{where}: the alias *{event.anchor} names no finished anchor")
            size, height = anchors[event.anchor]
        total += size
        if stack:
            stack[-1][2] = max(stack[-1][2], height)
        if len(stack) + height > MAX_DEPTH:
            raise SegueError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels")
        if total > MAX_VALUES:
            raise SegueError(f"{where}: more than the limit of {MAX_VALUES:,} values")
