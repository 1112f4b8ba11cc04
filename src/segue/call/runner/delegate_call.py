"""A delegate's job, run as a text call of its own on the same engine."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace

from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.model import Agent
from segue.call import effects, events, inputs, log
from segue.call.ports import Usage
from segue.call.runner import jobs
from segue.call.runner.client import Client
from segue.call.runner.runner import Runner
from segue.call.services import AgentVersion, Journal, Services
from segue.errors import SegueError


async def run_delegate(
    start_call: Callable[..., Awaitable[Runner]],
    job: effects.RunDelegate,
    services: Services,
    send: jobs.Send,
) -> None:
    """`start_call` is passed in, since its module imports this one."""
    try:
        version = await services.directory.resolve(AGENT_PREFIX + job.agent, job.version)
    except SegueError as error:
        send(inputs.DelegateReported(job.id, str(error), "unknown_target"))
        return
    if version.agent.channel != "text":
        raise SegueError(f"'{version.agent.name}' is not a text agent.")
    await jobs.wait_until_logged(services, only_reads=False)
    own = replace(
        services,
        providers=services.more_providers(),
        journal=_DelegateJournal(job.id, send, services.journal),
        recording_sink=None,
        predict=False,
        directory=_EmptyDirectory(),
    )
    version = replace(version, agent=_as_delegate(version.agent))
    client = _DelegateClient(lambda text: send(inputs.DelegateReported(job.id, text)))
    starting = start_call(job.id, version, own, client, job.scope, private=job.private)
    async with aclosing(await starting) as runner:
        *history, task = job.messages
        if history:
            lines = "\n".join(f"{message.role}: {message.text}" for message in history)
            runner.send(inputs.AddMessage("system", f"The conversation that led here:\n{lines}"))
        runner.send(inputs.AddMessage("user", task.text))
        runner.send(inputs.CreateResponse())
        await runner.wait_idle()
        if client.error or not client.answer:
            raise SegueError(client.error or "it gave no answer.")
        send(inputs.DelegateReported(job.id, client.answer, "completed"))


def _as_delegate(agent: Agent) -> Agent:
    """It has nobody to greet, and a chain of delegates would have no end."""
    removed: dict[str, object] = {"greeting": None, "delegates": {}}
    stages = {name: stage.model_copy(update=removed) for name, stage in agent.stages.items()}
    return agent.model_copy(update={**removed, "stages": stages})


class _DelegateJournal:
    """The log of the call that asked gets the delegate's tokens, and each intent to act."""

    def __init__(self, id: str, send: jobs.Send, journal: Journal | None) -> None:
        self._id, self._send, self._journal = id, send, journal

    def append(self, entry: log.Entry) -> None:
        fact = entry.fact
        if isinstance(fact, log.ResponseLogged | log.TokensSpent | log.DraftWasted) and (
            fact.used or fact.usage != Usage()
        ):
            self._send(inputs.DelegateUsage(fact.usage, fact.used or ()))

    async def flush(self) -> None:
        """Only a write shows that this worker still has the call."""
        self._send(inputs.DelegateActing(self._id))
        if self._journal:
            await self._journal.flush()


class _EmptyDirectory:
    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        raise SegueError("A delegate cannot pass its job to another agent.")


class _DelegateClient(Client):
    """Keeps the delegate's last message as its answer, and reports each tool as progress."""

    speaks_first = True

    def __init__(self, report_progress: Callable[[str], None]) -> None:
        self.answer = ""
        self.error: str | None = None
        self._report_progress = report_progress

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.MessageEnded(turn) if not turn.aside:
                self.answer = turn.text or ""
            case events.ServerToolStarted(use):
                self._report_progress(f"{self.answer} (using {use.name})".strip())
            case events.ResponseEnded():
                self.error = event.error or self.error
