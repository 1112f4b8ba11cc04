"""A delegate's job, run as a text call of its own on the same engine."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from segue.agent.handoff_options import AGENT_PREFIX
from segue.call import effects, events, inputs, log
from segue.call.log.state import ToolUse
from segue.call.ports import Usage
from segue.call.runner import jobs
from segue.call.services import AgentVersion, Services
from segue.errors import SegueError

if TYPE_CHECKING:
    from segue.call.runner.runner import Runner


class StandIn:
    """Show it each of the call's events. `answer` gives the result of a client's tool."""

    def __init__(self, answer: Callable[[ToolUse], str]) -> None:
        self._answer = answer
        self._changed = asyncio.Event()
        self._unanswered: list[ToolUse] = []

    def note(self, event: events.Event) -> None:
        if isinstance(event, events.ClientCalled):
            self._unanswered.append(event.use)
        self._changed.set()

    async def settle(self, runner: "Runner") -> None:
        """Wait until the agent, its tools and its delegates have all finished."""
        while not runner.over and (not runner.idle or runner.call.state.delegations):
            self._changed.clear()
            await self._changed.wait()
            uses, self._unanswered = self._unanswered, []
            for use in uses:
                runner.feed(inputs.AddToolResult(use.call_id, self._answer(use)))
            if uses and runner.call.state.handoff is None:
                runner.feed(inputs.CreateResponse())


if TYPE_CHECKING:
    from segue.call.runner.runner import Runner

NO_CLIENT = "Error: this tool runs in a client, and a delegate has none."

_PLAIN: dict[str, object] = {"greeting": None, "delegates": {}}


async def run_delegate(
    job: effects.RunDelegate, services: Services, runner_type: "type[Runner]", feed: jobs.Feed
) -> None:
    try:
        release = await services.directory.resolve(AGENT_PREFIX + job.agent, job.version)
    except SegueError as error:
        feed(inputs.DelegateReported(job.id, str(error), "unknown_target"))
        return
    if release.agent.channel != "text":
        raise SegueError(f"'{release.agent.name}' is not a text agent.")
    await jobs.commit(services, only_reads=False)
    providers = services.more_providers()
    own = replace(
        services,
        providers=providers,
        journal=_Meter(feed),
        recording_sink=None,
        carrier=None,
        predict=False,
        directory=_Nowhere(),
    )
    # It has nobody to greet, and a chain of delegates would have no end.
    stages = {n: s.model_copy(update=_PLAIN) for n, s in release.agent.stages.items()}
    release = replace(release, agent=release.agent.model_copy(update={**_PLAIN, "stages": stages}))
    try:
        active = await jobs.place(own, release, release.agent.entry, speech=False)
    except BaseException:
        await providers.aclose()
        raise
    report = _Report(lambda text: feed(inputs.DelegateReported(job.id, text)))
    runner = runner_type(job.id, active, own, report.note)
    runner.holds_private_data = job.private
    try:
        scope = job.scope
        runner.begin(
            log.CallStarted(active.position, scope["vars"], scope["userdata"], scope["system_vars"])
        )
        *history, task = job.messages
        if history:
            lines = "\n".join(f"{message.role}: {message.text}" for message in history)
            runner.feed(inputs.AddMessage("system", f"The conversation that led here:\n{lines}"))
        runner.feed(inputs.AddMessage("user", task.text))
        runner.feed(inputs.CreateResponse())
        await report.client.settle(runner)
        if report.error or not report.answer:
            raise SegueError(report.error or "it gave no answer.")
        feed(inputs.DelegateReported(job.id, report.answer, "completed"))
    finally:
        await runner.aclose()


class _Meter:
    """Of the delegate's own log, only the tokens are kept, in the log of the call that asked."""

    def __init__(self, feed: jobs.Feed) -> None:
        self._feed = feed

    def append(self, entry: log.Entry) -> None:
        fact = entry.fact
        if (
            isinstance(fact, log.ResponseLogged | log.TokensSpent | log.DraftWasted)
            and fact.usage != Usage()
        ):
            self._feed(inputs.DelegateUsage(fact.usage))

    async def flush(self) -> None:
        """There is nothing to store."""


class _Nowhere:
    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        raise SegueError("A delegate cannot pass its job to another agent.")


class _Report:
    """Follows the delegate's call. Its last message is the answer, and all before it is news."""

    def __init__(self, news: Callable[[str], None]) -> None:
        self.client = StandIn(lambda _: NO_CLIENT)
        self.answer = ""
        self.error: str | None = None
        self._news = news

    def note(self, event: events.Event) -> None:
        match event:
            case events.MessageEnded(turn) if not turn.aside:
                self.answer = turn.text or ""
            case events.ServerToolMoved(use) if use.result is None:
                self._news(f"{self.answer} (using {use.name})".strip())
            case events.ResponseEnded():
                self.error = event.error or self.error
        self.client.note(event)
