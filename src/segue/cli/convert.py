"""`segue convert`."""

from pathlib import Path
from typing import Annotated

import typer

from segue.errors import SegueError
from segue.formats import check_file, to_yaml, translate


def convert(
    file: Annotated[Path, typer.Argument(help="An agent file, in any format.")],
    others: Annotated[
        list[Path] | None,
        typer.Argument(help="What a Retell or Vapi export names by id, such as assistants."),
    ] = None,
) -> None:
    """Print an agent in the native format. Warnings go to standard error."""
    read = check_file(file, others or ()).valid()
    _, problems = translate(read.format, read.document.data, file.stem, tools={})
    if missing := [problem for problem in problems if problem.level == "error"]:
        lines = [f"{file}:{read.document.line(each.place)}: error: {each}" for each in missing]
        advice = "A stored tool cannot be converted from its id. Define it in the file."
        raise SegueError("\n".join([*lines, advice]))
    for line in read.report():
        typer.echo(line, err=True)
    typer.echo(to_yaml.as_yaml(read.agent), nl=False)
