"""The router that a call uses."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from segue.agent.model import Agent
from segue.call.ports import RouteChoice, RouteQuery
from segue.routing.decision import decide
from segue.routing.encoder import Encoder
from segue.routing.multilingual.selection import encoder_for, encoders_for, encoders_to_load
from segue.routing.precedents import Place, Precedents
from segue.routing.prediction import is_topic, predict

# A request that fits no route, so that every way of deciding is tried.
_NO_TOPIC = "Can you qzx?"


class SemanticRouter:
    """Chooses a route from the words of its condition, with no language model."""

    def __init__(self, models_dir: Path) -> None:
        self._encoder = Encoder(models_dir)
        self.precedents = Precedents(self._encoder)

    @property
    def encoder(self) -> Encoder:
        return self._encoder

    async def choose(self, query: RouteQuery) -> RouteChoice:
        """Raises `SegueError` if the encoder is needed and cannot be loaded."""
        if not query.routes:
            return RouteChoice(None)
        if not query.predicting:
            return await asyncio.to_thread(lambda: decide(encoder_for(self._encoder, query), query))
        encoder, *_ = await asyncio.to_thread(encoders_for, self._encoder, query.agent)
        name, multilingual = query.agent.name, encoder.is_multilingual
        if not all(map(is_topic, query.routes)):
            self.precedents.wanted[name] = multilingual
        place = Place(name, query.stage, query.after_tool)
        examples = self.precedents.examples(place, multilingual=multilingual)
        return await asyncio.to_thread(
            lambda: predict(encoder, query, examples, encoder_for(self._encoder, query))
        )

    async def warm(self, agents: Sequence[Agent]) -> None:
        """Encode the agents' conditions now, so that no caller waits for that."""
        for agent in agents:
            for encoder in await asyncio.to_thread(encoders_to_load, self._encoder, agent):
                for name in agent.stage_names:
                    query = RouteQuery(agent, name, agent.stage(name).routes, (), _NO_TOPIC)
                    if query.routes:
                        await asyncio.to_thread(predict, encoder, query, None)
