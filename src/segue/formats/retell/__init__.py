"""Retell's conversation flows, and its single-prompt and multi-prompt agents."""

from collections.abc import Sequence

from segue.formats.exports import RETELL_FLOW_KEYS, RETELL_PROMPT_KEYS
from segue.formats.exports.builder import Builder, one_at_a_time
from segue.formats.exports.part import Part
from segue.formats.retell.flow import Flow
from segue.formats.retell.settings import read_settings
from segue.formats.retell.states import read_states

BUILT_IN = {
    "user_number": "human_phone_number",
    "agent_number": "agent_phone_number",
    "direction": "direction",
}
HARMLESS = frozenset(
    [
        "id",
        "agent_id",
        "llm_id",
        "conversation_flow_id",
        "conversation_flow_component_id",
        "tool_id",
        "tool_type",
        "version",
        "base_version",
        "version_title",
        "version_description",
        "is_published",
        "last_modification_timestamp",
        "display_position",
        "begin_tag_display_position",
        "notes",
        "parameter_type",
        "response_engine",
        "kb_config",
        "post_call_analysis_model",
        "tool_call_strict_mode",
        "high_priority",
        "model_high_priority",
    ]
)
"""Keys that do not change what happens on a call, or whose loss another warning covers."""

_PROMPT_KEYS = ("general_prompt", "states", "general_tools", "llm_id")


def translate(builder: Builder, entries: Sequence[Part]) -> None:
    agents = [each for each in entries if not _is_engine(each)]
    engines = [each for each in entries if _is_engine(each)]
    if (agents or engines)[1:]:
        one_at_a_time("agent", agents or engines, "agent_name")
        return
    agent = (agents or engines)[0]
    if engine := _engine(builder, agent, engines):
        builder.origins[()] = agent.place
        read_settings(builder, agent.part("agent") or agent, engine)
        if _is_flow(engine):
            Flow(builder, engine).read()
        else:
            read_states(builder, engine)
        for other in engines:
            if other is not engine:
                other.drop("the agent uses another")


def _is_flow(part: Part) -> bool:
    return any(map(part.has, ("nodes", "start_node_id", "global_prompt")))


def _is_engine(part: Part) -> bool:
    return _is_flow(part) or any(map(part.has, _PROMPT_KEYS))


def _engine(builder: Builder, agent: Part, engines: Sequence[Part]) -> Part | None:
    """The flow or the prompts. The dashboard puts them in the agent; the API keeps them apart."""
    if agent in engines:
        return agent
    reference = agent.part("response_engine")
    inside = [*map(agent.part, (*RETELL_FLOW_KEYS, *RETELL_PROMPT_KEYS)), reference]
    holding = ("nodes", "general_prompt", "states", "general_tools", "begin_message")
    if own := next((each for each in inside if any(map(each.has, holding))), None):
        own.skip("type")
        return own
    reference.dropped = True
    key = "llm_id" if reference.has("llm_id") else "conversation_flow_id"
    wanted = reference.text(key)
    named = [each for each in engines if each.data.get(key) == wanted]
    if named or len(engines) == 1:
        return (named or engines)[0]
    if reference.text("type") == "custom-llm":
        reference.error("is a custom LLM, whose logic is in your own server and not in this file")
    else:
        builder.missing += filter(None, [wanted])
        reference.error(
            f"the file holds no flow or prompt; export the agent from Retell's dashboard, or add "
            f"the file of {wanted or 'its flow or LLM'}"
        )
    return None
