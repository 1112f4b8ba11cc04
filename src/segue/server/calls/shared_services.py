"""The models and tools that calls share, and their warming."""

import logging
from collections.abc import Sequence
from contextlib import aclosing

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
from segue.routing.router import SemanticRouter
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
        self._predict = settings.predict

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
            early_start=self.settings.early_start,
            keypad_pause_s=self.settings.phone.keypad_pause_s,
        )

    async def warm(self, agents: Sequence[Agent]) -> None:
        """Load what the agents need, so that their first call is as quick as the rest."""
        await self.catalog.warm(agents)
        await self.tools.warm(agents)
        await self.fields.warm(agents)
        if not agents or any(agent.channel != "text" for agent in agents):
            await self.vad.warm()
        for agent in agents:
            stages = await self._place(agent)
            await self._warm_router(agent, stages)
            for active in reversed(stages[:PRIMED_STAGES]):
                state = CallState(arrival=None if active is stages[0] else Arrival(0))
                await self.catalog.prime(build_view(state, active, agent.limits, Ask()))
            await self.render_lines(agent)

    async def _place(self, agent: Agent) -> list[ActiveStage]:
        release = AgentVersion(agent, 0)
        async with aclosing(self._providers()) as providers:
            return [
                await prepare_stage(providers, self.tools, release, name, speech=False)
                for name in agent.stage_names
            ]

    async def _warm_router(self, agent: Agent, stages: Sequence[ActiveStage]) -> None:
        if any(
            active.decider(route) == "router" for active in stages for route in active.stage.routes
        ):
            await self.router.warm([agent])
        elif self.settings.predict and any(h.stage.routes and not h.traits.hears for h in stages):
            try:
                await self.router.warm([agent])
            except SegueError as error:
                self._predict = False
                logger.warning("Handoffs will not be predicted. %s", error)

    def _providers(self) -> Providers:
        return self.catalog.for_call(lambda *_: None)

    async def render_lines(self, agent: Agent) -> None:
        async with aclosing(self._providers()) as providers:
            await self.lines.render(agent, providers)

    async def aclose(self) -> None:
        await self.tools.aclose()
        await self.catalog.aclose()
        self.vad.close()
        self.fields.close()
