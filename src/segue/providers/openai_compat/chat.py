"""Streaming chat completions."""

from collections.abc import AsyncGenerator, Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

import openai

from segue.call.ports import Chunk, View
from segue.errors import ProviderError
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.openai_compat.endpoint import Endpoint
from segue.providers.openai_compat.reply import Reply
from segue.providers.openai_compat.request import Json, cache_key, chat_request
from segue.settings import Service

CACHE_KEY = "prompt_cache_key"
_TAKE_CACHE_KEYS = (".api.openai.com", ".openai.azure.com")


class Chat(Endpoint):
    """A chat completions client. It remembers the request fields that the service has refused."""

    def __init__(self, service: Service, control_tokens: Iterable[str] = ()) -> None:
        super().__init__(service)
        self._escaper = ControlTokenEscaper(control_tokens)
        self._new_limit_field: set[str | None] = set()
        known = f".{urlsplit(service.url or '').hostname}".endswith(_TAKE_CACHE_KEYS)
        self._cache_key = known if service.cache_key is None else service.cache_key

    async def generate(
        self, view: View, extra: Mapping[str, Any] | None = None, opening: str = ""
    ) -> AsyncGenerator[Chunk, None]:
        """Also yields empty text while the model reasons or writes a tool call.

        `opening` starts the reply for the model, which only llama.cpp and vLLM allow.
        """
        body = chat_request(view, self._escaper, strict_roles=bool(self.service.strict_roles))
        if self._cache_key:
            body[CACHE_KEY] = self.service.options.get(CACHE_KEY) or cache_key(view)
        if opening:
            body["messages"].append({"role": "assistant", "content": opening})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        reply = Reply()
        with self.errors():
            async with await self._open(
                {**self.service.options, **body, **(extra or {})}
            ) as events:
                async for event in events:
                    try:
                        text = reply.add(event)
                    except (AttributeError, LookupError, TypeError, ValueError):
                        raise ProviderError("it sent an event that is not a chat chunk") from None
                    if text is not None:
                        yield text
        for chunk in reply.end({call.id for m in view.messages for call in m.tool_calls}):
            yield chunk

    async def _open(self, body: Json) -> openai.AsyncStream[Any]:
        """Start the stream, retrying without any field that the service refuses by name."""
        # Ollama knows only `max_tokens`, and OpenAI's reasoning models only its successor.
        # Ollama would ignore the wrong one, whereas OpenAI says so: the old one goes first.
        model = body.get("model")
        renamed = model in self._new_limit_field
        while True:
            if renamed and "max_tokens" in body:
                body["max_completion_tokens"] = body.pop("max_tokens")
            try:
                stream = await self._post(body)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if "max_tokens" in body and "max_completion_tokens" in error.message:
                    renamed = True
                elif CACHE_KEY in error.message and body.pop(CACHE_KEY, None):
                    self._cache_key = False
                else:
                    raise
            else:
                if renamed:
                    self._new_limit_field.add(model)
                return stream

    async def _post(self, body: Json) -> openai.AsyncStream[Any]:
        # Plain dicts: the typed method spends the event loop's time on a model for each token.
        return await self.client.post(
            "/chat/completions",
            body=body,
            options={"headers": self.headers},
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
