"""`segue calls`. It opens the database itself, so it needs neither a server nor a key."""

import csv
import sys
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from pydantic import ValidationError

from segue.analytics.export import CSV_COLUMNS, csv_row, json_line
from segue.analytics.filters import Filter
from segue.analytics.timeline import Timeline
from segue.cli.common import reports
from segue.cli.common.stored_calls import StoredCalls, with_stored_calls
from segue.cli.common.terminal import DataDirOption
from segue.display import counted
from segue.errors import SegueError
from segue.scenarios.from_call import scenario_from
from segue.store.errors import NotFound
from segue.store.tables import MAX_NUMBER

app = typer.Typer(help="List, show, export and delete stored calls.", no_args_is_help=True)


class Form(StrEnum):
    jsonl = "jsonl"
    csv = "csv"


Agent = Annotated[str | None, typer.Option(help="The agent that answered: its name or id.")]
Version = Annotated[int | None, typer.Option(help="That agent's version.")]
Start = Annotated[str | None, typer.Option(help="Calls from this date or time on, in UTC.")]
End = Annotated[str | None, typer.Option(help="Calls before this date or time, in UTC.")]
Search = Annotated[str | None, typer.Option(help="Words that must all be in the transcript.")]
Outcome = Annotated[str | None, typer.Option(help="completed, dropped, failed or live.")]
Stage = Annotated[str | None, typer.Option(help="Calls that reached this stage.")]
Cell = Annotated[str | None, typer.Option(help="What happened there: dropped, failed_tool, ...")]
Contact = Annotated[str | None, typer.Option(help="The call's contact_key.")]
Result = Annotated[
    str | None, typer.Option(help="In the analysis: outcome:success, fields.job:repair, ...")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, as the API gives it.")]

_OPTIONS = {"q": "search", "contact_key": "contact"}


@app.command("list")
def list_calls(
    agent: Agent = None,
    version: Version = None,
    start: Start = None,
    end: End = None,
    search: Search = None,
    outcome: Outcome = None,
    stage: Stage = None,
    cell: Cell = None,
    contact: Contact = None,
    result: Result = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many to show.")] = 20,
    offset: Annotated[int, typer.Option(min=0, max=MAX_NUMBER, help="How many to skip.")] = 0,
    json: Json = False,
    data_dir: DataDirOption = None,
) -> None:
    """Show the newest calls, each with its outcome and its path through the stages."""
    wanted = _filter(agent, version, start, end, search, outcome, stage, cell, contact, result)

    async def work(stored: StoredCalls) -> None:
        found = await stored.analytics.calls(wanted, limit, offset)
        typer.echo(json_line(found) if json else reports.call_list(found))

    with_stored_calls(data_dir, work)


@app.command()
def show(
    id: Annotated[str, typer.Argument(help="The call's id.")],
    response: Annotated[
        str | None, typer.Option(help="Print what the model was sent for this response.")
    ] = None,
    json: Json = False,
    data_dir: DataDirOption = None,
) -> None:
    """Show one call's timeline."""

    async def work(stored: StoredCalls) -> None:
        if response is None:
            timeline = await stored.timeline(id)
            typer.echo(json_line(timeline) if json else reports.timeline(timeline))
        else:
            call, entries = await stored.store.calls.get(id), await stored.store.calls.entries(id)
            view = await stored.analytics.view(call, entries, response)
            typer.echo(json_line(view) if json else reports.view(view))

    with_stored_calls(data_dir, work, summarized=False)


@app.command()
def export(
    form: Annotated[
        Form | None, typer.Option("--format", help="jsonl, unless --output ends in .csv.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new file.")] = None,
    agent: Agent = None,
    version: Version = None,
    start: Start = None,
    end: End = None,
    search: Search = None,
    outcome: Outcome = None,
    stage: Stage = None,
    cell: Cell = None,
    contact: Contact = None,
    result: Result = None,
    data_dir: DataDirOption = None,
) -> None:
    """Write calls out, newest first: a timeline on each line, or a CSV row with the transcript."""
    wanted = _filter(agent, version, start, end, search, outcome, stage, cell, contact, result)
    as_csv = form == Form.csv if form else bool(output and output.suffix.lower() == ".csv")

    async def write(timelines: AsyncIterator[Timeline], file: TextIO) -> None:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        if as_csv:
            table.writerow(CSV_COLUMNS)
        async for timeline in timelines:
            if as_csv:
                table.writerow(csv_row(timeline))
            else:
                file.write(json_line(timeline) + "\n")

    async def work(stored: StoredCalls) -> None:
        known = await stored.analytics.keyed(wanted)  # A wrong name must leave no file behind.
        # Excel takes a file for UTF-8 only if it has the byte order mark.
        encoding = "utf-8-sig" if as_csv else "utf-8"
        try:
            opened = output and output.open("x", encoding=encoding, newline="")
            with opened or nullcontext(sys.stdout) as file:
                await write(stored.timelines(known), file)
        except OSError as error:
            if output is None:
                raise
            raise SegueError(f"Cannot write {output}: {error.strerror}") from None

    with_stored_calls(data_dir, work)


@app.command()
def stats(
    agent: Agent = None,
    version: Version = None,
    start: Start = None,
    end: End = None,
    json: Json = False,
    data_dir: DataDirOption = None,
) -> None:
    """Show the funnel: the calls that reach, complete and drop at each stage."""
    wanted = _filter(agent, version, start, end)

    async def work(stored: StoredCalls) -> None:
        funnel = await stored.analytics.funnel(wanted)
        typer.echo(json_line(funnel) if json else reports.funnel(funnel))

    with_stored_calls(data_dir, work)


@app.command()
def delete(
    ids: Annotated[list[str] | None, typer.Argument(help="The calls' ids.")] = None,
    agent: Agent = None,
    start: Start = None,
    end: End = None,
    contact: Contact = None,
    yes: Annotated[bool, typer.Option("--yes", help="Delete what the filters match.")] = False,
    data_dir: DataDirOption = None,
) -> None:
    """Delete calls for good, with their logs and recordings."""
    wanted = _filter(agent, None, start, end, contact=contact)
    if bool(ids) == (wanted != Filter()):
        raise SegueError("Give either the calls' ids, or --agent, --start, --end or --contact.")

    async def work(stored: StoredCalls) -> None:
        store = stored.store
        selected = [(await store.calls.get(id)).id for id in dict.fromkeys(ids or ())]
        selected = selected or [call.id async for call in stored.analytics.every_call(wanted)]
        count = counted(len(selected), "call")
        if selected and not (ids or yes):
            raise SegueError(f"This would delete {count}. Add --yes to do it.")
        for id in selected:
            await store.recordings.delete(id)
            with suppress(NotFound):
                await store.calls.delete(id)
        typer.echo(f"Deleted {count}.")

    with_stored_calls(data_dir, work, summarized=not ids)


@app.command()
def forget(
    contact: Annotated[str, typer.Argument(help="The contact_key, such as a caller's number.")],
    data_dir: DataDirOption = None,
) -> None:
    """Erase what every agent remembers of a contact. The calls themselves stay."""

    async def work(stored: StoredCalls) -> None:
        typer.echo(f"Forgot {counted(await stored.store.memories.erase(contact), 'call')}.")

    with_stored_calls(data_dir, work, summarized=False)


@app.command()
def scenario(
    id: Annotated[str, typer.Argument(help="The call's id.")], data_dir: DataDirOption = None
) -> None:
    """Print a scenario for `segue test` that expects what this call did."""

    async def work(stored: StoredCalls) -> None:
        call = await stored.store.calls.get(id)
        typer.echo(scenario_from(await stored.store.calls.entries(id), f"call {call.id}"), nl=False)

    with_stored_calls(data_dir, work, summarized=False)


@app.command()
def rebuild(data_dir: DataDirOption = None) -> None:
    """Work the list and the funnel out again from the calls' logs."""

    async def work(stored: StoredCalls) -> None:
        count = await stored.analytics.indexer.rebuild()
        typer.echo(f"Summarized {counted(count, 'call')}.")

    with_stored_calls(data_dir, work, summarized=False)


def _filter(*wanted: Any, contact: str | None = None) -> Filter:
    names = ("agent", "version", "start", "end", "q", "outcome", "stage", "cell", "contact_key")
    try:
        return Filter.model_validate(
            {"contact_key": contact} | dict(zip((*names, "result"), wanted, strict=False))
        )
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else "q"
        raise SegueError(f"--{_OPTIONS.get(name, name)}: {first['msg']}") from None
