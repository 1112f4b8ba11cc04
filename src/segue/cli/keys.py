"""`segue keys`. It opens the database itself, so it works when every key has been lost."""

import asyncio
from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import Annotated

import typer
from pydantic import ValidationError

from segue.agent.problems import explain
from segue.cli.common.terminal import DataDirOption, console
from segue.display import printable
from segue.errors import SegueError
from segue.settings import Settings, load_settings
from segue.store import Store, lacks_database, open_store, require_database
from segue.store.public_keys import ID_PREFIX, PER_DAY, PER_MINUTE, NewPublicKey

app = typer.Typer(help="Create, list and revoke API keys and public keys.", no_args_is_help=True)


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

    async def work(store: Store) -> None:
        key, secret = await store.keys.create(name, scope.value)
        typer.echo(f"Made {key.id}, with the {key.scope} scope. It is not shown again:", err=True)
        typer.echo(secret)

    _with_store(load_settings(data_dir=data_dir), work)


@app.command()
def create_public(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    agent: Annotated[str, typer.Option(help="The name or id of the one agent that it calls.")],
    origin: Annotated[
        list[str], typer.Option(help="A site that may use it, such as https://shop.example.")
    ],
    per_minute: Annotated[int, typer.Option(help="The most calls in any minute.")] = PER_MINUTE,
    per_day: Annotated[int, typer.Option(help="The most calls in any 24 hours.")] = PER_DAY,
    data_dir: DataDirOption = None,
) -> None:
    """Make a key that a web page may show, for the widget."""
    limits = {"per_minute": per_minute, "per_day": per_day}
    try:
        asked = NewPublicKey(name=name, agent_id=agent, origins=tuple(origin), **limits)
    except ValidationError as error:
        raise SegueError("\n".join(map(str, explain(NewPublicKey, error)))) from None

    async def work(store: Store) -> None:
        key = await store.public_keys.create(asked, await store.agents.identify(agent))
        server = (settings.public_url or "https://YOUR-SERVER").rstrip("/")
        tag = f'<script src="{server}/web/widget.js" data-key="{key.key}" async></script>'
        typer.echo(f"Made {key.id}. Put this on a page:\n{tag}", err=True)
        typer.echo(key.key)

    settings = load_settings(data_dir=data_dir)
    require_database(settings)
    _with_store(settings, work)


@app.command("list")
def list_keys(data_dir: DataDirOption = None) -> None:
    """Show each key's id, scope and name."""

    async def work(store: Store) -> None:
        for key in await store.keys.page():
            state, name = "revoked" if key.revoked_at else "active", printable(key.name)
            console.print(f"{key.id:21}{key.scope:7}{state:9}{key.created_at:%F}  {name}")
        for public in await store.public_keys.page():
            state, name = "revoked" if public.revoked_at else "active", printable(public.name)
            console.print(f"{public.id:21}public {state:9}{public.created_at:%F}  {name}")
            console.print(f"  {public.key} for {public.agent_id} on {', '.join(public.origins)}")
            limits = f"{public.per_minute:,} calls a minute, {public.per_day:,} a day"
            console.print(f"  At most {limits}; {public.calls:,} so far")

    if lacks_database(settings := load_settings(data_dir=data_dir)):
        typer.echo(f"There is no database in {settings.data_dir}, and so no key.", err=True)
    else:
        _with_store(settings, work)


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, from `segue keys list`.")],
    data_dir: DataDirOption = None,
) -> None:
    """Stop a key, and the call tokens that it has made, from working."""

    async def work(store: Store) -> None:
        keys = store.public_keys if id.startswith(ID_PREFIX) else store.keys
        console.print(f"Revoked {(await keys.revoke(id)).id}.")

    settings = load_settings(data_dir=data_dir)
    require_database(settings)
    _with_store(settings, work)


def _with_store(settings: Settings, work: Callable[[Store], Awaitable[None]]) -> None:
    async def opened() -> None:
        async with open_store(settings) as store:
            await work(store)

    asyncio.run(opened())
