"""`segue collect`."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from segue.call.ports import FieldQuery, FieldReading
from segue.display import printable
from segue.errors import SegueError
from segue.fields.cases import Case, Line, make_query, read_cases
from segue.fields.reader import read
from segue.formats import read_agent

_REASONS = {
    "below_min": "below its min",
    "above_max": "above its max",
    "length": "the wrong length",
    "invalid": "not valid",
}


def collect(
    file: Annotated[Path, typer.Argument(help="An agent file, in any format.")],
    text: Annotated[str | None, typer.Argument(help="What the caller says.")] = None,
    stage: Annotated[
        str | None, typer.Option(help="The stage for TEXT; by default the first with fields.")
    ] = None,
    asked: Annotated[
        list[str] | None, typer.Option(help="A field that the agent has just asked for.")
    ] = None,
    today: Annotated[str | None, typer.Option(help="Today's date, as in 2027-03-09.")] = None,
    language: Annotated[
        str | None, typer.Option(help="The call's language; by default the one that it starts in.")
    ] = None,
    cases: Annotated[
        Path | None,
        typer.Option(
            help='JSON lines of "stage", "text" and, optionally, "asked", "prompt", "today", '
            '"language" and "expect".'
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help='Print one line of "values" and "ms" for each turn.')
    ] = False,
) -> None:
    """Show which fields a caller's words fill."""
    if (text is None) == (cases is None):
        raise SegueError("Give either the caller's words or --cases FILE.")
    if cases is not None and (stage or asked or today or language):
        raise SegueError("With --cases, give the stage, asked field and date on each line.")
    agent = read_agent(file)
    lines = read_cases(cases, agent) if cases is not None else []
    queries = [case.query for case in lines]
    if text is not None:
        try:
            line = Line(stage=stage, text=text, asked=asked, today=today, language=language)
            queries = [make_query(agent, line)]
        except SegueError as error:
            raise SegueError(f"{file}: {error}") from None
    if as_json:
        _print_json(queries)
    elif text is None:
        _show_cases(lines)
    else:
        _show_reading(queries[0], read(queries[0]))


def _print_json(queries: Sequence[FieldQuery]) -> None:
    for query in queries[:1]:
        # The first reading loads the libraries, which a server does before any call.
        read(replace(query, text="yes, 2"))
    for query in queries:
        started = time.perf_counter()
        values = dict(read(query).values)
        ms = round((time.perf_counter() - started) * 1000, 2)
        typer.echo(json.dumps({"values": values, "ms": ms}))


def _show_reading(query: FieldQuery, reading: FieldReading) -> None:
    for name, value in reading.values.items():
        typer.echo(printable(f"{name}: {json.dumps(value, ensure_ascii=False)}"))
    for name, reason in reading.rejected.items():
        typer.echo(f"{name} is refused: {_REASONS[reason]}")
    if not reading.values and not reading.rejected:
        hint = "" if query.asked else " A bare answer, such as a name, needs --asked FIELD."
        typer.echo(f"No field is filled.{hint}")
    if reading.answer is not None:
        typer.echo(f"The caller says {'yes' if reading.answer else 'no'}.")
    if reading.act:
        typer.echo(f"The turn is read as: {reading.act}.")
    if not reading.plain:
        typer.echo("There may be more to these words, so the routes would see them first.")


def _show_cases(cases: Sequence[Case]) -> None:
    table = Table("Line", "Text", "Values", "", box=None)
    marks = []
    for case in cases:
        values, result = read(case.query).values, ""
        if case.expect is not None:
            marks.append(values == case.expect)
            result = "ok" if marks[-1] else f"expected {_listed(case.expect)}"
        table.add_row(str(case.line), *map(_plain, (case.query.text, _listed(values), result)))
    Console().print(table)
    if marks:
        typer.echo(f"Accuracy: {sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.1%})")


def _listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in values.items()) or "nothing"


def _plain(text: str) -> Text:
    """Text from a file, shortened, and read neither as markup nor as terminal codes."""
    return Text(" ".join(printable(text[:200]).split()) + "…" * (len(text) > 200))
