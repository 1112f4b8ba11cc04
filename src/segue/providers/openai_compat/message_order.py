"""Rearranges a request's messages for services that take only some orders of roles."""

from typing import Any

Json = dict[str, Any]

_OPENING = {"role": "user", "content": "(The conversation begins.)"}
_GO_ON = {"role": "user", "content": "(Go on.)"}
_NO_REPLY = {"role": "assistant", "content": "(Nothing was said.)"}


def with_notes(history: list[Json]) -> list[Json]:
    """System messages become user notes, and there is a user turn to answer."""
    result = [_as_note(message) for message in history]
    if all(message["role"] != "user" for message in result):
        result.insert(0, _OPENING)
    return [*result, _GO_ON] if result[-1]["role"] == "assistant" else result


def alternating(history: list[Json]) -> list[Json]:
    """For templates that also want user and assistant in turn, the user first."""
    result: list[Json] = []
    for message in map(_as_note, history):
        last = result[-1] if result else None
        if last and last["role"] == message["role"] != "tool" and "tool_calls" not in last:
            text = "\n".join(filter(None, (last["content"], message["content"])))
            result[-1] = {**last, **message, "content": text}
        else:
            result.append(message)
    if not result or result[0]["role"] != "user":
        result.insert(0, _OPENING)
    return with_notes(result)


def alternating_after_instructions(messages: list[Json]) -> list[Json]:
    start = 1 if messages[0]["role"] == "system" else 0
    return messages[:start] + alternating(messages[start:])


def with_results_answered(messages: list[Json]) -> list[Json]:
    """Alternating, with an assistant turn between a tool's result and the user's next turn."""
    result: list[Json] = []
    for message in alternating_after_instructions(messages):
        if result and result[-1]["role"] == "tool" and message["role"] == "user":
            result.append(_NO_REPLY)
        result.append(message)
    return result


def with_calls_apart(messages: list[Json]) -> list[Json]:
    """Words and tool calls are in separate messages."""
    result: list[Json] = []
    for message in messages:
        if "tool_calls" in message and message["content"]:
            result.append({"role": "assistant", "content": message["content"]})
            message = {**message, "content": ""}
        result.append(message)
    return result


def _as_note(message: Json) -> Json:
    if message["role"] != "system":
        return message
    return {"role": "user", "content": f"(Note for the assistant: {message['content']})"}
