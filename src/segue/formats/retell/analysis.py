"""Retell's analysis after a call or a chat."""

from segue.formats.exports.analysis import SUCCEEDED, add_field
from segue.formats.exports.builder import filled
from segue.formats.exports.part import Part
from segue.formats.translation import Native


def read_analysis(agent: Part) -> Native | None:
    """Retell analyses every call. Here that costs tokens, so only an agent that set it up does."""
    fields: Native = {}
    success, asked = agent.text("analysis_successful_prompt"), False
    for part in (*agent.parts("post_call_analysis_data"), *agent.parts("post_chat_analysis_data")):
        name, asked = part.text("name"), True
        if part.text("type") != "system-presets":
            add_field(fields, part, name, "choices")
        elif name.endswith("_successful"):
            success = part.text("description") or success or SUCCEEDED
        elif not name.endswith("_summary"):
            part.drop("add a field for it under `analysis`")
    if not (asked or success):
        return None
    return filled({"summary": True, "success": success, "fields": fields})
