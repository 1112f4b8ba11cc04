"""The command line: loads the command that is asked for, and shows errors without a traceback."""

import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from segue.errors import SegueError

COMMANDS = {
    "demo": "Hear a synthetic caller speak to an example agent.",
    "init": "Write a working agent to start from.",
    "check": "Report every problem in an agent file.",
    "convert": "Print an agent in the native format.",
    "chat": "Type to an agent.",
    "talk": "Speak to an agent.",
    "route": "Show which route a caller's words take.",
    "collect": "Show which fields a caller's words fill.",
    "test": "Run scenarios against an agent.",
    "doctor": "Try each provider, and say what is wrong with any that fails.",
    "serve": "Serve the stored agents.",
    "call": "Have an agent ring a phone number.",
    "calls": "List, show, export and delete stored calls.",
    "keys": "Create, list and revoke API keys.",
    "models": "Show or fetch the models in use.",
}
"""Each is a module here, with a function of the same name or else an `app` of subcommands."""


class _Lazy(TyperGroup):
    """Imports a command only when it is run, since importing them all would take seconds."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            module, holder = import_module(f"segue.cli.{name}"), typer.Typer()
            if hasattr(module, "app"):
                holder.add_typer(module.app, name=name)
            else:
                holder.command(name)(getattr(module, name))
            self.add_command(get_group(holder).commands[name], name)
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Lazy,
    help="Voice and text agents whose calls move through stages.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name, _summary in COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)


def main() -> None:
    try:
        app(prog_name="segue")
    except SegueError as error:
        typer.echo(str(error), err=True)
        sys.exit(1)
