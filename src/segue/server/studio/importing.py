"""Studio's Import. A Retell or Vapi export becomes native text, and any other agent keeps its own.

An agent's knowledge files are written into it, since the server reads no file for a client.
"""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import Base64Bytes, BaseModel, Field

from segue.agent.model import Agent
from segue.agent.problems import errors_in
from segue.agent.schema import Schema
from segue.agent.tools import Source
from segue.errors import SegueError
from segue.formats import knowledge
from segue.formats.document import MAX_BYTES, parse_document
from segue.formats.exports import vendor_of
from segue.formats.exports.files import import_files
from segue.formats.to_yaml import as_yaml
from segue.registry.definition import Definition, Malformed

MAX_FILES = 300
_MAX_ERRORS = 20
_AGENT_SUFFIXES = (".yaml", ".yml", ".json")


class File(Schema):
    name: str = Field(max_length=255)
    text: str = ""
    data: Base64Bytes | None = None
    """In place of `text`, for a file that may be a PDF."""


class Companion(BaseModel):
    name: str
    text: str


class Imported(BaseModel):
    text: str
    name: str = "agent"
    """Used if the text has none."""
    others: list[Companion] = []
    """The agents that came with it, such as its delegates."""
    vendor: str | None = None
    notes: list[str] = []


def read_files(files: Sequence[File]) -> Imported:
    agents = [f for f in files if len(files) == 1 or f.name.lower().endswith(_AGENT_SUFFIXES)]
    if sum(len(file.text.encode(errors="replace")) for file in files) > MAX_BYTES:
        raise Malformed(f"The files are larger than the limit of {MAX_BYTES:,} bytes in all.")
    try:
        read = [(f.name, parse_document(f.text.removeprefix("\ufeff"), f.name)) for f in agents]
    except SegueError as error:
        raise Malformed(str(error)) from None
    if not any(vendor_of(document.data) for _, document in read):
        return _kept(
            [(file, each.data) for file, (_, each) in zip(agents, read, strict=True)], files
        )
    made = import_files(read)
    if errors := errors_in(made.problems):
        raise Malformed("\n".join(made.report(errors[:_MAX_ERRORS])))
    notes = [line.replace(": warning: ", ": ", 1) for line in made.report(made.problems)]
    # A note may quote the file, and a line break in it would end the comment.
    comments = ["".join(each if each.isprintable() else " " for each in note) for note in notes]
    listed = "".join(f"# {each}\n" for each in comments)
    ending = f"\n# Changed or lost in the import from {made.vendor}:\n{listed}" if notes else ""
    text = as_yaml(made.agent) + ending
    return Imported(text=text, name=Path(agents[0].name).stem, vendor=made.vendor, notes=notes)


def text_of(file: File) -> str:
    """A knowledge file's text, read as `segue serve` reads one from disk."""
    name = "document.pdf" if file.name.lower().endswith(".pdf") else "document"
    with TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(file.text.encode() if file.data is None else file.data)
        holder = Agent(name="holder", knowledge=(Source(file=name),))
        read, problems = knowledge.attach(holder, Path(folder))
    if problems:
        raise Malformed(file.name + problems[0].message.removeprefix(name))
    return read.knowledge[0].text or ""


def _kept(agents: Sequence[tuple[File, Any]], files: Sequence[File]) -> Imported:
    """The agent with the most stages is the one to open."""
    if len(files) > 1:
        agents = [(f, data) for f, data in agents if ".test." not in f.name]
    if not agents:
        raise Malformed("None of the files is an agent. Choose its YAML or JSON file too.")
    made = []
    for file, data in sorted(agents, key=lambda each: -len(_owners(each[1]))):
        if not isinstance(data, dict):
            raise Malformed(
                f"{file.name} should hold an agent: a mapping with keys such as 'stages'"
            )
        name = data["name"] if isinstance(data.get("name"), str) else Path(file.name).stem
        made.append(Companion(name=name, text=_with_documents(file, data, files)))
    return Imported(text=made[0].text, name=made[0].name, others=made[1:])


def _owners(data: Any) -> list[dict[str, Any]]:
    stages = data.get("stages") if isinstance(data, dict) else None
    found = [data, *(stages.values() if isinstance(stages, dict) else ())]
    return [each for each in found if isinstance(each, dict)]


def _with_documents(agent: File, data: dict[str, Any], files: Sequence[File]) -> str:
    given, changed = {file.name: file for file in files}, False
    for sources in (owner.get("knowledge") for owner in _owners(data)):
        if not isinstance(sources, list):
            continue
        for index, source in enumerate(sources):
            own = source if isinstance(source, dict) else {"file": source}
            if not isinstance(path := own.get("file"), str):
                continue
            # A browser gives a file's name without its folder.
            if (name := PureWindowsPath(path).name) not in given:
                raise Malformed(f"{agent.name} names the knowledge file {path}. Choose that too.")
            rest = {key: value for key, value in own.items() if key != "file"}
            sources[index], changed = {"name": name, "text": text_of(given[name])} | rest, True
    if not changed:
        return agent.text
    return Definition.of(data).laid_out_as(agent.text.removeprefix("\ufeff")).as_text()
