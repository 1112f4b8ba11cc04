"""Streaming chat completions."""

from collections.abc import AsyncGenerator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import openai
from cachetools import LRUCache

from segue.agent.json_schema import with_array_items
from segue.call.ports import Chunk, Finish, View
from segue.errors import ProviderError
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.guarded.reasoning import Reasoning
from segue.providers.openai_compat.attempts import Attempts, complaint_of
from segue.providers.openai_compat.cache_hints import HOSTS, KEY, cache_hints, with_breakpoints
from segue.providers.openai_compat.endpoint import Endpoint
from segue.providers.openai_compat.message_order import Json
from segue.providers.openai_compat.repairs import Repair
from segue.providers.openai_compat.reply import Reply
from segue.providers.openai_compat.request import chat_request
from segue.settings import Service

MAX_MODELS = 256
_OPENAI_HOSTS = (".api.openai.com", ".openai.azure.com")
"""They are known to take a system message anywhere."""
_LIMIT_REACHED = "output limit was reached"


@dataclass
class _Learned:
    reasoning: Reasoning
    repairs: list[Repair] = field(default_factory=list)


class Chat(Endpoint):
    """A chat completions client. It holds what it has learned about each of the service's models.

    An `embedded` model's requests are made to fit its cache, so they go exactly as they are built.
    """

    def __init__(
        self, service: Service, control_tokens: Iterable[str] = (), *, embedded: bool = False
    ) -> None:
        super().__init__(service)
        self._escaper = ControlTokenEscaper(control_tokens)
        self._embedded = embedded
        self._models: LRUCache[str | None, _Learned] = LRUCache(MAX_MODELS)
        host = f".{urlsplit(service.url or '').hostname}"
        self._cache_key = host.endswith(HOSTS) if service.cache_key is None else service.cache_key
        self._strict_roles = service.strict_roles
        if host.endswith(_OPENAI_HOSTS) and service.strict_roles is None:
            self._strict_roles = False

    def reasoning_of(self, model: str | None) -> Reasoning:
        return self._learned(model).reasoning

    def _learned(self, model: str | None) -> _Learned:
        if model not in self._models:
            self._models[model] = _Learned(Reasoning.expected_of(model))
        return self._models[model]

    async def generate(
        self, view: View, extra: Mapping[str, Any] | None = None, opening: str = ""
    ) -> AsyncGenerator[Chunk, None]:
        """Also yields empty text while the model reasons or writes a tool call.

        `opening` starts the reply for the model, which only llama.cpp and vLLM allow.
        """
        attempts = Attempts(
            {**self.service.options, **self._body(view, opening), **(extra or {})},
            self._learned(view.model).repairs,
            reorder=self.service.strict_roles is not False,
        )
        reply, begun = Reply(attach=not self._embedded), False
        with self.errors():
            while True:
                try:
                    async with await self._post(attempts.body) as events:
                        async for event in events:
                            if (text := _read(reply, event)) is not None:
                                if not begun:
                                    attempts.accepted()
                                begun = True
                                yield text
                                if call := reply.take_begun_call():
                                    yield call
                    break
                except openai.APIError as error:
                    # OpenAI's way to say that reasoning has used up the limit.
                    if _LIMIT_REACHED in complaint_of(error):
                        attempts.accepted()
                        yield Finish(reason="max_output_tokens")
                        return
                    if begun or self._embedded or not attempts.repair(error):
                        raise
        chunks = reply.end({call.id for m in view.messages for call in m.tool_calls})
        attempts.accepted()
        for chunk in chunks:
            yield chunk

    def _body(self, view: View, opening: str) -> Json:
        body = chat_request(view, self._escaper, strict_roles=self._strict_roles)
        if self._cache_key:
            body |= cache_hints(view, self._escaper)
            body[KEY] = self.service.options.get(KEY) or body[KEY]
        if opening:
            body["messages"].append({"role": "assistant", "content": opening})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if not self._embedded:
            for function in (tool["function"] for tool in body.get("tools", ())):
                function["parameters"] = with_array_items(function["parameters"])
        return body

    async def _post(self, body: Json) -> openai.AsyncStream[Any]:
        # Plain dicts: the typed method spends the event loop's time on a model for each token.
        return await self.client.post(
            "/chat/completions",
            body=with_breakpoints(body),
            options={"headers": self.headers},
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )


def _read(reply: Reply, event: Any) -> str | None:
    try:
        return reply.add(event)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise ProviderError("it sent an event that is not a chat chunk") from None
