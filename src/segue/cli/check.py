"""`segue check`. It runs on every edit, so it imports only what the file needs."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, errors_in
from segue.agent.provider_choice import ProviderChoice
from segue.call.ports import Traits
from segue.display import counted
from segue.errors import SegueError
from segue.formats import AgentFile, check_file
from segue.providers.local.sources import DEFAULTS, STARTERS, Role
from segue.providers.selection.targets import ROLES, TargetResolver
from segue.review import break_even, has_wording_to_compare, languages, review
from segue.review.graph import one_prompt_tokens, stage_tokens
from segue.review.mermaid import mermaid
from segue.settings import Settings, load_settings
from segue.settings.services import EMBEDDED_CONTEXT_TOKENS, REALTIME_CONTEXT_TOKENS
from segue.tools.requirements import unmet
from segue.tools.secrets import Secrets

if TYPE_CHECKING:
    from segue.routing.encoder import Encoder

_ENGLISH_ONLY = re.compile(r"\.en\b|distil-(?:whisper|large)")
"""The names of the Whisper models that were trained on nothing else."""


def check(
    files: Annotated[list[Path], typer.Argument(help="Agent files, in any format.")],
    graph: Annotated[bool, typer.Option("--graph", help="Print the flow as Mermaid.")] = False,
) -> None:
    """Report every problem in an agent file, each with its line. Exits 1 on errors."""
    if graph:
        for file in _read(files):
            if isinstance(file, SegueError):
                raise file
            typer.echo(mermaid(file.valid().agent))
        return
    checker = _Checker(load_settings())
    passed = [_check(file, checker) for file in _read(files)]
    raise typer.Exit(0 if all(passed) else 1)


def _read(paths: list[Path]) -> Iterator[AgentFile | SegueError]:
    """An export takes what it names by id from the other files, which then need no check."""
    used: set[Path] = set()
    for path in paths:
        if path.resolve() in used:
            continue
        try:
            file = check_file(path)
            if file.imported and file.imported.missing:
                from segue.formats.exports.files import holding

                others = [each for each in paths if each != path]
                file = check_file(path, holding(others, file.imported.missing))
        except SegueError as error:
            yield error
            continue
        if file.imported:
            used |= {Path(name).resolve() for name, _ in file.imported.files[1:]}
        yield file


class _Checker:
    """What the settings provide for checking files. The encoder is made on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.max_drafts = settings.max_drafts if settings.predict else 0
        self.targets = TargetResolver(settings)
        self._secrets = Secrets(settings.secrets)
        self._functions: Collection[str] = ()
        if settings.tools.python:
            from segue.tools.python import PythonTools

            self._functions = PythonTools(settings.tools.python).functions

    @cached_property
    def encoder(self) -> "Encoder":
        from segue.routing.encoder import Encoder

        return Encoder(self._settings.models_dir)

    def missing(self, agent: Agent) -> Iterator[Problem]:
        yield from unmet(agent, self._settings.tools, self._functions, self._secrets)
        names: list[tuple[Role, str | None, Place]] = [
            ("llm", agent.model, ("model",)),
            ("stt", agent.audio.transcriber, ("audio", "transcriber")),
            ("tts", agent.voice.name if agent.voice else None, ("voice",)),
        ]
        for role, name, place in names:
            if self.targets.lacks_provider(role, name):
                provider = ProviderChoice.read(name).provider
                message = f"the settings have no {ROLES[role]} provider '{provider}'"
                yield Problem(place, f"{message}, so the default is used", "warning")
        if agent.channel != "text" and not (
            agent.pipeline == "realtime" and self.targets.realtime(agent.model)
        ):
            recogniser = self.targets.resolve("stt", agent.audio.transcriber)
            if recogniser.local and _ENGLISH_ONLY.search(recogniser.name or ""):
                yield from languages.unheard(agent, recogniser.short_name)
            yield from languages.unspoken(agent, self._embedded_voice)

    def _embedded_voice(self, name: str | None) -> str | None:
        target = self.targets.resolve("tts", name)
        return (target.name or DEFAULTS["tts"]) if target.local else None


def _check(file: AgentFile | SegueError, checker: _Checker) -> bool:
    if isinstance(file, SegueError):
        typer.echo(str(file))
        return False
    path = file.path
    for line in file.report():
        typer.echo(line)
    if errors := len(errors_in(file.problems)):
        typer.echo(f"{path}: {counted(errors, 'error')}")
        return False
    agent, limit = file.agent, partial(_context_tokens, checker.targets, file.agent)
    picks_routes = partial(_picks_routes, checker.targets, agent)
    try:
        encoder = checker.encoder if has_wording_to_compare(agent) else None
        warnings = review(agent, encoder, limit, picks_routes)
    except SegueError as error:
        typer.echo(f"{path}: the wording was not reviewed. {error}", err=True)
        warnings = review(agent, None, limit, picks_routes)
    # Only warnings, since the server that will run it may have other settings.
    for problem in (*warnings, *checker.missing(agent)):
        if file.imported:
            typer.echo(file.imported.report([replace(problem, level="warning")])[0])
        else:
            typer.echo(f"{path}:{_line(file, problem)}: warning: {problem}")
    routes = sum(len(owner.routes) for _, owner in agent.owners())
    parts = f"{counted(len(agent.stage_names), 'stage')}, {counted(routes, 'route')}"
    form = file.imported.vendor if file.imported else file.format
    typer.echo(f"{path}: ok ({form} agent '{agent.name}': {parts})")
    if len(agent.stages) > 1:
        typer.echo("\n".join([*_sizes(agent), *_bills(agent, checker.max_drafts)]))
    return True


def _context_tokens(targets: TargetResolver, agent: Agent, model: str | None) -> int:
    """The model's context size, from the settings alone, since a check loads no model."""
    if agent.pipeline == "realtime" and (upstream := targets.realtime(model)):
        return upstream.service.context_tokens or REALTIME_CONTEXT_TOKENS
    target = targets.resolve("llm", model)
    default = EMBEDDED_CONTEXT_TOKENS if target.local else Traits().context_tokens
    return target.service.context_tokens or default


def _picks_routes(targets: TargetResolver, agent: Agent, model: str | None) -> bool:
    """Whether the model takes routes itself, again from the settings alone."""
    upstream = targets.realtime(model) if agent.pipeline == "realtime" else None
    target = upstream or targets.resolve("llm", model)
    if target.service.picks_routes is not None:
        return target.service.picks_routes
    return not (target.local and target.name in STARTERS)


def _line(file: AgentFile, problem: Problem) -> int:
    """A warning's path is in the native format, so a vendor's file is searched for the text."""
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


def _bills(agent: Agent, max_drafts: int) -> Iterator[str]:
    rules = break_even.rules_of(agent)
    cases = {"with no guessing": 0}
    if max_drafts and rules.routes:
        cases["with the most guessing"] = max_drafts
    price = f"{break_even.CACHED_PRICE:.0%}"
    yield f"  Estimated input bill against one big prompt, if cached input costs {price}:"
    for case, drafts in cases.items():
        match break_even.break_even(rules, drafts):
            case None:
                verdict = "longer instructions would not make stages cheaper"
            case 0:
                verdict = "stages are cheaper at any size"
            case size:
                verdict = f"stages are cheaper from about {size:,} tokens in the one prompt"
        yield f"  {break_even.ratio(rules, drafts):.1f} times {case}; {verdict}"
