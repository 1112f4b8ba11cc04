"""`segue keys`. It opens the database itself, so it works when every key has been lost."""

import asyncio
from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import Annotated

import typer

from segue.cli.common.terminal import DataDirOption, console
from segue.display import printable
from segue.settings import Settings, load_settings
from segue.store import lacks_database, open_store, require_database
from segue.store.keys import Keys

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


class Scope(StrEnum):
    admin = "admin"
    read = "read"
    call = "call"


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    scope: Annotated[Scope, typer.Option(help="What it may do.")] = Scope.admin,
    data_dir: DataDirOption = None,
) -> None:
    """Make a key, and print it this once."""

    async def work(keys: Keys) -> None:
        key, secret = await keys.create(name, scope.value)
        typer.echo(f"Made {key.id}, with the {key.scope} scope. It is not shown again:", err=True)
        typer.echo(secret)

    _with_keys(load_settings(data_dir=data_dir), work)


@app.command("list")
def list_keys(data_dir: DataDirOption = None) -> None:
    """Show each key's id, scope and name."""

    async def work(keys: Keys) -> None:
        for key in await keys.page():
            state, name = "revoked" if key.revoked_at else "active", printable(key.name)
            console.print(f"{key.id:21}{key.scope:7}{state:9}{key.created_at:%F}  {name}")

    if lacks_database(settings := load_settings(data_dir=data_dir)):
        typer.echo(f"There is no database in {settings.data_dir}, and so no key.", err=True)
    else:
        _with_keys(settings, work)


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, from `segue keys list`.")],
    data_dir: DataDirOption = None,
) -> None:
    """Stop a key, and the call tokens that it has made, from working."""

    async def work(keys: Keys) -> None:
        console.print(f"Revoked {(await keys.revoke(id)).id}.")

    settings = load_settings(data_dir=data_dir)
    require_database(settings)
    _with_keys(settings, work)


def _with_keys(settings: Settings, work: Callable[[Keys], Awaitable[None]]) -> None:
    async def opened() -> None:
        async with open_store(settings) as store:
            await work(store.keys)

    asyncio.run(opened())
