"""A view as the body of a chat completion request."""

import json

from segue.call.ports import Message, ToolCall, View
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.openai_compat.attached_fields import call_fields, message_fields
from segue.providers.openai_compat.message_order import Json, alternating, with_notes


def chat_request(view: View, escaper: ControlTokenEscaper, *, strict_roles: bool | None) -> Json:
    """`strict_roles` is None for a service that may mishandle a late system message in silence."""
    messages = [_message(message, escaper) for message in view.messages]
    if strict_roles is not False:
        messages = alternating(messages) if strict_roles else with_notes(messages)
    if view.instructions or not messages:
        messages.insert(0, _message(Message("system", view.instructions), escaper))
    body: Json = {
        "model": view.model,
        "messages": messages,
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


def _message(message: Message, escaper: ControlTokenEscaper) -> Json:
    wire: Json = {"role": message.role, "content": escaper.text(message.text)}
    if message.role == "tool":
        wire["tool_call_id"] = escaper.text(message.id)
    if message.tool_calls:
        wire["tool_calls"] = [
            {**call_fields(call, first=index == 0), **_call(call, escaper)}
            for index, call in enumerate(message.tool_calls)
        ]
    attached = dict(message_fields(message))
    if "reasoning_content" in attached:  # It may quote the caller. Signed fields must not change.
        attached["reasoning_content"] = escaper.data(attached["reasoning_content"])
    return attached | wire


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
