"""The server's providers: made once from the settings, and shared by all calls."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from segue.agent.model import Agent
from segue.call.ports import View
from segue.providers.guarded.errors import provider_timeout
from segue.providers.guarded.fallback import Health
from segue.providers.local import sources
from segue.providers.per_call import CallProviders
from segue.providers.pool import Pool
from segue.providers.progress import SILENT, Progress
from segue.providers.selection.call_models import CallModels, Warn, once
from segue.providers.selection.configured import configured
from segue.providers.selection.one_target import OneTarget
from segue.providers.selection.shutdowns import shutdown_notices
from segue.providers.selection.targets import ROLES, Target, TargetResolver
from segue.providers.warming import WarmingProviders
from segue.settings import Settings

log = logging.getLogger(__name__)

_DEFAULTS = Agent(name="defaults")


class Catalog:
    """Holds the name resolver, the loaded providers and their health, for all calls.

    Providers are loaded by `warm` or on first use. `for_call` gives one call its access to them.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._resolver = TargetResolver(settings)
        self._models_dir = settings.models_dir
        self._pool = Pool(settings.models_dir)
        self._health = Health()
        self._log = once(lambda _, message: log.warning("%s", message))

    @property
    def rate_limited(self) -> bool:
        return self._health.rate_limited

    def needs(self, agents: Sequence[Agent], *, entry: bool = False) -> list[Target]:
        """The models and voices that the agents use; with no agents, each role's default.

        Fallbacks are among them: the moment of a failure is too late to load one. With `entry`,
        only each agent's entry stage counts.
        """
        chains = map(self._resolver.chain, self._first_choices(agents, entry=entry))
        return list(dict.fromkeys(each for chain in chains for each in chain))

    def uses_starter(self, agents: Sequence[Agent]) -> bool:
        """Whether the starter model answers in any stage; with no agents, by default."""
        targets = self._first_choices(agents, entry=False)
        return any(target.local and target.name in sources.STARTERS for target in targets)

    def _first_choices(self, agents: Sequence[Agent], *, entry: bool) -> list[Target]:
        targets: list[Target] = []
        for agent in agents or [_DEFAULTS]:
            models = CallModels(self._resolver, self._log)
            realtime, speech = models.realtime(agent), agent.channel != "text"
            for stage in agent.stage_names[: 1 if entry else None]:
                used = models.stage(agent, stage, realtime, speech=speech, hears=bool(realtime))
                targets += used.values()
        if not agents and (realtime := self._resolver.realtime(None)):
            targets.append(realtime)
        return targets

    async def warm(
        self, agents: Sequence[Agent], progress: Progress = SILENT, *, entry: bool = False
    ) -> None:
        """Fetch, load and run each embedded model that is needed. No service is contacted."""
        named = (each for entry in configured(self._settings, self._resolver) for each in entry)
        for target in (*named, *self.needs(agents, entry=entry)):
            for notice in shutdown_notices(target):
                self._log("model_shutdown", notice)
        # One by one, so that progress bars do not collide.
        for target in self.needs(agents, entry=entry):
            cold = target.local and self._pool.peek(target) is None
            if cold:  # A load cannot be interrupted, so it does not begin during a turn.
                await self._pool.priority.quiet(first=entry)
            with self._loading(target, progress) if cold else nullcontext():
                await self._pool.get(target)

    def _loading(self, target: Target, progress: Progress) -> AbstractContextManager[None]:
        kind = "voice" if target.role == "tts" else f"{ROLES[target.role]} model"
        name = target.name or sources.DEFAULTS[target.role]
        if sources.locate(self._models_dir, target.role, name).exists():
            return progress.step(f"Loading the {kind} {target.short_name}")
        return progress.download(f"Fetching the {kind} {target.short_name}. This happens once.")

    async def prime(
        self, view: View, progress: Progress = SILENT, stage: str = "", *, entry: bool = False
    ) -> None:
        """Read a stage's prompt into the embedded model's cache, while no call needs the CPU."""
        # A realtime agent's view resolves to the embedded model too, which it must not load.
        target = self._resolver.resolve("llm", view.model)
        if target.local and (self._pool.peek(target) or not self._resolver.realtime(view.model)):
            model = await self._pool.get(target)

            async def read() -> None:
                async with provider_timeout(target):
                    await model.prime(view, entry=entry)

            with progress.step(f"Reading the prompt of {stage}"):
                await self._pool.priority.warm(read, first=entry)

    def for_warming(self) -> CallProviders:
        """For lines that are rendered ahead of need, and so must not hold up a call."""
        return WarmingProviders(
            self._pool, CallModels(self._resolver, self._log_only, self.stand_in_for), self._health
        )

    def _log_only(self, code: str, message: str) -> None:
        # After a failure's status comes the provider's text, which may quote a private turn.
        self._log(code, ": ".join(message.split(": ")[:2]))

    def for_call(self, warn: Warn) -> CallProviders:
        def log_and_warn(code: str, message: str) -> None:
            self._log_only(code, message)
            warn(code, message)

        models = CallModels(self._resolver, log_and_warn, self.stand_in_for)
        return CallProviders(self._pool, models, self._health)

    def for_target(self, target: Target, warn: Warn) -> CallProviders:
        """A call's providers that send every request to the one target, with no fallback."""
        models = CallModels(OneTarget(self._settings, target), warn, self.stand_in_for)
        return CallProviders(self._pool, models, Health())

    async def load(self, target: Target) -> None:
        await self._pool.get(target)

    def stand_in_for(self, target: Target) -> str | None:
        """The voice that speaks in place of one which its service has refused."""
        find = getattr(self._pool.peek(target), "stand_in_for", None)
        return find(target.name) if find and not target.service.factory else None

    async def aclose(self) -> None:
        await self._pool.aclose()
