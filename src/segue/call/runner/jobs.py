"""Performs the engine's jobs, and feeds it what they give."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from segue.agent.compatibility import mismatches
from segue.agent.problems import errors_in
from segue.agent.steps import Http
from segue.audio.codec import Encoder
from segue.audio.pcm import Pcm
from segue.call import effects, inputs
from segue.call.log import Position
from segue.call.ports import Finish, Providers
from segue.call.services import AgentVersion, Services, Toolbox
from segue.call.stage import ActiveStage
from segue.errors import ProviderError, SegueError

Feed = Callable[[inputs.Input], None]

ROUTER_TIMEOUT_S = 30
PREPARE_TIMEOUT_S = 60
COMMIT_S = 5
READ_COMMIT_S = 1
MAX_SENTENCE_S = 120
MAX_REPLY_S = 600


async def place(
    services: Services, release: AgentVersion, stage: str, *, speech: bool
) -> ActiveStage:
    return await prepare_stage(services.providers, services.tools, release, stage, speech=speech)


async def prepare_stage(
    providers: Providers, tools: Toolbox, release: AgentVersion, stage: str, *, speech: bool
) -> ActiveStage:
    traits = await providers.prepare(release.agent, stage, speech=speech)
    agent = release.agent
    active = ActiveStage(
        Position(agent.name, release.version, stage, release.origin), agent, traits
    )
    if any(tool.python or tool.mcp for tool in active.tools.values()):
        return replace(active, expanded=await tools.expand(active.tools))
    return active


async def perform(job: effects.Job, services: Services, feed: Feed) -> None:
    match job:
        case effects.Generate():
            await _generate(job, services, feed)
        case effects.Synthesize():
            await _synthesize(job, services, feed)
        case effects.ChooseRoute():
            async with asyncio.timeout(ROUTER_TIMEOUT_S):
                choice = await services.router.choose(job.query)
            feed(inputs.Routed(job.id, choice))
        case effects.Prepare():
            async with asyncio.timeout(PREPARE_TIMEOUT_S):
                target = await _prepare(job, services)
            feed(inputs.Prepared(job.id, target))
        case effects.Preread():
            async with asyncio.timeout(PREPARE_TIMEOUT_S):
                await services.providers.preread(job.view)
            feed(inputs.JobDone(job.id))
        case effects.Invoke():
            action = job.invocation.action
            await commit(services, only_reads=isinstance(action, Http) and action.only_reads)
            feed(inputs.JobDone(job.id, await services.tools.run(job.invocation)))
        case effects.Search():
            async with asyncio.timeout(ROUTER_TIMEOUT_S):
                passages = await services.tools.search(job.sources, job.text)
            feed(inputs.JobDone(job.id, passages=passages))
        case effects.Dial():
            if services.carrier is None:
                raise SegueError("Only a phone call can be transferred.")
            async with asyncio.timeout(job.transfer.timeout_s + PREPARE_TIMEOUT_S):
                await services.carrier.transfer(job.transfer)
            feed(inputs.JobDone(job.id))


async def commit(services: Services, *, only_reads: bool) -> None:
    """Store the intent to act before acting, so that a resumed call cannot act twice."""
    try:
        async with asyncio.timeout(READ_COMMIT_S if only_reads else COMMIT_S):
            if services.journal:
                await services.journal.flush()
    except (SegueError, TimeoutError):
        if not only_reads:
            raise SegueError("it was not run, since the call's log cannot be stored now.") from None


async def _prepare(job: effects.Prepare, services: Services) -> ActiveStage:
    position = job.source.position
    release, stage = AgentVersion(job.source.agent, position.version, position.origin), job.to
    if job.to not in release.agent.stage_names:
        release = await services.directory.resolve(job.to)
        stage = release.agent.entry
        if faults := errors_in(mismatches(job.source.agent, release.agent)):
            raise SegueError(f"The target cannot take this call: {faults[0]}.")
    return await place(services, release, stage, speech=job.speech)


async def _generate(job: effects.Generate, services: Services, feed: Feed) -> None:
    encoder, seconds = Encoder(job.format.encoding, job.format.rate), 0.0
    finish = Finish()
    async with aclosing(services.providers.generate(job.view)) as chunks:
        async for chunk in chunks:
            if isinstance(chunk, Finish):
                finish = chunk
            elif not isinstance(chunk, Pcm):
                feed(inputs.Generated(job.id, chunk))
            elif (seconds := seconds + chunk.seconds) > MAX_REPLY_S:
                raise ProviderError(f"The model spoke for more than {MAX_REPLY_S} s.")
            else:
                feed(inputs.Generated(job.id, encoder.push(chunk)))
    if rest := encoder.flush():
        feed(inputs.Generated(job.id, rest))
    feed(inputs.Generated(job.id, finish))


async def _synthesize(job: effects.Synthesize, services: Services, feed: Feed) -> None:
    encoder, seconds = Encoder(job.format.encoding, job.format.rate), 0.0
    async with aclosing(_speech(job, services)) as pieces:
        async for piece in pieces:
            if (seconds := seconds + piece.seconds) > MAX_SENTENCE_S:
                raise ProviderError(f"Speech for one sentence ran past {MAX_SENTENCE_S} s.")
            feed(inputs.Synthesized(job.id, encoder.push(piece)))
    feed(inputs.Synthesized(job.id, encoder.flush(), last=True))


async def _speech(job: effects.Synthesize, services: Services) -> AsyncGenerator[Pcm, None]:
    # An apology follows a failure, so any voice that is ready beats waiting for a second one.
    if apologies := services.apologies and services.apologies.get(job.text, job.voice):
        for piece in apologies:
            yield piece
        return
    async with aclosing(services.providers.speak(job.text, job.voice, job.language)) as pieces:
        async for piece in pieces:
            yield piece
