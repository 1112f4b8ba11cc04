"""The tools and delegates of a Foundry agent."""

from collections.abc import Sequence

from segue.agent import templates
from segue.agent.problems import Place
from segue.formats.foundry import schema
from segue.formats.translation import Native, Translation

_KEYS = {
    "function": {"name", "description", "parameters"},
    "mcp": {
        *("server_label", "server_url", "server_description", "authorization", "headers"),
        *("allowed_tools", "require_approval", "project_connection_id", "response_scheduling"),
    },
    "system": {"name", "description", "timeout_seconds", "targets", "require_handoff"},
}
_DELEGATE_KEYS = {"when": "agent_capabilities", "version": "agent_version"}


def tool(source: schema.Tool, out: Translation, place: Place) -> Native | None:
    if source.type not in _KEYS:
        out.error((*place, "type"), f"tools of type '{source.type}' are not supported")
        return None
    label = "server_label" if source.type == "mcp" else "name"
    if not (name := getattr(source, label)):
        out.error((*place, label), "is required")
        return None
    out.ignore(source, place, sorted(source.model_fields_set - _KEYS[source.type] - {"type"}))
    named = {"name": name, "description": source.description}
    if source.type == "function":
        return named | {"parameters": source.parameters}
    if source.type == "mcp":
        return named | _mcp(source, out, place)
    named["timeout_s"] = source.timeout_seconds
    if name == "end_conversation":
        text = source.description or "End the conversation, once you have said goodbye."
        return named | {"description": text, "steps": ["end_call"]}
    if name == "transfer":
        return named | _transfer(source, out, place)
    message = f"the system tool '{name}' is not supported; end_conversation and transfer are"
    out.error((*place, "name"), message)
    return None


def interim(source: schema.Interim | None, out: Translation, place: Place) -> Native:
    """The native `interim` keys, to be added to each tool."""
    if source is None:
        return {}
    if source.type != "static_interim_response" or not source.texts:
        out.warn(place, "only static texts are supported, so a slow tool gets a stock line")
        return {"interim_after_ms": source.latency_threshold_ms}
    out.ignore(source, place, ("model", "instructions", "max_completion_tokens"))
    if "latency" in source.triggers:
        out.warn((*place, "triggers"), "only a slow tool gets the line, not a slow model")
    if len(source.texts) > 1:
        out.warn((*place, "texts"), "only the first is used")
    return {
        "interim": templates.escape(source.texts[0]),
        "interim_after_ms": source.latency_threshold_ms,
    }


def delegates(members: Sequence[schema.Delegate], out: Translation) -> Native:
    place = ("subagent_config", "subagents")
    out.map(("delegates",), place)
    if not members:
        out.error(place, "needs at least one subagent")
    made: Native = {}
    for index, member in enumerate(members):
        name, policy = member.agent_name, member.response_policy
        if name in made:
            out.error((*place, index, "agent_name"), f"two subagents are named '{name}'")
        out.map(("delegates", name), (*place, index), _DELEGATE_KEYS)
        made[name] = {
            "when": templates.escape(member.agent_capabilities),
            "version": member.agent_version,
            "timeout_s": member.invoke_timeout_seconds,
            "acknowledge": policy.immediate_ack,
            "acknowledge_prompt": templates.escape(policy.ack_instructions),
            "gap_s": policy.gap_filling_interval,
            "gap_prompt": templates.escape(policy.gap_filling_instructions),
            "progress": policy.enable_delta_progress,
            "progress_s": policy.progress_update_interval,
            "progress_prompt": templates.escape(policy.progress_instructions),
        }
    return made


def _mcp(source: schema.Tool, out: Translation, place: Place) -> Native:
    if not source.server_url:
        out.error((*place, "server_url"), "is required")
    if source.require_approval not in (None, "never"):
        out.error((*place, "require_approval"), "must be 'never': no one is asked for approval")
    if source.project_connection_id:
        message = "Segue has no project connections; give authorization or headers"
        out.error((*place, "project_connection_id"), message)
    if source.response_scheduling in ("interrupt", "skip_if_busy"):
        out.warn((*place, "response_scheduling"), "has no effect: the answer waits for a pause")
    allowed = source.allowed_tools or schema.ToolFilter()
    if allowed.read_only:
        out.error((*place, "allowed_tools", "read_only"), "is not supported; list the tool names")
    bearer = {"Authorization": f"Bearer {source.authorization}"} if source.authorization else {}
    return {
        "description": source.server_description or "",
        "silent": source.response_scheduling == "silent",
        "mcp": {
            "url": source.server_url or "missing",
            "headers": bearer | (source.headers or {}),
            "only": allowed.tool_names,
        },
    }


def _transfer(source: schema.Tool, out: Translation, place: Place) -> Native:
    if not source.targets:
        out.error((*place, "targets"), "needs at least one target")
    steps: list[Native] = []
    described: dict[str, str] = {}
    for index, target in enumerate(source.targets):
        at, name = (*place, "targets", index), target.name.strip()
        if name in described:
            out.error((*at, "name"), f"two targets are named '{name}'")
        described[name] = f"{name}: {target.description}" if target.description else name
        if len(target.destinations) > 1:
            out.warn((*at, "destinations"), "only the first is rung")
        for destination in target.destinations[:1]:
            dial = {"to": destination.value, "timeout_s": target.routing.ring_timeout_seconds}
            chosen = {"left": "{{args.target}}", "op": "eq", "right": templates.escape(name)}
            steps.append({"if": chosen, "then": [{"transfer": dial}]})
    choice = {"type": "string", "enum": [*described], "description": "; ".join(described.values())}
    properties: Native = {"target": choice}
    if source.require_handoff:
        asked = "What the person who picks up needs to know."
        properties["summary"] = {"type": "string", "minLength": 1, "description": asked}
        steps.insert(0, {"set_variable": {"userdata.transfer_summary": "{{args.summary}}"}})
    return {
        "description": source.description or "Give the caller to a person.",
        "parameters": {"type": "object", "properties": properties, "required": [*properties]},
        "steps": steps,
    }
