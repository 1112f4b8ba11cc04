"""`segue test`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.cli.common.terminal import console
from segue.display import printable
from segue.errors import SegueError
from segue.testing import FlowTester, load_scenarios
from segue.testing.report import Tally, coverage, junit

PATTERNS = ("*.test.yaml", "*.test.yml")


def test(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Scenario files, or folders of *.test.yaml.")
    ] = None,
    agent: Annotated[
        list[Path] | None, typer.Option(help="An agent file, in place of the scenarios' own.")
    ] = None,
    only: Annotated[str, typer.Option("--only", "-k", help="Run names that contain this.")] = "",
    audio: Annotated[bool, typer.Option("--audio", help="Speak the caller's lines.")] = False,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Runs of each scenario.")] = 1,
    pass_rate: Annotated[
        float, typer.Option(min=0, max=1, help="The share of those runs that must pass.")
    ] = 1.0,
    junit_xml: Annotated[Path | None, typer.Option("--junit", help="Write JUnit XML here.")] = None,
) -> None:
    """Run scenarios against an agent. Exits 1 if any fails."""
    files = [file for path in paths or [Path()] for file in _files(path)]
    scenarios = [each for file in files for each in load_scenarios(file, agent or ())]
    scenarios = [each for each in scenarios if only.casefold() in str(each).casefold()]
    if not scenarios:
        raise SegueError(f"No scenario's name contains '{only}'.")
    logging.getLogger("segue").setLevel(logging.ERROR)
    tallies = []
    with FlowTester() as tester:
        for scenario in scenarios:
            results = [tester.run(scenario, audio=audio) for _ in range(repeat)]
            tallies.append(Tally(scenario, results, pass_rate))
            _show(tallies[-1])
    for line in coverage(tallies):
        console.print(printable(line), style="dim")
    failed = sum(not tally.passed for tally in tallies)
    console.print(f"{len(tallies) - failed} passed, {failed} failed", style="bold")
    if junit_xml:
        try:
            junit_xml.parent.mkdir(parents=True, exist_ok=True)
            junit_xml.write_bytes(junit(tallies))
        except OSError as error:
            raise SegueError(f"{junit_xml}: {error.strerror}") from None
    raise typer.Exit(1 if failed else 0)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(file for pattern in PATTERNS for file in path.rglob(pattern))
    # A virtual environment holds the examples' scenarios.
    own = [file for file in found if not any(map(_foreign, file.relative_to(path).parts[:-1]))]
    if not own:
        raise SegueError(f"{path}: there is no {PATTERNS[0]} file in this folder")
    return own


def _foreign(folder: str) -> bool:
    return folder.startswith(".") or folder in ("site-packages", "node_modules")


def _show(tally: Tally) -> None:
    runs = len(tally.results)
    rate = f" ({round(tally.rate * runs)} of {runs} runs, {tally.rate:.0%})" if runs > 1 else ""
    mark, style = ("pass", "green") if tally.passed else ("FAIL", "bold red")
    console.print(printable(f"{mark}  {tally.scenario}{rate}"), style=style)
    for lack in tally.scenario.script.lacks:
        console.print(printable(f"      lacks: {lack}"), style="yellow")
    for warning in dict.fromkeys(each for result in tally.results for each in result.warnings):
        console.print(printable(f"      warning: {warning}"), style="yellow")
    if run := tally.failed_run:
        for line in run.transcript:
            console.print(printable(f"      {line}"), style="dim")
        for line in run.failures:
            console.print(printable(f"      {line}"), style="red")
