"""`segue route`."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from segue.call.ports import RouteChoice, RouteQuery
from segue.display import printable
from segue.errors import SegueError
from segue.formats import read_agent
from segue.routing.cases import STAY, Case, make_query, read_cases
from segue.routing.conditions import condition_of, guard_decides
from segue.routing.multilingual.selection import load_for_turns
from segue.routing.router import SemanticRouter
from segue.settings import load_settings


@dataclass(frozen=True, slots=True)
class _Outcome:
    choice: RouteChoice
    to: str | None
    ms: float


def route(
    file: Annotated[Path, typer.Argument(help="An agent file, in any format.")],
    text: Annotated[str | None, typer.Argument(help="What the caller says.")] = None,
    stage: Annotated[
        str | None, typer.Option(help="The active stage for TEXT; the first by default.")
    ] = None,
    cases: Annotated[
        Path | None,
        typer.Option(help='JSON lines of "stage", "history", "language", "text" and "expect".'),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help='Print one line of "to" and "ms" for each turn.')
    ] = False,
) -> None:
    """Show which route the router takes for a caller's words."""
    if (text is None) == (cases is None):
        raise SegueError("Give either the caller's words or --cases FILE.")
    if cases is not None and stage is not None:
        raise SegueError('--stage does not go with --cases: give each line its own "stage".')
    agent = read_agent(file)
    lines = read_cases(cases, agent) if cases is not None else []
    try:
        queries = [c.query for c in lines] if text is None else [make_query(agent, stage, text)]
    except SegueError as error:
        raise SegueError(f"{file}: {error}") from None
    outcomes = asyncio.run(_choose_all(queries))
    if as_json:
        for outcome in outcomes:
            typer.echo(json.dumps({"to": outcome.to, "ms": round(outcome.ms, 2)}))
    elif text is None:
        _show_cases(lines, outcomes)
    else:
        _show_scores(queries[0], outcomes[0])


async def _choose_all(queries: Sequence[RouteQuery]) -> list[_Outcome]:
    router = SemanticRouter(load_settings().models_dir)
    await router.warm(list({id(query.agent): query.agent for query in queries}.values()))
    await asyncio.to_thread(load_for_turns, router.encoder, queries)
    outcomes = []
    for query in queries:
        started = time.perf_counter()
        choice = await router.choose(query)
        to = next((each.to for each in query.routes if each.id == choice.route), None)
        outcomes.append(_Outcome(choice, to, (time.perf_counter() - started) * 1000))
    return outcomes


def _show_scores(query: RouteQuery, outcome: _Outcome) -> None:
    every = query.agent.stage(query.stage).routes
    if not every:
        typer.echo(f"{query.stage}: {STAY} (the stage has no routes)")
        return
    result = f"hand off to {outcome.to}" if outcome.to else STAY
    typer.echo(f"{query.stage}: {result} ({outcome.ms:.0f} ms)")
    scores = outcome.choice.scores
    rows = [(outcome.choice.stay, f"({STAY})", "The score to beat")]
    rows += [(scores[each.id], each.id, each.when) for each in query.routes]
    table = Table("Score", "Route", "When", box=None)
    for score, name, when in sorted(rows, key=lambda row: -row[0]):
        table.add_row(f"{score:.2f}", _plain(name), _plain(when))
    Console().print(table)
    for each in every:
        if guard_decides(each):
            typer.echo(f"{printable(each.id)}: taken as soon as its guard holds, whatever is said")
        elif not condition_of(each).readable:
            typer.echo(f"{printable(each.id)}: the router cannot read this condition")


def _show_cases(cases: Sequence[Case], outcomes: Sequence[_Outcome]) -> None:
    table = Table("Line", "Stage", "Text", "To", "", box=None)
    for case, outcome in zip(cases, outcomes, strict=True):
        result = "ok" if outcome.to == case.expect else f"expected {case.expect or STAY}"
        cells = (case.query.stage, case.query.text, outcome.to or STAY, result * case.labelled)
        table.add_row(str(case.line), *map(_plain, cells))
    Console().print(table)
    marks = [o.to == c.expect for c, o in zip(cases, outcomes, strict=True) if c.labelled]
    if marks:
        typer.echo(f"Accuracy: {sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.1%})")


def _plain(text: str) -> Text:
    """Text from a file, shortened, and read neither as markup nor as terminal codes."""
    shown = " ".join(printable(text[:200]).split())
    return Text(shown + "…" * (len(text) > 200))
