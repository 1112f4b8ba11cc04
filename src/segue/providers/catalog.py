"""The server's providers: made once from the settings, and shared by all calls."""

import logging
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from segue.agent.model import Agent
from segue.call.ports import Message, View
from segue.providers.guarded.fallback import Health
from segue.providers.per_call import CallProviders
from segue.providers.pool import Pool
from segue.providers.selection.call_models import CallModels, Warn, once
from segue.providers.selection.targets import Target, TargetResolver
from segue.settings import Settings

log = logging.getLogger(__name__)

_DEFAULTS = Agent(name="defaults")


class Catalog:
    """Holds the name resolver, the loaded providers and their health, for all calls.

    Providers are loaded by `warm` or on first use. `for_call` gives one call its access to them.
    """

    def __init__(self, settings: Settings) -> None:
        self._resolver = TargetResolver(settings)
        self._pool = Pool(settings.models_dir)
        self._health = Health()
        self._log = once(lambda _, message: log.warning("%s", message))

    def needs(self, agents: Sequence[Agent]) -> list[Target]:
        """The models and voices that the agents use; with no agents, each role's default.

        Fallbacks are among them: the moment of a failure is too late to load one.
        """
        targets: list[Target] = []
        for agent in agents or [_DEFAULTS]:
            models = CallModels(self._resolver, self._log)
            realtime, speech = models.realtime(agent), agent.channel != "text"
            for stage in agent.stage_names:
                used = models.stage(agent, stage, realtime, speech=speech, hears=bool(realtime))
                targets += used.values()
        if not agents and (realtime := self._resolver.realtime(None)):
            targets.append(realtime)
        return list(
            dict.fromkeys(each for first in targets for each in self._resolver.chain(first))
        )

    async def warm(self, agents: Sequence[Agent]) -> None:
        """Fetch, load and run each embedded model that is needed. No service is contacted."""
        for target in self.needs(agents):  # One by one, so that progress bars do not collide.
            await self._pool.get(target)

    async def prime(self, view: View) -> None:
        """Read a stage's prompt into the embedded model's cache."""
        # A realtime agent's view resolves to the embedded model too, which it must not load.
        target = self._resolver.resolve("llm", view.model)
        if target.local and (self._pool.peek(target) or not self._resolver.realtime(view.model)):
            view = replace(
                view, messages=view.messages or (Message("user", "."),), max_output_tokens=1
            )
            async with aclosing(self.for_call(lambda *_: None).generate(view)) as chunks:
                async for _ in chunks:
                    pass

    def for_call(self, warn: Warn) -> CallProviders:
        def log_and_warn(code: str, message: str) -> None:
            # After a failure's status comes the provider's text, which may quote a private turn.
            self._log(code, ": ".join(message.split(": ")[:2]))
            warn(code, message)

        return CallProviders(self._pool, CallModels(self._resolver, log_and_warn), self._health)

    async def aclose(self) -> None:
        await self._pool.aclose()
