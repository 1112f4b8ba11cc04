"""TalkifAI's agents and subagents."""

from segue.formats import knowledge
from segue.formats.format import Format
from segue.formats.talkifai import schema, translate

TALKIFAI = Format(
    # An export from any platform may have an `id`, so it is no evidence.
    keys={field.alias or name for name, field in schema.Parent.model_fields.items()} - {"id"},
    translate=lambda data, name, tools: translate.translate({"name": name, **data}, tools),
    reads_subagents=True,
    stored_document=lambda data, agent: knowledge.inline({"name": agent.name, **data}, agent),
)
