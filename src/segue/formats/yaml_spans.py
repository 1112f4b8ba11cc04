"""Where each value of a YAML text is written. ruamel's own nodes do not say where an alias is."""

from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import events, nodes
from ruamel.yaml.composer import Composer

from segue.formats.document import new_loader


@dataclass
class Span:
    start: int
    """At its anchor or tag, if it has one."""
    end: int = 0
    """After its last character, before any comment."""
    value: Any = None
    anchor: str | None = None
    alias: str | None = None
    style: str | None = None
    """A scalar's quote, `|` or `>`; or a collection's `flow` or `block`."""
    inside: int = 0
    """After a flow collection's opening bracket."""
    children: list["Span"] = field(default_factory=list)
    """A sequence's items, or a mapping's keys and values in turn."""
    merges: bool = False
    """It is the key `<<`."""


def spans_of(text: str) -> Span:
    """`text` must be one that `parse_document` accepts."""
    top = Span(0)
    open_spans, composed = [top], list[tuple[Span, nodes.Node]]()

    class Recorder(Composer):
        def compose_node(self, parent: Any, index: Any) -> Any:
            event = self.parser.peek_event()
            span = Span(event.start_mark.index, event.end_mark.index)
            open_spans[-1].children.append(span)
            open_spans.append(span)
            node = super().compose_node(parent, index)
            open_spans.pop()
            _measure(span, event, node, text)
            composed.append((span, node))
            return node

    yaml = new_loader()
    yaml.Composer = Recorder
    # JSON allows tabs between values, which YAML does not.
    yaml.compose(text.replace("\t", " ") if is_json_like(text) else text)
    for span, node in composed:
        if not span.merges:
            span.value = yaml.constructor.construct_object(node, deep=True)
    return top.children[0]


def is_json_like(text: str) -> bool:
    return text.lstrip().startswith("{")


def _measure(span: Span, event: Any, node: Any, text: str) -> None:
    if isinstance(event, events.AliasEvent):
        span.alias = event.anchor
        return
    span.anchor, span.merges = event.anchor, node.tag == "tag:yaml.org,2002:merge"
    if isinstance(event, events.ScalarEvent):
        span.style = event.style
        span.end = span.start + len(text[span.start : span.end].rstrip(" \n"))
    elif event.flow_style:
        span.style, span.inside, span.end = "flow", event.end_mark.index, node.end_mark.index
    else:
        span.style = "block"
    for key, value in zip(span.children[::2], span.children[1::2], strict=False):
        if isinstance(event, events.MappingStartEvent) and value.start == value.end:
            # The parser puts a value that was left out at whatever follows it.
            rest = text[key.end : value.end]
            colon = rest.index(":") + 1 if rest.lstrip().startswith(":") else 0
            value.start = value.end = key.end + colon
    if span.style == "block":
        span.end = span.children[-1].end
