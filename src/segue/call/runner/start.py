"""The only two ways to make a `Runner`. Each takes over `services.providers`, and closes it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from segue.agent.model import Agent
from segue.call import log
from segue.call.effects import Effect
from segue.call.engine.engine import Engine
from segue.call.log.state import replay
from segue.call.redaction.redactor import Redactor, without_redacted_values
from segue.call.runner.client import Client
from segue.call.runner.delegate_call import run_delegate
from segue.call.runner.jobs import prepare_stage
from segue.call.runner.runner import Runner
from segue.call.services import AgentVersion, Services
from segue.errors import SegueError


def system_vars(agent: Agent, at: datetime | None = None) -> dict[str, str]:
    """The clock is read once, so that prompts stay the same, and cached, for the whole call."""
    zone = ZoneInfo(agent.timezone or "UTC")
    now = at.replace(tzinfo=at.tzinfo or zone).astimezone(zone) if at else datetime.now(zone)
    return {
        "direction": "inbound",
        "now": now.isoformat(timespec="minutes"),
        "date": f"{now:%A}, {now.day} {now:%B %Y}",
        "time": f"{now:%H:%M}",
    }


async def start_call(
    call_id: str,
    opening: AgentVersion,
    services: Services,
    client: Client,
    values: Mapping[str, Mapping[str, Any]],
    *,
    stage: str | None = None,
    private: bool = False,
) -> Runner:
    """Begin a call, in the agent's first stage unless another is named.

    `values` may hold `vars`, `userdata`, `remembered`, and `system_vars` to add to the clock's.
    With `private`, errors are logged without their text.
    """
    agent = opening.agent
    async with _closing_on_failure(services):
        engine = await _engine(call_id, agent, opening, stage or agent.entry, services, client)
        now, given = datetime.now(UTC), values.get("system_vars", {})
        started = log.CallStarted(
            engine.call.active.position,
            values.get("vars", {}),
            values.get("userdata", {}),
            {**system_vars(agent, now), **given},
            0 if "now" in given else now.second,
            values.get("remembered", {}),
        )
        return _run(
            engine, Redactor(agent), engine.begin(started), services, client, private=private
        )


async def resume_call(
    call_id: str,
    opening: AgentVersion,
    services: Services,
    client: Client,
    entries: Sequence[log.Entry],
    *,
    elapsed_ms: float,
    afresh: bool = False,
) -> Runner:
    """Go on from a stored log, in the stage that it ends in or, with `afresh`, in the first.

    A private stage keeps the call even then, since the next words may answer its question.
    """
    agent = opening.agent
    async with _closing_on_failure(services):
        version, stage, at = opening, agent.entry, replay(entries).position
        afresh = afresh and not await _is_private(at, services)
        if not afresh:
            version = await services.directory.resolve(at.origin, at.version or None)
            stage = at.stage
        engine = await _engine(call_id, agent, version, stage, services, client)
        redactor = await _redactor_after(entries, agent, services)
        entries = without_redacted_values(entries)
        first = engine.resume(entries, agent, max(elapsed_ms, entries[-1].at_ms), afresh=afresh)
        return _run(engine, redactor, first, services, client, private=False)


async def _redactor_after(
    entries: Sequence[log.Entry], opening: Agent, services: Services
) -> Redactor:
    """With the rules of every agent that the call has had."""
    redactor = Redactor(opening)
    visited = (e.fact.position for e in entries if isinstance(e.fact, log.HandoffCompleted))
    for origin, version in dict.fromkeys((at.origin, at.version) for at in visited):
        with suppress(SegueError):  # The agent is gone, and its rules with it.
            redactor.follow((await services.directory.resolve(origin, version or None)).agent)
    return redactor


async def _is_private(at: log.Position, services: Services) -> bool:
    with suppress(SegueError):  # Its agent is gone, so the stage cannot go on.
        version = await services.directory.resolve(at.origin, at.version or None)
        return version.agent.stage(at.stage).private
    return False


@asynccontextmanager
async def _closing_on_failure(services: Services) -> AsyncIterator[None]:
    try:
        yield
    except BaseException:
        await services.providers.aclose()
        raise


async def _engine(
    call_id: str,
    opening: Agent,
    version: AgentVersion,
    stage: str,
    services: Services,
    client: Client,
) -> Engine:
    speech = opening.channel != "text" and opening.audio.speak
    return Engine(
        call_id,
        await prepare_stage(services.providers, services.tools, version, stage, speech=speech),
        predict=services.predict,
        max_drafts=services.max_drafts,
        early_start=services.early_start,
        client_audio=client.audio,
        client_runs_tools=client.runs_tools,
        caller_speaks_first=client.speaks_first,
        take_transcribed=services.providers.take_transcribed,
    )


def _run(
    engine: Engine,
    redactor: Redactor,
    first: list[Effect],
    services: Services,
    client: Client,
    *,
    private: bool,
) -> Runner:
    delegate = partial(run_delegate, start_call)
    runner = Runner(engine, services, client, delegate, redactor, private=private)
    runner.open(first)
    return runner
