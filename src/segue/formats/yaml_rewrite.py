"""Changes a YAML text so that it holds other data, and leaves the rest of it as it was written.

ruamel's round trip would indent and space the whole text in its own way, and would carry a change
to an anchored value into every alias. Here such an alias is written out, with the value it had.
"""

import json
import re
import textwrap
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from segue.errors import SegueError
from segue.formats.document import parse_document
from segue.formats.to_yaml import as_flow_yaml, as_yaml
from segue.formats.yaml_spans import Span, is_json_like, spans_of

_COMMENT = re.compile(r"[ \t]+#.*")
_DASH = re.compile(r"#.*|&\S+|(-)(?=\s|$)")
_QUOTED = {'"': DoubleQuotedScalarString, "'": SingleQuotedScalarString}


def rewrite(text: str, data: dict[str, Any]) -> str | None:
    """`text`, changed to hold `data` in its order. None if its layout does not allow that."""
    # A block of text can depend on what follows it. So if need be, write again those with open
    # ends (`|+`, or no last line break), and then quote new text, which can swallow no comment.
    for open_ends, blocks in ((True, True), (False, True), (False, False)):
        with suppress(SegueError):
            written = _Writer(text, open_ends=open_ends, blocks=blocks).document(data)
            if _same(parse_document(written, "text").data, data):
                return written
    return None


@dataclass
class _Entry:
    """A key with its value, or an item of a sequence."""

    key: Span | None
    value: Span
    start: int = 0
    """At the key, the dash, or a flow sequence's item."""
    end: int = 0
    """In a block, at the end of its last line."""
    before: str = ""
    """The text since the last entry: in a block, its own comments and indentation."""


_Planned = tuple[_Entry | None, str | None, Any]
"""The old entry that it takes the place of, if any; its key, in a mapping; and its value."""


