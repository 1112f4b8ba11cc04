"""Runs a generation on any chat model with a timeout, and checks what it yields."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import astuple, replace
from typing import Any

from segue.audio.pcm import Pcm
from segue.call.ports import Chunk, Finish, Message, ToolCall, ToolCallStarted, Traits, Usage, View
from segue.call.prompt.token_budget import tokens
from segue.errors import ProviderError
from segue.providers.guarded.attachments import has_attachments, marked, with_own_attachments
from segue.providers.guarded.errors import stream_with_timeout
from segue.providers.guarded.output_deadline import OutputDeadline
from segue.providers.guarded.reasoning import Reasoning, reasoning_of
from segue.providers.local.sources import STARTERS
from segue.providers.machine_text.filter import MachineTextFilter
from segue.providers.machine_text.runnable import runnable
from segue.providers.selection.targets import Target

REASONING_TOKENS = 4096
CHARACTERS_PER_TOKEN = 5
MAX_CHARACTERS = 1_000_000


async def generation(
    target: Target,
    model: Any,
    view: View,
    timeout_s: float | None,
    on_call_started: Callable[[ToolCallStarted], None] | None = None,
) -> AsyncGenerator[Chunk, None]:
    """The model's words and tool calls. It is asked again if reasoning left no room for them.

    Half a tool call is not yielded, since a fallback may still take over after it.
    """
    view = replace(view, model=target.name)
    if has_attachments(view):
        view = with_own_attachments(view, target, _spare_tokens(target, model, view))
    reasoning, deadline = reasoning_of(model, target.name), OutputDeadline(target, timeout_s)
    limit = 0 if target.local else view.max_output_tokens or 0
    roomy, spent = reasoning.needs_room and view.reasoning_effort != "none", Usage()
    while True:
        sent, said, answered = view, "", False
        if limit and roomy:
            room = min(REASONING_TOKENS, max(_spare_tokens(target, model, view), 0))
            sent = replace(view, max_output_tokens=limit + room)
        finish = Finish(reason="max_output_tokens")
        async with aclosing(_reply(target, model, sent, timeout_s, reasoning, deadline)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Finish):
                    finish = chunk
                    break
                if isinstance(chunk, ToolCallStarted):
                    if on_call_started:
                        on_call_started(chunk)
                    continue
                answered = True
                said += chunk if limit and isinstance(chunk, str) else ""
                yield chunk
                # The room was for reasoning: the words still have about the limit that was set.
                if roomy and len(said) > limit * CHARACTERS_PER_TOKEN:
                    finish = replace(finish, usage=Usage(size_of(view), limit))
                    break
        spent = Usage(*map(sum, zip(astuple(spent), astuple(finish.usage), strict=True)))
        cut = bool(limit) and finish.reason == "max_output_tokens"
        if limit and answered and (roomy or (cut and tokens(said) < limit // 2)):
            reasoning.needs_room = True
        if answered or roomy or not cut:
            yield replace(finish, usage=spent)
            return
        roomy = True


async def _reply(
    target: Target,
    model: Any,
    view: View,
    timeout_s: float | None,
    reasoning: Reasoning,
    deadline: OutputDeadline,
) -> AsyncGenerator[Chunk, None]:
    """One request's output, without machine text or leading white space."""
    words = MachineTextFilter(view.tools, unopened=reasoning.unopened)
    calls: list[ToolCall] = []
    written, begun = 0, False
    stream = stream_with_timeout(target, lambda: model.generate(view), timeout_s)
    async with aclosing(stream):
        while not isinstance(chunk := await deadline.next(stream), Finish):
            if isinstance(chunk, str):
                if (written := written + len(chunk)) > MAX_CHARACTERS:
                    raise ProviderError(f"{target.label} failed: its answer does not end")
                if not written and reasoning.unopened:  # The service sends its reasoning apart.
                    words, reasoning.unopened = MachineTextFilter(view.tools), False
                text = words.push(chunk) if begun else words.push(chunk).lstrip()
                reasoning.unopened |= words.closed_unopened
                if text.strip():
                    deadline.saw_output()
                elif chunk.isspace():
                    deadline.saw_white_space()
                else:
                    deadline.saw_work()
                if text:
                    begun = True
                    yield text
                continue
            if isinstance(chunk, ToolCallStarted):
                deadline.saw_work()
                yield chunk
                continue
            if isinstance(chunk, ToolCall):
                calls.append(chunk := replace(chunk, attachment=marked(chunk.attachment, target)))
            elif chunk is None:
                raise ProviderError(f"{target.label} failed: its stream ended without a Finish")
            elif not isinstance(chunk, Pcm):
                raise ProviderError(f"{target.label} yielded a {type(chunk).__name__}")
            deadline.saw_output()
            yield chunk
    finish, whole = (
        replace(chunk, attachment=marked(chunk.attachment, target)),
        chunk.reason == "stop",
    )
    rest = words.end(whole=whole)
    if whole:
        reasoning.unopened = words.closed_unopened
    if rest := rest if begun else rest.lstrip():
        yield rest
    for call in runnable(words.calls, calls, view) if whole else ():
        yield ToolCall("", call.name, json.dumps(call.arguments), finish.attachment)
    yield finish


def _spare_tokens(target: Target, model: Any, view: View) -> int:
    context = traits_of(target, model).context_tokens
    return context - size_of(view) - (view.max_output_tokens or context // 8)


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
