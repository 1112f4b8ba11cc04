"""`segue doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from segue.cli.common.terminal import console, run
from segue.doctor.examination import Report, examine
from segue.doctor.wording import lines_of
from segue.formats import read_agent
from segue.settings import load_settings

_STYLES = {"ok": "green", "warning": "yellow", "skipped": "dim", "failed": "bold red"}


def doctor(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Agent files. With none, all that the settings name is tried."),
    ] = None,
    embedded: Annotated[
        bool, typer.Option("--embedded", help="Download and try every embedded model too.")
    ] = False,
) -> None:
    """Try each provider as a call would, and show its delay or its fault. Exits 1 on a failure."""
    settings, agents = load_settings(), [read_agent(file) for file in files or ()]
    reports: list[Report] = []

    async def work() -> None:
        reports.append(await examine(settings, agents, embedded=embedded))

    console.print("Trying the providers. Each delay is the wait for the first output.", style="dim")
    run(work())
    if not reports:  # It was interrupted.
        raise typer.Exit(130)
    for line, status in lines_of(reports[0]):
        console.print(line, style=_STYLES.get(status or ""))
    raise typer.Exit(1 if any(subject.failed for subject in reports[0].subjects) else 0)
