"""Talqing's agents and tools."""

from segue.formats.format import Format
from segue.formats.talqing import schema, translate

# Other formats have these keys too, but with values of other types.
_TYPES = {"tools": list, "vars": list, "recording": dict, "stt": dict, "tts": dict}

TALQING = Format(
    keys=schema.Config.model_fields.keys(),
    detect=lambda data: sum(isinstance(data.get(key), kind) for key, kind in _TYPES.items()),
    translate=lambda data, name, tools: translate.translate({"name": name, **data}, tools),
    tool_ids=translate.tool_ids,
    pinned_tools=translate.selections,
    stored_document=lambda data, agent: {"name": agent.name, **data},
    chat_outlasts_end_call=True,
)
