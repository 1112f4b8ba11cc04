"""Performs the engine's jobs, and sends it their results."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from segue.agent.compatibility import mismatches
from segue.agent.problems import errors_in
from segue.agent.steps import Http
from segue.audio.codec import Encoder
from segue.audio.pcm import Pcm
from segue.audio.text_stream import TextStream
from segue.call import effects, inputs
from segue.call.log import Position
from segue.call.ports import Finish, Providers, Word
from segue.call.runner.languages import load_language
from segue.call.services import AgentVersion, Carrier, Outcome, Services, Toolbox
from segue.call.stage import ActiveStage
from segue.errors import ProviderError, SegueError

Send = Callable[[inputs.Input], None]

ROUTER_TIMEOUT_S = 30
PREPARE_TIMEOUT_S = 60
COMMIT_S = 5
READ_COMMIT_S = 1
APOLOGY_WAIT_S = 2
MAX_SENTENCE_S = 120
MAX_REPLY_S = 600


async def prepare_stage(
    providers: Providers,
    tools: Toolbox,
    version: AgentVersion,
    stage: str,
    *,
    speech: bool,
    speculative: bool = False,
) -> ActiveStage:
    """Load the stage's models and, with `speech`, its voice, and list its tools."""
    agent = version.agent
    traits = await providers.prepare(agent, stage, speech=speech, speculative=speculative)
    position = Position(agent.name, version.version, stage, version.origin)
    prepared = ActiveStage(position, agent, traits)
    await load_language(prepared, speech=speech)
    if any(tool.python or tool.mcp for tool in prepared.tools.values()):
        return replace(prepared, expanded=await tools.expand(prepared.tools))
    return prepared


async def perform(
    job: effects.Job, services: Services, carrier: Carrier | None, send: Send
) -> None:
    match job:
        case effects.Generate():
            await _generate(job, services, send)
        case effects.ChooseRoute():
            async with asyncio.timeout(ROUTER_TIMEOUT_S):
                choice = await services.router.choose(job.query)
            if job.query.predicting and not services.may_guess():
                choice = replace(choice, likely=())
            send(inputs.Routed(job.id, choice))
        case effects.ReadFields():
            async with asyncio.timeout(ROUTER_TIMEOUT_S):
                reading = await services.fields.read(job.query)
            send(inputs.FieldsRead(job.id, reading))
        case effects.Prepare():
            async with asyncio.timeout(PREPARE_TIMEOUT_S):
                target = await _prepare(job, services, send)
            send(inputs.Prepared(job.id, target))
        case effects.Preread():
            async with asyncio.timeout(PREPARE_TIMEOUT_S):
                await services.providers.preread(job.view)
            send(inputs.JobDone(job.id))
        case effects.Invoke():
            action = job.invocation.action
            await wait_until_logged(
                services, only_reads=isinstance(action, Http) and action.only_reads
            )
            send(inputs.JobDone(job.id, await services.tools.run(job.invocation)))
        case effects.Search():
            async with asyncio.timeout(ROUTER_TIMEOUT_S):
                passages = await services.tools.search(job.sources, job.text)
            send(inputs.JobDone(job.id, passages=passages))
        case effects.CheckNumbers():
            refused = [n for n in job.numbers if not n.startswith(services.allowed_prefixes)]
            send(inputs.JobDone(job.id, Outcome(refused)))
        case effects.PressKeys():
            if carrier is None:
                raise SegueError("Keys can be pressed only on a phone call.")
            await wait_until_logged(services, only_reads=False)
            await carrier.press_keys(job.keys)
            send(inputs.JobDone(job.id))
        case effects.Dial():
            if carrier is None:
                raise SegueError("Only a phone call can be transferred.")
            async with asyncio.timeout(job.transfer.timeout_s + PREPARE_TIMEOUT_S):
                await carrier.transfer(job.transfer)
            send(inputs.JobDone(job.id))


async def wait_until_logged(services: Services, *, only_reads: bool) -> None:
    """Store the intent to act before acting, so that a resumed call cannot act twice."""
    try:
        async with asyncio.timeout(READ_COMMIT_S if only_reads else COMMIT_S):
            if services.journal:
                await services.journal.flush()
    except (SegueError, TimeoutError):
        if not only_reads:
            raise SegueError("it was not run, since the call's log cannot be stored now.") from None


async def _prepare(job: effects.Prepare, services: Services, send: Send) -> ActiveStage:
    position = job.source.position
    version, stage = AgentVersion(job.source.agent, position.version, position.origin), job.to
    if job.to not in version.agent.stage_names:
        version = await services.directory.resolve(job.to)
        stage = version.agent.entry
        if not job.speculative:
            send(inputs.AgentFound(job.id, version.agent))
        if faults := errors_in(mismatches(job.source.agent, version.agent)):
            raise SegueError(f"The target cannot take this call: {faults[0]}.")
    return await prepare_stage(
        services.providers,
        services.tools,
        version,
        stage,
        speech=job.speech,
        speculative=job.speculative,
    )


async def _generate(job: effects.Generate, services: Services, send: Send) -> None:
    encoder, seconds = Encoder(job.format.encoding, job.format.rate), 0.0
    finish = Finish()
    chunks = services.providers.generate(
        job.view, lambda call: send(inputs.Generated(job.id, call)), job.meter
    )
    async with aclosing(chunks):
        async for chunk in chunks:
            if isinstance(chunk, Finish):
                finish = chunk
            elif not isinstance(chunk, Pcm):
                send(inputs.Generated(job.id, chunk))
            elif (seconds := seconds + chunk.seconds) > MAX_REPLY_S:
                raise ProviderError(f"The model spoke for more than {MAX_REPLY_S} s.")
            else:
                send(inputs.Generated(job.id, encoder.push(chunk)))
    if rest := encoder.flush():
        send(inputs.Generated(job.id, rest))
    send(inputs.Generated(job.id, finish))


async def synthesize(
    job: effects.Synthesize, text: TextStream, services: Services, send: Send
) -> None:
    encoder, seconds = Encoder(job.format.encoding, job.format.rate), 0.0
    async with aclosing(_speech(job, text, services)) as pieces:
        async for piece in pieces:
            if isinstance(piece, Word):
                send(inputs.Synthesized(job.id, b"", word=piece))
            elif (seconds := seconds + piece.seconds) > MAX_SENTENCE_S:
                raise ProviderError(f"Speech for one sentence ran past {MAX_SENTENCE_S} s.")
            else:
                send(inputs.Synthesized(job.id, encoder.push(piece)))
    send(inputs.Synthesized(job.id, encoder.flush(), last=True))


async def _speech(
    job: effects.Synthesize, text: TextStream, services: Services
) -> AsyncGenerator[Pcm | Word, None]:
    piece: Pcm | Word
    cache, fixed = services.lines, job.fixed
    if cache and fixed and (rendered := cache.get(fixed.agent, job.text, job.voice)):
        for piece in rendered:
            yield piece
        return
    speech = services.providers.synthesize(text, job.voice, job.language, job.meter)
    async with aclosing(speech) as pieces:
        if cache and fixed and fixed.apology and (other_voice := cache.in_any_voice(job.text)):
            try:
                async with asyncio.timeout(APOLOGY_WAIT_S):
                    first = await anext(pieces)
            except (ProviderError, TimeoutError, StopAsyncIteration):
                # Synthesis has failed too, and an apology in another voice beats silence.
                for piece in other_voice:
                    yield piece
                return
            yield first
        async for piece in pieces:
            yield piece
