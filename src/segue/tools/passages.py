"""Cuts a document into short passages, along its headings, paragraphs, lists and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from segue.audio.sentences import MAX_CHARS, sentences

MAX_CHARACTERS = MAX_CHARS
MAX_HEADING = 80
SHORT_CHARACTERS = 60

_LIST_ITEM_END = re.compile(r"(?<=;)\s+(?=[^a-z])")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*\n(?:.+\n){0,50}?---\n")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_MARKUP = re.compile(r"\*\*|`|</?[a-zA-Z][a-z0-9]*(?: [^<>]*)?/?>")


@dataclass(frozen=True, slots=True)
class Passage:
    heading: str
    text: str

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


def passages(document: str, language: str | None = None) -> list[Passage]:
    found: list[Passage] = []
    for heading, block in _blocks(document):
        for index, piece in enumerate(_pieces(block, language)):
            last = found[-1] if found and found[-1].heading == heading else None
            # A paragraph starts a new passage, unless the last one is too short to stand alone.
            joins = last and (index or len(last.text) < SHORT_CHARACTERS)
            if last and joins and len(last.text) + len(piece) < MAX_CHARACTERS:
                found[-1] = Passage(heading, f"{last.text} {piece}")
            else:
                found.append(Passage(heading, piece))
    return list(dict.fromkeys(found))


def _pieces(block: str, language: str | None) -> Iterator[str]:
    for part in _LIST_ITEM_END.split(block):
        yield from filter(None, map(str.strip, sentences(part, language)))


def _blocks(document: str) -> Iterator[tuple[str, str]]:
    """Each paragraph, list item and table row, with the headings that it stands under."""
    document = _FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", document).replace("\xa0", " "))
    tokens = MarkdownIt().enable("table").disable("inline").parse(document)
    trail: dict[int, str] = {}
    columns: list[str] = []
    cells: list[str] = []
    lead = ""
    for index, token in enumerate(tokens):
        text = "" if token.content.startswith("<!--") else _plain(token.content)
        opener = tokens[index - 1]
        after = tokens[index + 2] if index + 2 < len(tokens) else opener
        # The title names the whole document, so it tells no passage from another.
        heading = ", ".join([each for level, each in trail.items() if level > 1][-2:])
        heading = heading or trail.get(1, "")
        if token.type == "table_open":
            columns = []
        elif token.type == "inline" and opener.type in ("th_open", "td_open"):
            (columns if opener.type == "th_open" else cells).append(text)
        elif token.type == "tr_close" and cells:
            named = (f"{c}: {v}" if c else v for c, v in zip(columns, cells, strict=False) if v)
            yield heading, "; ".join(named) + "."
            cells = []
        elif token.type == "inline" and opener.type == "heading_open":
            level, lead = int(opener.tag[1]), ""
            trail = {n: each for n, each in trail.items() if n < level}
            trail[level] = text[:MAX_HEADING]
            bare = after.type == "heading_open" and int(after.tag[1]) <= level
            if bare or len(text) > MAX_HEADING:
                yield "", text
        elif token.type == "inline" and token.level > 1:
            ended = text if text.endswith(tuple(".!?:;")) else f"{text};"
            yield ", ".join(filter(None, (heading, lead))), ended
        elif text:
            lead = ""
            if len(text) <= MAX_HEADING and text.endswith(":") and after.type.endswith("list_open"):
                lead = text[:-1]
            else:
                yield heading, text


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", _LINK.sub(r"\1", text)).split())
