"""The engine's objects as they appear inside server events."""

from dataclasses import replace
from typing import Any

from segue.agent.model import AudioFormat, TurnDetection
from segue.agent.provider_choice import plain_name
from segue.call.events import HandoffInfo, SessionUpdated
from segue.call.log import DelegateStarted
from segue.call.log.state import Item, ToolUse, Turn
from segue.call.ports import ToolSpec, Usage
from segue.server.transports.realtime import transcriber

Json = dict[str, Any]


def audio_format(form: AudioFormat) -> Json:
    return {"type": f"audio/{form.encoding}"} | (
        {"rate": form.rate} if form.encoding == "pcm" else {}
    )


def session(now: SessionUpdated, call_id: str, *, named_choice: bool = True) -> Json:
    """Without `named_choice`, a tool that the stage forces is shown as `required`."""
    stage, client = now.active.stage, now.overrides
    choice = client.tool_choice or stage.tool_choice
    named = choice not in ("auto", "none", "required")
    if named and not (named_choice or client.tool_choice):
        named, choice = False, "required"
    model = client.transcriber or plain_name(now.hints.model) or transcriber.DEFAULT
    heard = {"model": model, "language": now.hints.language}
    return {
        "type": "realtime",
        "object": "realtime.session",
        "id": call_id,
        "model": now.active.agent.name,
        "instructions": now.instructions,
        "output_modalities": ["audio" if now.audio.speak else "text"],
        "tools": [_tool(tool) for tool in now.tools],
        "tool_choice": {"type": "function", "name": choice} if named else choice,
        "max_output_tokens": client.max_output_tokens or stage.max_output_tokens or "inf",
        "audio": {
            "input": {
                "format": audio_format(now.audio.input),
                "transcription": heard,
                "turn_detection": _turn_detection(now.audio.turn_detection),
            },
            "output": {
                "format": audio_format(now.audio.output),
                "voice": plain_name(now.voice.name),
                "speed": now.voice.speed,
            },
        },
        "handoff": _handoff(now),
    }


def public(now: SessionUpdated) -> SessionUpdated:
    """The session less the author's words, and the tools that the client does not run."""
    run_here = {name for name, tool in now.active.tools.items() if not tool.on_server}
    tools = tuple(tool for tool in now.tools if tool.name in run_here)
    return replace(now, instructions="", tools=tools, handoff_tools=())


def server_tool(use: ToolUse) -> Json:
    ending = {"status": use.result.status, "output": use.result.output} if use.result else {}
    return {"call_id": use.call_id, "name": use.name, "arguments": use.arguments, **ending}


def delegate(job: DelegateStarted) -> Json:
    return {"consultation_id": job.id, "call_id": job.call_id, "subagent_name": job.name}


def _turn_detection(detection: TurnDetection | None) -> Json | None:
    if detection is None:
        return None
    if detection.type == "server_vad":
        return detection.model_dump(exclude={"eagerness"})
    always = {"type", "eagerness", "create_response", "interrupt_response"}
    return detection.model_dump(include=always | detection.model_fields_set)


def _tool(tool: ToolSpec) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
    }


def _handoff(now: SessionUpdated) -> Json:
    agent = now.active.agent
    stages = {name: agent.stage(name) for name in agent.stage_names}
    single = agent.handoff_tool == "single" and now.handoff_tools
    return {
        "pipeline_family": "realtime" if agent.pipeline == "realtime" else "cascaded",
        "active_node_id": now.active.position.stage,
        "node_generation": now.stage_visit,
        "transfer_count": now.handoffs,
        "attempt_count": now.attempts,
        "available_edge_ids": [route.id for route in now.routes],
        "transfer_tool": _tool(now.handoff_tools[0]) if single else None,
        "nodes": [
            {"id": name, "description": stage.description, "implicit": not agent.stages}
            for name, stage in stages.items()
        ],
    }


def handoff_fields(each: HandoffInfo) -> Json:
    return {
        "handoff_id": each.id,
        "edge_id": each.route,
        "from_node_id": each.source,
        "to_node_id": each.target,
        "from_model": plain_name(each.source_model) or "default",
        "to_model": plain_name(each.target_model) or "default",
        "tool_call_id": each.call_id,
        "node_generation": each.stage_visit,
    }


def item(each: Item) -> Json:
    if isinstance(each, Turn):
        return _message(each)
    return {
        "id": each.id,
        "object": "realtime.item",
        "type": "function_call",
        "status": "completed",
        "call_id": each.call_id,
        "name": each.name,
        "arguments": each.arguments,
    }


def result(use: ToolUse) -> Json:
    assert use.result is not None
    return {
        "id": use.result.id,
        "object": "realtime.item",
        "type": "function_call_output",
        "status": "completed",
        "call_id": use.call_id,
        "output": use.result.output,
    }


def _message(turn: Turn) -> Json:
    side = "output" if turn.role == "assistant" else "input"
    kind, key = ("audio", "transcript") if turn.spoken else ("text", "text")
    speaking = turn.role == "assistant" and turn.text is None
    return {
        "id": turn.id,
        "object": "realtime.item",
        "type": "message",
        "status": "in_progress" if speaking else "incomplete" if turn.cut else "completed",
        "role": turn.role,
        "content": [] if speaking else [{"type": f"{side}_{kind}", key: turn.text}],
    }


def usage(used: Usage) -> Json:
    return {
        "total_tokens": used.input_tokens + used.output_tokens,
        "input_tokens": used.input_tokens,
        "output_tokens": used.output_tokens,
        "input_token_details": {
            "text_tokens": used.input_tokens,
            "audio_tokens": 0,
            "cached_tokens": used.cached_tokens,
        },
        "output_token_details": {"text_tokens": used.output_tokens, "audio_tokens": 0},
    }
