"""A view as the body of a chat completion request."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any

from segue.call.ports import Message, ToolCall, View
from segue.providers.control_tokens import ControlTokenEscaper

Json = dict[str, Any]

KEYED_CHARACTERS = 4096
"""About the shortest prefix that OpenAI caches. Prompts that differ only later can share it."""


def chat_request(view: View, escaper: ControlTokenEscaper, *, strict_roles: bool) -> Json:
    messages = _alternating(view.messages) if strict_roles else list(view.messages)
    if view.instructions or not messages:
        messages.insert(0, Message("system", view.instructions))
    body: Json = {
        "model": view.model,
        "messages": [_message(message, escaper) for message in messages],
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": view.temperature,
        "max_tokens": view.max_output_tokens,
        "reasoning_effort": view.reasoning_effort,
    }
    if view.tools:
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in view.tools
        ]
        body["tools"] = [{"type": "function", "function": escaper.data(f)} for f in functions]
        body["parallel_tool_calls"] = view.parallel_tool_calls
        body["tool_choice"] = (
            view.tool_choice
            if view.tool_choice in ("auto", "none", "required")
            else {"type": "function", "function": {"name": view.tool_choice}}
        )
    return {key: value for key, value in body.items() if value is not None}


def cache_key(view: View) -> str:
    """Equal for all calls in a stage, so the service sends them where its prompt is cached."""
    start = json.dumps([view.instructions[:KEYED_CHARACTERS], [tool.name for tool in view.tools]])
    return "segue-" + sha256(start.encode()).hexdigest()[:24]


def _message(message: Message, escaper: ControlTokenEscaper) -> Json:
    wire: Json = {"role": message.role, "content": escaper.text(message.text)}
    if message.role == "tool":
        wire["tool_call_id"] = escaper.text(message.id)
    if message.tool_calls:
        wire["tool_calls"] = [_call(call, escaper) for call in message.tool_calls]
    return wire


def _call(call: ToolCall, escaper: ControlTokenEscaper) -> Json:
    # Servers decode the arguments for their template: an escape could hide a token there, and
    # a model's broken JSON would fail every later request of the call.
    try:
        value = json.loads(call.arguments)
        clean = escaper.data(value) if isinstance(value, dict) else {}
        arguments = call.arguments if clean == value else json.dumps(clean, ensure_ascii=False)
        json.dumps(clean, allow_nan=False)
    except (ValueError, RecursionError):
        arguments = "{}"
    function = {"name": escaper.text(call.name), "arguments": escaper.text(arguments)}
    return {"id": escaper.text(call.id), "type": "function", "function": function}


def _alternating(messages: tuple[Message, ...]) -> list[Message]:
    """For templates that want user and assistant in turn, and no system message but the first."""
    result: list[Message] = []
    for message in messages:
        if message.role == "system":
            message = Message("user", f"(Note for the assistant: {message.text})")
        last = result[-1] if result else None
        if last and last.role == message.role != "tool" and not last.tool_calls:
            text = "\n".join(filter(None, (last.text, message.text)))
            result[-1] = replace(message, text=text)
        else:
            result.append(message)
    if not result or result[0].role != "user":
        result.insert(0, Message("user", "(The conversation begins.)"))
    if result[-1].role == "assistant":
        result.append(Message("user", "(Go on.)"))
    return result
