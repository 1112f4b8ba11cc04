"""Span attributes from OpenTelemetry's conventions for generative AI. None holds content."""

from typing import Any

from segue.analytics import timeline_events

Attributes = dict[str, Any]
"""The keys are what follows `gen_ai.`."""


def agent(name: str, version: int) -> Attributes:
    return {"operation.name": "invoke_agent", "agent.name": name, "agent.version": str(version)}


def response(event: timeline_events.ResponseEvent, model: str | None) -> Attributes:
    if event.drafted_ms is None:  # A fixed line, which no model wrote.
        return {}
    return {
        "operation.name": "chat",
        "request.model": model,
        "response.id": event.id,
        "usage.input_tokens": event.tokens.input,
        "usage.output_tokens": event.tokens.output,
        "usage.cache_read.input_tokens": event.tokens.cached,
    }


def tool(event: timeline_events.ToolEvent) -> Attributes:
    return {
        "operation.name": "execute_tool",
        "tool.name": event.name[:64],
        "tool.call.id": event.id,
        "tool.type": "function" if event.runner == "client" else "extension",
    }


def delegate(event: timeline_events.DelegateEvent) -> Attributes:
    return {"operation.name": "invoke_agent", "agent.name": event.name[:64]}
