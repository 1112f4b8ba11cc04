"""A model that says what a test tells it to."""

import json
from collections import deque
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import Any

from segue.agent.model import Agent, Voice
from segue.audio.pcm import Pcm
from segue.audio.text_stream import TextStream
from segue.call.meter import Meter, Use
from segue.call.ports import (
    Chunk,
    Finish,
    Hints,
    Providers,
    ToolCall,
    ToolCallStarted,
    Traits,
    Transcription,
    TurnObserver,
    View,
    Word,
)
from segue.errors import ProviderError

Reply = str | tuple[str, Mapping[str, Any]]


class ScriptedModel:
    """Gives `replies` in order: words, or a tool's name and arguments.

    A reply may also be a function of the `View`; as the last one, it answers from then on.
    With `picks_routes=False` the router decides, as it does for the starter model.
    """

    def __init__(
        self, *replies: Reply | Callable[[View], Reply], picks_routes: bool = True
    ) -> None:
        self.views: list[View] = []
        self.traits = Traits(picks_routes=picks_routes)
        self._replies = deque(replies)

    async def generate(self, view: View) -> AsyncGenerator[Chunk, None]:
        self.views.append(view)
        if not self._replies:
            raise ProviderError("The scripted model has no more replies.")
        lasting = len(self._replies) == 1 and callable(self._replies[0])
        step = self._replies[0] if lasting else self._replies.popleft()
        reply = step(view) if callable(step) else step
        yield reply if isinstance(reply, str) else ToolCall("", reply[0], json.dumps(reply[1]))
        yield Finish()


class WithModel:
    """A call's providers, with a scripted model in place of every real one."""

    def __init__(self, providers: Providers, model: ScriptedModel) -> None:
        self._providers, self._model = providers, model

    async def prepare(
        self, agent: Agent, stage: str, *, speech: bool, speculative: bool = False
    ) -> Traits:
        return self._model.traits

    def generate(
        self,
        view: View,
        on_call_started: Callable[[ToolCallStarted], None] | None = None,
        meter: Meter | None = None,
    ) -> AsyncGenerator[Chunk, None]:
        return self._model.generate(view)

    def listen(self, hints: Hints, observer: TurnObserver | None = None) -> Transcription:
        return self._providers.listen(hints, observer)

    def take_transcribed(self) -> tuple[Use, ...]:
        return self._providers.take_transcribed()

    def synthesize(
        self, text: TextStream, voice: Voice, language: str | None, meter: Meter | None = None
    ) -> AsyncGenerator[Pcm | Word, None]:
        return self._providers.synthesize(text, voice, language, meter)

    def speak(self, text: str, voice: Voice, language: str | None) -> AsyncGenerator[Pcm, None]:
        return self._providers.speak(text, voice, language)

    async def preread(self, view: View) -> None:
        """It has no cache."""

    async def aclose(self) -> None:
        await self._providers.aclose()
