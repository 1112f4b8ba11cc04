"""Runs scenarios from ordinary, synchronous code."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from typing import Self

from segue.call.ports import Providers
from segue.scenarios.files import Scenario
from segue.server.calls.shared_services import SharedServices
from segue.settings import Settings, load_settings
from segue.testing.scenario_run import Result, ScenarioRun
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
        self, scenario: Scenario, *, audio: bool = False, model: ScriptedModel | None = None
    ) -> Result:
        return self._loop.run(self._run(scenario, audio, model))

    async def _equip(self) -> SharedServices:
        return SharedServices(self._settings)

    async def _run(self, scenario: Scenario, audio: bool, model: ScriptedModel | None) -> Result:
        def providers() -> Providers:
            real = self._shared.catalog.for_call(lambda *_: None)
            return WithModel(real, model) if model else real

        async with aclosing(providers()) as own:
            services = self._shared.services(own, Files(scenario.agents))
            return await ScenarioRun(
                scenario, replace(services, more_providers=providers), audio=audio
            ).run()