class _Writer:
    """Writes the new text from start to end, and holds the anchors that it has written so far."""

    def __init__(self, text: str, *, open_ends: bool, blocks: bool) -> None:
        self._text, self._open_ends, self._blocks = text, open_ends, blocks
        self._json = is_json_like(text)
        self._anchors: dict[str, Any] = {}

    def document(self, data: dict[str, Any]) -> str:
        root = spans_of(self._text)
        if _same(root.value, data):
            return self._text
        if root.style == "block" and data:
            body, end = self._block(root, data, root.start), self._line_end(root.end)
        else:
            body, end = self._in_flow(root, data), root.end
        return self._text[: root.start] + body + self._text[end:]

    def _kept(self, span: Span, new: Any) -> str | None:
        """A value that is not a block collection, if it need not be written afresh."""
        if span.alias:
            fits = span.alias in self._anchors and _same(self._anchors[span.alias], new)
        elif span.style == "flow" and type(span.value) is type(new) and span.children and new:
            # A lone pair in a flow sequence has no braces, so it cannot take a second key.
            if span.inside > span.start:
                return self._flow(span, new)
            plain = not any(each.alias or each.anchor or each.children for each in span.children)
            fits = plain and _same(span.value, new)
        elif span.style in ("|", ">") and not self._open_ends:
            ends_open = self._line_end(span.end) == len(self._text) or span.value.endswith("\n\n")
            fits = not ends_open and _same(span.value, new)
        else:
            fits = _same(span.value, new)
        return self._text[span.start : span.end] if fits else None

    def _in_flow(self, span: Span, new: Any) -> str:
        kept = self._kept(span, new)
        if kept is None:
            kept = _anchor(span).lstrip() + " " * bool(span.anchor) + self._one_line(span, new)
        self._define(span, new)
        return kept

    def _flow(self, span: Span, new: Any) -> str:
        entries, parts = self._entries(span, span.inside), []
        last = entries[-1].before
        spare = "," + last[last.rindex("\n") :] if "\n" in last else ", "
        for index, (old, key, value) in enumerate(self._plan(entries, new)):
            parts.append(entries[index].before if index < len(entries) else spare)
            text = self._in_flow(old.value, value) if old else self._one_line(None, value)
            if old and old.key and (old.value.start < old.value.end or not text):
                text = self._key(old, key) + self._text[old.key.end : old.value.start] + text
            elif key is not None:
                text = f"{self._key(old, key)}: {text}"
            parts.append(text)
        opening, closing = (span.start, span.inside), (entries[-1].end, span.end)
        return self._text[slice(*opening)] + "".join(parts) + self._text[slice(*closing)]

    def _block(self, span: Span, new: Any, start: int) -> str:
        """The text from `start` to the end of the collection's last line."""
        entries = self._entries(span, start)
        first = entries[0]
        column = first.start - self._text.rfind("\n", 0, first.start) - 1
        # The first entry may share a line with its parent's dash, or begin the document.
        shares_line = not first.before.startswith("\n")
        opening, new_line = first.before if shares_line else "", "\n" + " " * column
        if shares_line:
            first.before = new_line
        body = "".join(
            old.before + self._in_block(old, key, value, column)
            if old
            else new_line + self._afresh(None, key, value, column)
            for old, key, value in self._plan(entries, new)
        )
        return opening + body.lstrip() if shares_line else body

    def _in_block(self, old: _Entry, key: str | None, new: Any, column: int) -> str:
        span, text = old.value, self._text
        head, after_head = ("-", old.start + 1)
        if old.key:
            head, after_head = self._key(old, key), old.key.end
        if span.style == "block" and type(span.value) is type(new) and new:
            inside = min(self._line_end(after_head), self._first_start(span))
            written = head + text[after_head:inside] + self._block(span, new, inside)
        elif span.style != "block" and (kept := self._kept(span, new)) is not None:
            written = head + text[after_head : span.start] + kept + text[span.end : old.end]
        else:
            written = self._afresh(old, key, new, column)
        self._define(span, new)
        return written

    def _afresh(self, old: _Entry | None, key: str | None, new: Any, column: int) -> str:
        """A whole entry of a block, with the old one's anchor, quotes and comment."""
        span = old.value if old else None
        if self._blocks and not (span and span.style == "flow" and span.children):
            nested = as_yaml({"k": _styled(span, new)}).removeprefix("k:").rstrip("\n")
        else:
            nested = " " + self._one_line(span, new)
        first, *rest = nested.split("\n")
        comment = self._comment(old) if old else ""
        if key is None and not (first or comment or _anchor(span)):
            first, *rest = textwrap.indent(textwrap.dedent("\n".join(rest)), "  ").split("\n")
            first = first[1:]
        head = "-" if key is None else self._key(old, key) + ":"
        lines = (line and " " * column + line for line in rest)
        return "\n".join([head + _anchor(span) + first + comment, *lines])

    def _comment(self, old: _Entry) -> str:
        line = self._text[old.value.end : old.end]
        if old.value.style in ("block", "|", ">"):
            start = old.key.end if old.key else old.start
            line = self._text[start : self._line_end(start)]
        return found[0] if (found := _COMMENT.search(line)) else ""

    def _key(self, old: _Entry | None, key: str | None) -> str:
        if old and old.key and _name(old.key) == key:
            self._define(old.key, old.key.value)
            return self._text[old.key.start : old.key.end]
        return self._one_line(None, key)

    def _one_line(self, span: Span | None, value: Any) -> str:
        if self._json:
            return json.dumps(value, ensure_ascii=False)
        return as_flow_yaml(_styled(span, value))

    def _define(self, span: Span, value: Any) -> None:
        if span.anchor:
            self._anchors[span.anchor] = value

    def _entries(self, span: Span, start: int) -> list[_Entry]:
        children = span.children
        if isinstance(span.value, dict):
            entries = list(map(_Entry, children[::2], children[1::2]))
        else:
            entries = [_Entry(None, child) for child in children]
        for entry in entries:
            entry.start, entry.end = (entry.key or entry.value).start, entry.value.end
            if span.style == "block":
                entry.end = self._line_end(entry.end)
                if not entry.key:
                    entry.start = self._dash(max(start, span.start))
            entry.before, start = self._text[start : entry.start], entry.end
        return entries

    def _first_start(self, span: Span) -> int:
        is_mapping = isinstance(span.value, dict)
        return span.children[0].start if is_mapping else self._dash(span.start)

    def _dash(self, start: int) -> int:
        """The next dash that begins an item, past any comments and anchors."""
        return next(found.start() for found in _DASH.finditer(self._text, start) if found[1])

    def _line_end(self, index: int) -> int:
        end = self._text.find("\n", index)
        return len(self._text) if end < 0 else end

    def _plan(self, entries: list[_Entry], new: Any) -> list[_Planned]:
        if isinstance(new, list):
            return _plan_sequence(entries, new)
        named = {_name(entry.key): entry for entry in entries if entry.key}
        merge = next((entry for entry in entries if entry.key and entry.key.merges), None)
        if merge and (merged := self._merged(merge.value)) is not None:
            value, inherited = merged
            if list(new)[: len(inherited)] == list(inherited):
                own = [key for key in new if key not in named]
                own = [k for k in own if k not in inherited or not _same(inherited[k], new[k])]
                keys = [key for key in named if key in new or named[key] is merge] + own
                return [(named.get(key), key, new.get(key, value)) for key in keys]
        gone, added = named.keys() - new.keys() - {"<<"}, new.keys() - named.keys()
        if len(gone) == len(added) == 1:
            was, now = named[gone.pop()], added.pop()
            if isinstance(was.value.value, dict | None) and isinstance(new[now], dict):
                named[now] = was  # A stage that has been renamed keeps its comments.
        return [(named.get(key), key, value) for key, value in new.items()]

    def _merged(self, span: Span) -> tuple[Any, dict[str, Any]] | None:
        """The value of a `<<` key by now, and the keys that it brings, unless an anchor is gone."""
        listed = isinstance(span.value, list) and not span.alias
        sources = [
            self._anchors.get(each.alias) if each.alias else each.value
            for each in (span.children if listed else [span])
        ]
        mappings = [each for each in sources if isinstance(each, dict)]
        if len(mappings) < len(sources):
            return None
        inherited = {key: value for each in reversed(mappings) for key, value in each.items()}
        return (mappings if listed else mappings[0]), inherited


def _plan_sequence(entries: list[_Entry], new: list[Any]) -> list[_Planned]:
    """An item keeps the entry that has its value or, failing that, a free one at its index."""
    by_value = defaultdict[str, deque[int]](deque)
    for index, entry in enumerate(entries):
        by_value[json.dumps(entry.value.value)].append(index)
    found = [same.popleft() if (same := by_value[json.dumps(item)]) else None for item in new]
    free = set(range(len(entries))).difference(found)
    found = [index if at is None and index in free else at for index, at in enumerate(found)]
    return [
        (None if at is None else entries[at], None, item)
        for at, item in zip(found, new, strict=True)
    ]


def _name(key: Span) -> str:
    """A key as JSON has it, where a number is text too."""
    if key.merges:
        return "<<"
    return key.value if isinstance(key.value, str) else json.dumps(key.value)


def _anchor(span: Span | None) -> str:
    return f" &{span.anchor}" if span and span.anchor else ""


def _styled(span: Span | None, value: Any) -> Any:
    quoted = span and _QUOTED.get(span.style or "")
    return quoted(value) if quoted and isinstance(value, str) and value.isprintable() else value


def _same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells `true` from 1, and counts the order of keys."""
    return json.dumps(one) == json.dumps(other)
