"""`segue init`."""

import os
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import segue
from segue.errors import SegueError

EXAMPLES = Path(segue.__file__).with_name("examples")


class Example(StrEnum):
    clinic = "clinic"
    bank = "bank"
    restaurant = "restaurant"
    orders = "orders"
    northside = "northside"
    heating = "heating"


IN_FOLDER = {
    Example.orders: ("segue check agent.yaml", "segue chat agent.yaml"),
    Example.heating: ("segue test", "python backend.py &", "segue serve agent.yaml reminder.yaml"),
    Example.northside: (
        "python backend.py &",
        "# Name a model that is good with tools in segue.toml. Then:",
        "segue serve agent.yaml disputes.yaml",
    ),
}


def init(
    path: Annotated[
        Path | None,
        typer.Argument(help="The file to create, or the folder for an example that has several."),
    ] = None,
    example: Annotated[Example, typer.Option(help="The example to start from.")] = Example.clinic,
) -> None:
    """Write a working agent to start from."""
    if example in IN_FOLDER:
        path = path or Path(example.value)
        if path.suffix in (".yaml", ".yml", ".json"):
            raise SegueError(f"{path}: the {example} example has several files; name a folder")
        files = {
            path / each.name: each for each in (EXAMPLES / example).iterdir() if each.is_file()
        }
        steps = [f"cd {shlex.quote(str(path))}", *IN_FOLDER[example]]
    else:
        path = path or Path()
        if path.is_dir() or not path.suffix:
            path /= "agent.yaml"
        files = {path: EXAMPLES / f"{example}.yaml"}
        commands = ("check", "chat", "talk", "serve")
        steps = [f"segue {command} {shlex.quote(str(path))}" for command in commands]
    _copy(files)
    typer.echo("\n  ".join([f"Wrote {path}. Next:", *steps]))


def _copy(files: dict[Path, Path]) -> None:
    if taken := sorted(filter(os.path.lexists, files)):
        raise SegueError(f"{taken[0]}: already exists; name another place")
    for target, source in files.items():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as new:
                new.write(source.read_bytes())
        except OSError as error:
            raise SegueError(f"{error.filename or target}: {error.strerror}") from None
