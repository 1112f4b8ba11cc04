"""Studio's Import. A Retell or Vapi export becomes native text, and any other file is kept."""

import json
from collections.abc import Sequence

from pydantic import BaseModel, Field

from segue.agent.problems import errors_in
from segue.agent.schema import Schema
from segue.errors import SegueError
from segue.formats.document import MAX_BYTES, parse_document
from segue.formats.exports import vendor_of
from segue.formats.exports.files import import_files
from segue.formats.to_yaml import as_yaml
from segue.registry.definition import Malformed

MAX_FILES = 300
_MAX_ERRORS = 20


class File(Schema):
    name: str = Field(max_length=255)
    text: str


class Imported(BaseModel):
    text: str
    vendor: str | None = None
    notes: list[str] = []


def _is_export(text: str) -> bool:
    """Exports are JSON, which is far quicker to read than YAML with its line numbers."""
    try:
        return vendor_of(json.loads(text.removeprefix("\ufeff"))) is not None
    except (ValueError, RecursionError):
        return False


def read_files(files: Sequence[File]) -> Imported:
    if len(files) == 1 and not _is_export(files[0].text):
        return Imported(text=files[0].text)
    if sum(len(file.text.encode(errors="replace")) for file in files) > MAX_BYTES:
        raise Malformed(f"The files are larger than the limit of {MAX_BYTES:,} bytes in all.")
    try:
        read = [(f.name, parse_document(f.text.removeprefix("\ufeff"), f.name)) for f in files]
    except SegueError as error:
        raise Malformed(str(error)) from None
    if not any(vendor_of(document.data) for _, document in read):
        raise Malformed("Choose one file. Only a Retell or Vapi export can have several.")
    made = import_files(read)
    if errors := errors_in(made.problems):
        raise Malformed("\n".join(made.report(errors[:_MAX_ERRORS])))
    notes = [line.replace(": warning: ", ": ", 1) for line in made.report(made.problems)]
    # A note may quote the file, and a line break in it would end the comment.
    comments = ["".join(each if each.isprintable() else " " for each in note) for note in notes]
    listed = "".join(f"# {each}\n" for each in comments)
    ending = f"\n# Changed or lost in the import from {made.vendor}:\n{listed}" if notes else ""
    return Imported(text=as_yaml(made.agent) + ending, vendor=made.vendor, notes=notes)
