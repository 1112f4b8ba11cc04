"""Runs scenarios from ordinary, synchronous code."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Self

from segue.call.ports import Providers
from segue.scenarios.files import Scenario
from segue.server.calls.shared_services import SharedServices
from segue.settings import Settings, load_settings
from segue.testing.asker import Asker
from segue.testing.result import Result
from segue.testing.scenario_run import ScenarioRun
from segue.testing.scripted import ScriptedModel, WithModel
from segue.testing.stubs import Files


class FlowTester:
    """Holds the models, so that they load once however many scenarios it runs."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or load_settings()
        self._loop = asyncio.Runner()

    def __enter__(self) -> Self:
        self._shared = self._loop.run(self._equip())
        return self

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self._loop.run(self._shared.aclose())

    def run(
        self,
        scenario: Scenario,
        *,
        audio: bool = False,
        model: ScriptedModel | None = None,
        test_model: ScriptedModel | None = None,
    ) -> Result:
        """`model` stands in for the agent's, and `test_model` for the judge's and the caller's."""
        return self._loop.run(self._run(scenario, audio, model, test_model))

    async def _equip(self) -> SharedServices:
        return SharedServices(self._settings)

    def _providers(self, model: ScriptedModel | None) -> Providers:
        real = self._shared.catalog.for_call(lambda *_: None)
        return WithModel(real, model) if model else real

    async def _run(
        self,
        scenario: Scenario,
        audio: bool,
        model: ScriptedModel | None,
        test_model: ScriptedModel | None,
    ) -> Result:
        providers = partial(self._providers, model)
        asker = Asker(partial(self._providers, test_model), scenario.script.test_model)
        async with aclosing(providers()) as own:
            services = self._shared.services(own, Files(scenario.agents))
            services = replace(services, more_providers=providers)
            return await ScenarioRun(scenario, services, asker, audio=audio).run()
