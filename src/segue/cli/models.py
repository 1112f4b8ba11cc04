"""`segue models`: shows the models in use, and fetches them ahead of time."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from segue.agent.model import Agent
from segue.formats import read_agent
from segue.providers.catalog import Catalog
from segue.providers.local import sources
from segue.providers.selection.targets import ROLES, Target
from segue.settings import load_settings

app = typer.Typer(help="Show the models in use, or fetch them ahead of time.")

_ENCODERS = {
    sources.ENGLISH_ENCODER: "encoder",
    sources.MULTILINGUAL_ENCODER: "multilingual encoder",
}


@app.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        settings = load_settings()
        _print(Catalog(settings).needs([]), list(_ENCODERS), settings.models_dir)


@app.command()
def pull(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Agent files. With none, each role's default.")
    ] = None,
) -> None:
    """Download and convert the embedded models, so that later starts need no network."""
    settings = load_settings()
    agents = [read_agent(file) for file in files or ()]
    targets = Catalog(settings).needs(agents)
    for target in targets:
        if target.local and target.name:
            sources.pull(settings.models_dir, target.role, target.name)
    encoders = _encoders(agents, settings.models_dir)
    for repo in encoders:
        sources.pull_encoder(settings.models_dir, repo)
    _print(targets, encoders, settings.models_dir)


def _encoders(agents: list[Agent], models_dir: Path) -> list[str]:
    """Those that the agents' routes and documents need; with no agents, the English one."""
    # Late, since the router's patterns take a while to compile.
    from segue.routing.encoder import Encoder
    from segue.routing.multilingual.selection import encoders_to_load

    users = (a for a in agents if any(each.routes or each.knowledge for _, each in a.owners()))
    needed = {each.repo for agent in users for each in encoders_to_load(Encoder(models_dir), agent)}
    return [repo for repo in _ENCODERS if repo in needed] if agents else [sources.ENGLISH_ENCODER]


def _print(targets: list[Target], encoders: list[str], models_dir: Path) -> None:
    titles = ("Role", "Model", "Ready", "Size", "Location")
    table = Table(*(Column(title, overflow="fold") for title in titles), box=None, pad_edge=False)
    for target in targets:
        table.add_row(ROLES[target.role], *map(Text, _describe(target, models_dir)))
    for repo in encoders:
        cells = _on_disk(repo.partition("/")[2], sources.locate_encoder(models_dir, repo))
        table.add_row(_ENCODERS[repo], *map(Text, cells))
    Console().print(table)


def _describe(target: Target, models_dir: Path) -> tuple[str, str, str, str]:
    service = target.service
    if not target.local:
        name = target.model or target.name or "-"
        url = urlsplit(service.url or "")
        address = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()  # No password.
        return name, "not checked", "-", service.factory or service.plugin or address
    return _on_disk(target.short_name, sources.locate(models_dir, target.role, target.name or ""))


def _on_disk(name: str, path: Path) -> tuple[str, str, str, str]:
    if not path.exists():
        return name, "no", "-", str(path)
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    return name, "yes", f"{size / 1e6:,.0f} MB", str(path)
