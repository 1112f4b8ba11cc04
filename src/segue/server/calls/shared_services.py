"""The models and tools that calls share, and their warming."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing
from weakref import WeakValueDictionary

from segue.agent.model import Agent
from segue.audio.vad import Vad
from segue.call.log import Ask
from segue.call.log.state import Arrival, CallState
from segue.call.ports import Providers
from segue.call.prompt.view import build_view
from segue.call.runner.jobs import prepare_stage
from segue.call.runner.line_cache import LineCache
from segue.call.services import AgentVersion, Directory, Services
from segue.call.stage import ActiveStage
from segue.errors import SegueError
from segue.fields.reader import Reader
from segue.providers.catalog import Catalog
from segue.providers.progress import SILENT, Progress
from segue.providers.threads import in_background
from segue.routing.router import SemanticRouter
from segue.server.calls.loop_lag import LoopLag
from segue.settings import Settings
from segue.tools.toolbox import Toolbox

logger = logging.getLogger(__name__)

PRIMED_STAGES = 8
"""Reading a prompt takes seconds on a CPU, so a large agent's later stages wait for a call."""


class SharedServices:
    """Holds the providers, router, VAD, lines and tools. `warm` or first use loads them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = Catalog(settings)
        self.router = SemanticRouter(settings.models_dir)
        self.vad = Vad()
        self.lines = LineCache()
        self.fields = Reader()
        self.tools = Toolbox(settings, self.router.encoder)
        self.lag = LoopLag()
        self._predict = settings.predict
        self._rendering = WeakValueDictionary[str, asyncio.Lock]()

    @property
    def short_of_cpu(self) -> bool:
        return self.lag.high

    def services(self, providers: Providers, directory: Directory) -> Services:
        return Services(
            providers,
            self.router,
            self.fields,
            self.vad,
            directory,
            self.tools,
            self._providers,
            lines=self.lines,
            predict=self._predict,
            max_drafts=self.settings.max_drafts,
            may_guess=lambda: not (self.short_of_cpu or self.catalog.rate_limited),
            early_start=self.settings.early_start,
            keypad_pause_s=self.settings.phone.keypad_pause_s,
            allowed_prefixes=self.settings.phone.allowed_prefixes,
        )

    async def warm(self, agents: Sequence[Agent], progress: Progress = SILENT) -> None:
        """Load what the agents need, beginning with what a call's first turn does."""
        await self.catalog.warm(agents, progress, entry=True)
        if not agents or any(agent.channel != "text" for agent in agents):
            await self.vad.warm()
        if not agents and self.catalog.uses_starter(agents):  # It leaves every route to the router.
            with progress.step("Loading the router"):
                await in_background(self.router.encoder.load)
        await self.tools.warm(agents)
        await self.fields.warm(agents)
        placed = [await self._place(agent) for agent in agents]
        for agent, stages in zip(agents, placed, strict=True):
            await self._warm_router(agent, stages, progress)
            await self._prime(stages[0], progress, entry=True)
        await self.catalog.warm(agents, progress)
        for agent, stages in zip(agents, placed, strict=True):
            for active in stages[1:PRIMED_STAGES]:
                await self._prime(active, progress, entry=False)
            if agent.channel != "text":
                with progress.step(f"Rendering the fixed lines of {agent.name}"):
                    await self.render_lines(agent)

    async def _prime(self, active: ActiveStage, progress: Progress, *, entry: bool) -> None:
        state = CallState(arrival=None if entry else Arrival(0))
        view = build_view(state, active, active.agent.limits, Ask())
        stage = f"{active.agent.name}, stage {active.position.stage}"
        await self.catalog.prime(view, progress, stage, entry=entry)

    async def _place(self, agent: Agent) -> list[ActiveStage]:
        release = AgentVersion(agent, 0)
        async with aclosing(self._providers()) as providers:
            return [
                await prepare_stage(providers, self.tools, release, name, speech=False)
                for name in agent.stage_names
            ]

    async def _warm_router(
        self, agent: Agent, stages: Sequence[ActiveStage], progress: Progress
    ) -> None:
        doing = f"Preparing the router for {agent.name}"
        if any(
            active.decider(route) == "router" for active in stages for route in active.stage.routes
        ):
            with progress.step(doing):
                await self.router.warm([agent])
        elif self.settings.predict and any(h.stage.routes and not h.traits.hears for h in stages):
            try:
                with progress.step(doing):
                    await self.router.warm([agent])
            except SegueError as error:
                self._predict = False
                logger.warning("Handoffs will not be predicted. %s", error)

    def _providers(self) -> Providers:
        return self.catalog.for_call(lambda *_: None)

    async def render_lines(self, agent: Agent) -> None:
        # Every new call asks for this, and would otherwise render the same lines beside the last.
        alone = self._rendering.setdefault(agent.name, asyncio.Lock())
        async with alone, aclosing(self.catalog.for_warming()) as providers:
            await self.lines.render(agent, providers)

    async def aclose(self) -> None:
        await self.tools.aclose()
        await self.catalog.aclose()
        self.vad.close()
        self.fields.close()
