"""`segue models`: shows the models in use, and fetches them ahead of time."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from segue.formats import read_agent
from segue.providers.catalog import Catalog
from segue.providers.local import sources
from segue.providers.selection.targets import ROLES, Target
from segue.settings import load_settings

app = typer.Typer(help="Show the models in use, or fetch them ahead of time.")


@app.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        settings = load_settings()
        _print(Catalog(settings).needs([]), settings.models_dir)


@app.command()
def pull(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Agent files. With none, each role's default.")
    ] = None,
) -> None:
    """Download and convert the embedded models, so that later starts need no network."""
    settings = load_settings()
    targets = Catalog(settings).needs([read_agent(file) for file in files or ()])
    for target in targets:
        if target.local and target.name:
            sources.pull(settings.models_dir, target.role, target.name)
    _print(targets, settings.models_dir)


def _print(targets: list[Target], models_dir: Path) -> None:
    titles = ("Role", "Model", "Ready", "Size", "Location")
    table = Table(*(Column(title, overflow="fold") for title in titles), box=None, pad_edge=False)
    for target in targets:
        table.add_row(ROLES[target.role], *map(Text, _describe(target, models_dir)))
    Console().print(table)


def _describe(target: Target, models_dir: Path) -> tuple[str, str, str, str]:
    service = target.service
    if not target.local:
        name = target.model or target.name or "-"
        url = urlsplit(service.url or "")
        address = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()  # No password.
        return name, "not checked", "-", service.factory or service.plugin or address
    path = sources.locate(models_dir, target.role, target.name or "")
    if not path.exists():
        return target.short_name, "no", "-", str(path)
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    return target.short_name, "yes", f"{size / 1e6:,.0f} MB", str(path)
