"""Runs a generation on any chat model with a timeout, and checks what it yields."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from segue.audio.pcm import Pcm
from segue.call.ports import Chunk, Finish, Message, ToolCall, Traits, View
from segue.call.prompt.token_budget import tokens
from segue.errors import ProviderError
from segue.providers.guarded.errors import stream_with_timeout
from segue.providers.local.sources import STARTERS
from segue.providers.selection.targets import Target


async def generation(
    target: Target, model: Any, view: View, timeout_s: float | None
) -> AsyncGenerator[Chunk, None]:
    view = replace(view, model=target.name)
    finish: Finish | None = None
    async with aclosing(
        stream_with_timeout(target, lambda: model.generate(view), timeout_s)
    ) as chunks:
        async for chunk in chunks:
            if isinstance(chunk, Finish):
                finish = chunk
                break
            if not isinstance(chunk, str | Pcm | ToolCall):
                raise ProviderError(f"{target.label} yielded a {type(chunk).__name__}")
            if chunk:  # Empty text only resets the timeout.
                yield chunk
    if finish is None:
        raise ProviderError(f"{target.label} failed: its stream ended without a Finish")
    yield finish


def traits_of(target: Target, model: Any) -> Traits:
    service = target.service
    starter = target.local and target.name in STARTERS
    context = model.context_tokens if target.local else service.context_tokens
    return Traits(
        context_tokens=context or Traits().context_tokens,
        picks_routes=not starter if service.picks_routes is None else service.picks_routes,
        shares_cpu=target.local,
        starter=starter,
    )


def size_of(view: View) -> int:
    """An upper estimate of the tokens in a view."""
    tools = (tool.name + tool.description + json.dumps(tool.parameters) for tool in view.tools)
    return tokens(view.instructions) + sum(map(tokens, tools)) + sum(map(_size, view.messages))


def shortened(view: View, context_tokens: int) -> View:
    """Drop a view's oldest turns until it fits a model with a smaller context."""
    output = min(view.max_output_tokens or context_tokens // 8, context_tokens // 2)
    excess, start = size_of(view) + output - context_tokens, 0
    for index, message in enumerate(view.messages):
        if message.role == "user" or index == 0:
            start = index
            if excess <= 0:
                break
        excess -= _size(message)
    return replace(view, messages=view.messages[start:])


def _size(message: Message) -> int:
    return tokens(message.text + "".join(c.name + c.arguments for c in message.tool_calls))
