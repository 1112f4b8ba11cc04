"""Decides which of the tool calls that a model wrote as text are to be run."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from segue.agent.json_schema import completed_arguments
from segue.call.ports import ToolCall, View
from segue.call.prompt.open_routes import arguments_of
from segue.providers.machine_text.written_calls import WrittenCall


def runnable(
    written: Sequence[WrittenCall], made: Sequence[ToolCall], view: View
) -> Iterator[WrittenCall]:
    """Those that were offered, and repeat no call of this reply or of this turn."""
    if not written:
        return
    schemas = {
        tool.name: tool.parameters
        for tool in view.tools
        if view.tool_choice in ("auto", "required", tool.name)
        and all(call.name != tool.name for call in made)
    }

    def identity(name: str, arguments: dict[str, Any] | None) -> str:
        completed = completed_arguments(schemas.get(name, {}), arguments or {})
        return json.dumps([name, completed], sort_keys=True)

    turn = takewhile(lambda message: message.role != "user", reversed(view.messages))
    seen = {identity(c.name, arguments_of(c)) for message in turn for c in message.tool_calls}
    for call in written:
        if call.name in schemas and (key := identity(call.name, call.arguments)) not in seen:
            seen.add(key)
            yield call
