"""`segue check`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from segue.agent.model import Agent
from segue.agent.problems import Problem, errors_in
from segue.call.ports import Traits
from segue.display import counted
from segue.errors import SegueError
from segue.formats import AgentFile, check_file
from segue.providers.local import llama
from segue.providers.selection import speech_to_speech
from segue.providers.selection.targets import TargetResolver
from segue.review import review
from segue.review.graph import one_prompt_tokens, stage_tokens
from segue.review.mermaid import mermaid
from segue.routing.encoder import Encoder
from segue.settings import load_settings
from segue.tools.toolbox import Toolbox


def check(
    files: Annotated[list[Path], typer.Argument(help="Agent files, in any format.")],
    graph: Annotated[bool, typer.Option("--graph", help="Print the flow as Mermaid.")] = False,
) -> None:
    """Report every problem in an agent file, each with its line. Exits 1 on errors."""
    if graph:
        for path in files:
            typer.echo(mermaid(check_file(path).valid().agent))
        return
    settings = load_settings()
    names, encoder = TargetResolver(settings), Encoder(settings.models_dir)
    tools = Toolbox(settings, encoder)
    passed = [_check(path, names, encoder, tools) for path in files]
    raise typer.Exit(0 if all(passed) else 1)


def _check(path: Path, names: TargetResolver, encoder: Encoder, tools: Toolbox) -> bool:
    try:
        file = check_file(path)
    except SegueError as error:
        typer.echo(str(error))
        return False
    for line in file.report():
        typer.echo(line)
    if errors := len(errors_in(file.problems)):
        typer.echo(f"{path}: {counted(errors, 'error')}")
        return False
    agent, limit = file.agent, partial(_context_tokens, names, file.agent)
    try:
        warnings = review(agent, encoder, limit)
    except SegueError as error:
        typer.echo(f"{path}: the wording was not reviewed. {error}", err=True)
        warnings = review(agent, None, limit)
    # Only warnings, since the server that will run it may have other settings.
    for problem in warnings + tools.problems(agent):
        typer.echo(f"{path}:{_line(file, problem)}: warning: {problem}")
    routes = sum(len(owner.routes) for _, owner in agent.owners())
    parts = f"{counted(len(agent.stage_names), 'stage')}, {counted(routes, 'route')}"
    typer.echo(f"{path}: ok ({file.format} agent '{agent.name}': {parts})")
    if len(agent.stages) > 1:
        typer.echo("\n".join(_sizes(agent)))
    return True


def _context_tokens(names: TargetResolver, agent: Agent, model: str | None) -> int:
    """From the settings alone. A call asks the model, which a check must not load."""
    if agent.pipeline == "realtime" and (upstream := names.realtime(model)):
        return upstream.service.context_tokens or speech_to_speech.CONTEXT_TOKENS
    target = names.resolve("llm", model)
    default = llama.CONTEXT_TOKENS if target.local else Traits().context_tokens
    return target.service.context_tokens or default


def _line(file: AgentFile, problem: Problem) -> int:
    """A review's places are native ones, so in a vendor's file the words are looked for."""
    place = problem.place
    if file.format == "native":
        return file.document.line(place)
    handoffs = dict(file.agent.handoffs())
    words = getattr(handoffs.get(place[:-1]), "when", None) or place[min(1, len(place) - 1)]
    return file.document.find(str(words))


def _sizes(agent: Agent) -> Iterator[str]:
    whole = one_prompt_tokens(agent)
    sizes = {name: stage_tokens(agent, name) for name in agent.stages}
    width = max(*map(len, sizes), len("one big prompt"))
    yield "  Estimated tokens sent on each turn, before the history:"
    for name, size in sizes.items():
        yield f"  {name:<{width}} {size:>7,}  {size / whole:.0%}"
    yield f"  {'one big prompt':<{width}} {whole:>7,}"
