"""Reads the documents that an agent's file names, so that the agent holds their text."""

import logging
import stat
import unicodedata
from pathlib import Path
from typing import Any

from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.agent.tools import Source

MAX_FILE_BYTES = 20_000_000
MAX_CHARACTERS = 2_000_000
NOT_TEXT = "not UTF-8 text, or a PDF whose name ends in .pdf; save it as one of those"


def attach(agent: Agent, folder: Path) -> tuple[Agent, list[Problem]]:
    problems: list[Problem] = []
    for place, owner in agent.owners():
        sources = list(owner.knowledge)
        for index, source in enumerate(sources):
            if source.file is None or source.text is not None:
                continue
            try:
                text = _read(folder / source.file)
                sources[index] = Source(name=source.name or Path(source.file).name, text=text)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or error
                problems.append(Problem((*place, "knowledge", index), f"{source.file}: {cause}"))
        if sources:
            filled = owner.model_copy(update={"knowledge": tuple(sources)})
            if place:
                agent = agent.model_copy(update={"stages": {**agent.stages, str(place[1]): filled}})
            else:
                agent = agent.model_copy(update={"knowledge": filled.knowledge})
    return agent, problems


def inline(document: dict[str, Any], agent: Agent) -> dict[str, Any]:
    """`document`, with the texts that `attach` read in place of its `knowledge` file names."""
    if not any(owner.knowledge for _, owner in agent.owners()):
        return document
    whole = agent.document()
    if stages := document.get("stages"):
        filled = {name: _with_texts(stage, whole["stages"][name]) for name, stage in stages.items()}
        document = document | {"stages": filled}
    return _with_texts(document, whole)


def _with_texts(written: dict[str, Any], read: dict[str, Any]) -> dict[str, Any]:
    return written | {"knowledge": read["knowledge"]} if read.get("knowledge") else written


def _read(path: Path) -> str:
    facts = path.stat()
    if not stat.S_ISREG(facts.st_mode):
        raise ValueError("not a file; name each document on its own")
    if facts.st_size > MAX_FILE_BYTES:
        raise ValueError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        text = _pdf_text(path) if path.suffix.lower() == ".pdf" else path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(NOT_TEXT) from None
    if "\0" in text or text.startswith(("{\\rtf", "%PDF-")):
        raise ValueError(NOT_TEXT)
    if not text.strip():
        raise ValueError("has no text to search; a scan needs text recognition first")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"holds more than the limit of {MAX_CHARACTERS:,} characters")
    return text


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    text = ""
    try:
        for page in PdfReader(path).pages:
            text += _paragraphs(page.extract_text().replace("\0", ""))
            if len(text) > MAX_CHARACTERS:
                break
    except FileNotDecryptedError:
        raise ValueError("is locked with a password; save a copy without one") from None
    except Exception as error:  # A damaged file can raise nearly anything.
        raise ValueError(f"cannot be read as a PDF: {error}") from None
    # Ligatures become letters, and half a surrogate pair could not be stored.
    return unicodedata.normalize("NFKC", text.encode(errors="replace").decode())


def _paragraphs(page: str) -> str:
    """A PDF marks no paragraphs, so a line that stops well short of the margin ends one."""
    lines = [line.strip() for line in page.splitlines()]
    full = 0.75 * max(map(len, lines), default=0)
    return "".join(line + ("\n" if len(line) > full else "\n\n") for line in lines) + "\n"
