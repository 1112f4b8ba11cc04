"""Translates an export, with the other files that it names by id."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, errors_in
from segue.formats import retell, vapi
from segue.formats.document import MAX_BYTES, Document, read_document
from segue.formats.exports import RETELL, exports_in, vendor_of
from segue.formats.exports.builder import Builder
from segue.formats.exports.part import Part, Reading
from segue.formats.exports.secrets import REMOVED
from segue.formats.exports.variables import Names
from segue.formats.translation import Native, read_native

MAX_LISTED = 1000
MAX_NEIGHBOURS = 200
_ID_KEYS = ("id", "llm_id", "conversation_flow_id")
_KEY_REMOVED = "held a key, which was removed; only a request can use a secret"

File = tuple[str, Document]
"""A file's name, and what it holds."""


@dataclass(frozen=True)
class Import:
    vendor: str
    document: Native
    agent: Agent
    """With errors, it is only what could be read."""
    problems: list[Problem]
    """Each place starts with the number of its file."""
    files: Sequence[File]
    origins: Mapping[Place, Place]
    missing: Sequence[str]

    def report(self, problems: Sequence[Problem]) -> list[str]:
        """One line for each, in the order of the files. A place may also be a native one."""
        placed = [_in_source(self.origins, each) for each in problems]
        shown = sorted(placed, key=lambda each: each.level != "error")[:MAX_LISTED]
        lines = []
        for each in sorted(shown, key=lambda each: self._line(each.place)):
            (number, line), inside = self._line(each.place), replace(each, place=each.place[1:])
            lines.append(f"{self.files[number][0]}:{line}: {each.level}: {inside}")
        if hidden := len(problems) - len(shown):
            lines.append(f"{self.files[0][0]}: and {hidden} more")
        return lines

    def _line(self, place: Place) -> tuple[int, int]:
        return int(place[0]), self.files[int(place[0])][1].line(place[1:])


def import_files(files: Sequence[File]) -> Import:
    """The files describe one agent between them. At least one must be an export."""
    vendor = next(filter(None, (vendor_of(document.data) for _, document in files)))
    module = retell if vendor == RETELL else vapi
    known = Names()
    # A prompt may read a variable before the node that writes it, and how a node writes one depends
    # on whether a later edge compares it. So each pass starts from what the last one found.
    for _ in range(3):
        reading, builder = Reading(), Builder(module.BUILT_IN, known)
        builder.agent["name"] = Path(files[0][0]).stem
        module.translate(builder, list(_entries(reading, files)))
        document, known = builder.document(), builder.variables.found
    agent, found = read_native(document)
    problems = reading.problems
    if not errors_in(problems):
        found += (Problem(place, _KEY_REMOVED, "warning") for place in _struck(document, ()))
        problems += reading.unread(module.HARMLESS)
        problems += (_in_source(builder.origins, each) for each in found)
    problems = [replace(each, message=builder.secrets.strike(each.message)) for each in problems]
    unique = list(dict.fromkeys(errors_in(problems) or problems))
    return Import(vendor, document, agent, unique, files, builder.origins, builder.missing)


def import_path(path: Path, document: Document, others: Sequence[Path]) -> Import:
    """What it names by id is sought in `others`, and then in the JSON files of its own folder."""
    files = [(str(path), document), *((str(each), read_document(each)) for each in others)]
    seen = {each.resolve() for each in (path, *others)}
    # An assistant that is found may name tools in turn.
    while (result := import_files(files)).missing:
        beside = sorted(islice(path.parent.glob("*.json"), MAX_NEIGHBOURS))
        if not (found := holding([p for p in beside if p.resolve() not in seen], result.missing)):
            break
        seen |= {each.resolve() for each in found}
        files += [(str(each), read_document(each)) for each in found]
    return result


def holding(paths: Sequence[Path], ids: Sequence[str]) -> list[Path]:
    """Those that are the export of something with one of the ids."""
    found = []
    for path in paths:
        with suppress(OSError, ValueError, RecursionError):
            if path.is_file() and path.stat().st_size <= MAX_BYTES:
                inside = exports_in(json.loads(path.read_bytes()))
                entries = (entry for _, entry, _ in inside if isinstance(entry, dict))
                if any(entry.get(key) in ids for entry in entries for key in _ID_KEYS):
                    found.append(path)
    return found


def _struck(value: object, place: Place) -> Iterator[Place]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _struck(each, (*place, key))
    elif isinstance(value, str) and REMOVED in value:
        yield place


def _in_source(origins: Mapping[Place, Place], problem: Problem) -> Problem:
    native = problem.place
    if native and isinstance(native[0], int):
        return problem
    starts = (native[:length] for length in range(len(native), -1, -1))
    place = next((origins[start] for start in starts if start in origins), (0,))
    return replace(problem, place=place, message=f"as {problem}" if native else problem.message)


def _entries(reading: Reading, files: Sequence[File]) -> Iterator[Part]:
    for number, (_, document) in enumerate(files):
        for inside, data, _ in exports_in(document.data):
            place = (number, *inside)
            if not isinstance(data, Mapping):
                reading.problems.append(Problem(place, "should be a mapping of keys to values"))
                continue
            around = document.data
            for depth, key in enumerate(inside, 1):  # So that the rest of a wrapper is listed.
                if isinstance(around, Mapping):
                    reading.part(around, place[:depth]).read.add(str(key))
                around = around[key]
            yield reading.part(data, place)
