"""The test's own model, which is never shown the agent's instructions."""

import json
from collections.abc import Callable, Sequence
from contextlib import aclosing

from segue.agent.model import Agent
from segue.call.ports import Message, Providers, View

Line = tuple[str, str]
"""Who spoke or what happened, and the text."""

MAX_OUTPUT_TOKENS = 1024
NEEDS_A_MODEL = "name a capable model under test_model, or set SEGUE_LLM_URL"
STARTER_CALLER = (
    "the starter model played the caller, and it often speaks as the agent and does not stop; "
    f"give `opening`, `until` and a fact for each field, or {NEEDS_A_MODEL}"
)


class Asker:
    def __init__(self, providers: Callable[[], Providers], model: str | None) -> None:
        self._providers, self._model = providers, model
        self._agent = Agent(name="test", channel="text", model=model)
        self.warning: str | None = None

    async def is_starter(self) -> bool:
        async with aclosing(self._providers()) as providers:
            return (await providers.prepare(self._agent, self._agent.entry, speech=False)).starter

    async def ask(self, instructions: str, record: Sequence[Line], question: str) -> str:
        """Each text of the record is quoted, so that a caller cannot write the agent's lines."""
        lines = [f"{who}: {json.dumps(text, ensure_ascii=False)}" for who, text in record]
        prompt = "\n".join(["The call so far:", *lines, "", question])
        async with aclosing(self._providers()) as providers:
            traits = await providers.prepare(self._agent, self._agent.entry, speech=False)
            self.warning = STARTER_CALLER if traits.starter else None
            most = min(MAX_OUTPUT_TOKENS, traits.context_tokens // 4)
            messages = (Message("user", prompt),)
            view = View(instructions, messages, model=self._model, max_output_tokens=most)
            async with aclosing(providers.generate(view)) as chunks:
                return "".join([chunk async for chunk in chunks if isinstance(chunk, str)]).strip()
