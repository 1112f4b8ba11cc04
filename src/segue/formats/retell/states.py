"""A Retell LLM: one prompt, or states with edges between them."""

from segue.formats.exports import requests
from segue.formats.exports.builder import OPEN, Builder, tool_name
from segue.formats.exports.part import Part
from segue.formats.retell.tools import Tools


def read_states(builder: Builder, llm: Part) -> None:
    builder.agent["instructions"] = builder.text(llm, "general_prompt")
    builder.origins["instructions",] = (*llm.place, "general_prompt")
    greeting = builder.text(llm, "begin_message")
    if llm.text("start_speaker") != "user" and (greeting or not llm.has("begin_message")):
        builder.agent["greeting"] = greeting or OPEN
    first, states = llm.text("starting_state"), llm.parts("states")
    states.sort(key=lambda state: state.text("name") != first)
    if first and states and states[0].text("name") != first:
        llm.error(f"there is no state '{first}'", "starting_state")
    tools, general = Tools(builder, [llm]), llm.parts("general_tools")
    stages = [builder.add_stage(state, state.text("name")) for state in states]
    by_name = {state.text("name"): stage for state, stage in zip(states, stages, strict=True)}
    for state, stage in zip(states, stages, strict=True):
        builder.stages[stage]["instructions"] = builder.text(state, "state_prompt")
        tools.offer(stage, [*general, *state.parts("tools")])
        for edge in state.parts("edges"):
            _edge(builder, stage, edge, by_name)
    if not states:
        tools.offer(builder.add_stage(llm, "main"), general)


def _edge(builder: Builder, stage: str, edge: Part, stages: dict[str, str]) -> None:
    target = edge.text("destination_state_name")
    if target not in stages:
        edge.drop(f"there is no state '{target}'" if target else "it leads nowhere")
        return
    # Prompts refer to the transition by Retell's name for its tool.
    name = tool_name(f"transition_to_{target}")
    arguments = requests.arguments(builder, edge, "parameters")
    if arguments.values:
        steps = [*arguments.saved(builder), {"handoff": stages[target]}]
        tool = {"description": edge.text("description"), "parameters": arguments.schema}
        builder.add_tool(stage, edge, name, tool | {"steps": steps})
    else:
        written = [builder.text(edge, key) for key in ("description", "condition")]
        when = written[0] or written[1] or f"It is time for {target}."
        builder.add_route(stage, edge, {"to": stages[target], "when": when, "tool": name})
