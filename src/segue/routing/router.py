"""The router that a call uses."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from segue.agent.model import Agent
from segue.call.ports import RouteChoice, RouteQuery
from segue.routing.decision import decide
from segue.routing.encoder import Encoder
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
            return await asyncio.to_thread(decide, self._encoder, query)
        if not all(map(is_topic, query.routes)):
            self.precedents.wanted[query.agent.name] = None
        examples = self.precedents.examples(Place(query.agent.name, query.stage, query.after_tool))
        return await asyncio.to_thread(predict, self._encoder, query, examples)

    async def warm(self, agents: Sequence[Agent]) -> None:
        """Encode the agents' conditions now, so that no caller waits for that."""
        for agent in agents:
            for name in agent.stage_names:
                query = RouteQuery(agent, name, agent.stage(name).routes, (), _NO_TOPIC)
                if query.routes:
                    await asyncio.to_thread(predict, self._encoder, query, None)
