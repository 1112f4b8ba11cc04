"""The services that a worker's calls share, and its periodic jobs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from functools import partial

from cachetools import FIFOCache

from segue.agent.model import Agent
from segue.analytics.outcome import given_up_before
from segue.analytics.queries import Analytics
from segue.errors import SegueError
from segue.formats import AgentFile
from segue.providers.progress import SILENT, Progress
from segue.registry.agents import Registry
from segue.registry.files import publish_files
from segue.server.after_call.attempt import Analyst
from segue.server.after_call.worker import AnalysisWorker
from segue.server.calls.detached import DetachedCalls
from segue.server.calls.learning import learn
from segue.server.calls.manager import CallManager
from segue.server.calls.orphans import close_orphans
from segue.server.calls.shared_services import SharedServices
from segue.server.calls.unanswered import close_unreported
from segue.server.chats.manager import ChatManager
from segue.server.telemetry import Telemetry
from segue.server.webhooks.dispatcher import Dispatcher
from segue.server.webhooks.payload import PayloadWriter
from segue.settings import Settings
from segue.store import Store, open_store
from segue.store.errors import NotFound
from segue.store.polling import FailureLog
from segue.store.retention import expire

logger = logging.getLogger(__name__)

Job = Callable[[], Awaitable[None]]

SUMMARIZE_EVERY_S = 5
CLOSE_ORPHANS_EVERY_S = 300
CLOSE_UNREPORTED_EVERY_S = 10
EXPIRE_EVERY_S = 600
BACKLOG_EVERY_S = 10
LEARN_EVERY_S = 10
MAX_TO_WARM = 16
"""If more agents are waiting, the oldest are dropped, and load on their first call instead."""


class Runtime:
    """Holds one worker's store, registry, calls, chats and webhooks, from start-up to shutdown.

    `warm` makes it ready. Agents that are published later are queued, and warmed in the background.
    """

    def __init__(self, settings: Settings, store: Store, shared: SharedServices) -> None:
        self.settings, self.store, self.shared = settings, store, shared
        self.catalog = shared.catalog
        self.registry = Registry(store, shared.tools.problems, self._warm_later)
        self.calls = CallManager(store, self.registry, shared)
        self.detached = DetachedCalls(self.calls)
        self.telemetry = Telemetry(settings, store.log_writer)
        self.telemetry.metrics.watch_load(shared.lag, self.calls.admission.overload)
        self.calls.observer_factories.append(self.telemetry.observe)
        self.analytics = Analytics(settings, store, self.registry)
        self.chats = ChatManager(store.calls, self.calls, settings.chat_idle_s)
        payloads = PayloadWriter(settings.webhooks, store, self.registry, self.catalog)
        self.webhooks = Dispatcher(settings.webhooks, store, payloads)
        self.telemetry.metrics.webhook_backlog.set_function(lambda: self.webhooks.backlog)
        analyst = Analyst(settings.analysis, store, self.registry, self.catalog)
        self.analyses = AnalysisWorker(settings.analysis, store, analyst)
        self.served: list[Agent] = []
        """The agents that it was started with."""
        self.ready = False
        self._cold: FIFOCache[str, Agent] = FIFOCache(MAX_TO_WARM)
        self._warming: asyncio.Task[None] | None = None
        self._in_hand: asyncio.Task[None] | None = None
        """The warming of one agent, within `_warming`."""

    async def warm(self, progress: Progress = SILENT) -> None:
        """Load what the served agents need. Other stored agents follow in the background."""
        await self.shared.warm(self.served, progress)
        self.ready = True
        self.webhooks.start()
        self.analyses.start()
        served = {agent.name for agent in self.served}
        for record in reversed(await self.store.agents.page(MAX_TO_WARM)):
            if record.published_version and record.name not in served:
                with suppress(NotFound):
                    self._warm_later((await self.registry.release(record.id)).agent)

    async def aclose(self) -> None:
        await self.detached.aclose()
        await self.chats.aclose()
        await self.telemetry.aclose()
        await self.analyses.aclose()
        await self.webhooks.aclose()
        if self._warming:
            self._warming.cancel()
            await asyncio.wait([self._warming])

    def _warm_later(self, agent: Agent) -> None:
        self._cold[agent.name] = agent
        if self._warming is None or self._warming.done():
            self._warming = asyncio.create_task(self._warm_cold(), name="warm")
        elif self._in_hand:  # The new agent's entry stage matters more than an older one's rest.
            self._in_hand.cancel()

    async def _warm_cold(self) -> None:
        while self._cold:
            *_, name = self._cold  # The newest first.
            agent = self._cold.pop(name)
            self._in_hand = asyncio.create_task(self.shared.warm([agent]), name=f"warm:{name}")
            try:
                await self._in_hand
            except asyncio.CancelledError:
                if self._warming and self._warming.cancelling():
                    raise
                self._put_back(agent)
            except SegueError as error:
                logger.warning("Agent '%s' could not be warmed: %s", name, error)
            except Exception:
                logger.exception("Agent '%s' could not be warmed", name)

    def _put_back(self, agent: Agent) -> None:
        """Queue it behind the others. What it has loaded or read is kept."""
        newer = dict(self._cold)
        self._cold.clear()
        self._cold[agent.name] = agent
        self._cold.update(newer)


@asynccontextmanager
async def open_runtime(
    settings: Settings, agents: Sequence[Agent | AgentFile]
) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as stack:
        shared = await stack.enter_async_context(aclosing(SharedServices(settings)))
        store = await stack.enter_async_context(open_store(settings))
        runtime = await stack.enter_async_context(aclosing(Runtime(settings, store, shared)))
        runtime.served = await publish_files(runtime.registry, agents)
        for seconds, failure, job in _periodic_jobs(runtime):
            await stack.enter_async_context(periodic(seconds, failure, job))
        yield runtime


def _periodic_jobs(runtime: Runtime) -> Iterator[tuple[float, str, Job]]:
    settings, store, shared = runtime.settings, runtime.store, runtime.shared

    async def expire_old() -> None:
        await expire(settings, store, given_up_before(settings))

    yield SUMMARIZE_EVERY_S, "Calls could not be summarized", runtime.analytics.indexer.work_off
    close = partial(close_orphans, settings, store, runtime.calls)
    yield CLOSE_ORPHANS_EVERY_S, "Calls could not be closed", close
    yield EXPIRE_EVERY_S, "Memories could not be expired", store.memories.expire
    if settings.phone.account_sid:
        unreported = partial(close_unreported, store, runtime.registry, runtime.calls)
        yield CLOSE_UNREPORTED_EVERY_S, "Outbound calls could not be closed", unreported
    yield 0, "The event loop's lag could not be measured", shared.lag.sample
    if settings.webhooks.url:
        yield BACKLOG_EVERY_S, "Webhooks could not be counted", runtime.webhooks.limit_backlog
    if settings.predict:

        async def learn_routes() -> None:
            await learn(shared.router.precedents, store.calls, busy=shared.short_of_cpu)

        yield LEARN_EVERY_S, "Earlier calls could not be read", learn_routes
    if settings.retention.calls_days or settings.retention.recordings_days:
        yield EXPIRE_EVERY_S, "Calls could not be expired", expire_old


@asynccontextmanager
async def periodic(seconds: float, failure: str, job: Job) -> AsyncIterator[None]:
    """Run `job` at once, and again `seconds` after each run, until the block is left.

    An error does not stop it. The first of consecutive errors is logged after the text `failure`.
    """

    async def repeat() -> None:
        failures = FailureLog(logger, failure)
        while True:
            with failures.attempt():
                await job()
            await asyncio.sleep(seconds)

    task = asyncio.create_task(repeat(), name="periodic")
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
