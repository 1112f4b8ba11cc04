"""The examples that ship with Segue, as agents to start from."""

from pathlib import Path

import segue
from segue.server.studio.importing import File, Imported, read_files
from segue.store.errors import NotFound

_FOLDER = Path(segue.__file__).with_name("examples")


def paths() -> dict[str, list[Path]]:
    """Each example's agents and knowledge files."""
    found = {path.stem: [path] for path in _FOLDER.glob("*.yaml") if ".test." not in path.name}
    for folder in (path.parent for path in _FOLDER.glob("*/agent.yaml")):
        found[folder.name] = sorted([*folder.glob("*.yaml"), *folder.glob("*.md")])
    return found


def read(name: str) -> Imported:
    if not (files := paths().get(name)):
        raise NotFound("There is no such example.")
    return read_files([File(name=path.name, text=path.read_text("utf-8")) for path in files])
