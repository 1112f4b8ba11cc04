"""A Talqing tool: its tree of operations becomes a step list."""

from collections.abc import Iterator, Sequence
from typing import Any

from segue.agent import templates
from segue.agent.problems import Place, near_miss
from segue.agent.schema import Schema
from segue.formats.talqing import schema
from segue.formats.translation import Native, Translation

HANDOFF_KEYS = {"announce": "message", "opening": "instructions"}

_CONFIGS: dict[str, type[Schema]] = {
    "http": schema.Http,
    "if": schema.If,
    "set_variable": schema.SetVariable,
    "say": schema.Say,
    "generate_reply": schema.GenerateReply,
    "add_message": schema.AddMessage,
    "handoff": schema.Handoff,
    "transfer": schema.Transfer,
    "send_dtmf": schema.SendDtmf,
    "end_call": Schema,
}
_REFUSED = {
    "code": "Segue runs no TypeScript; use an http operation, or a Python tool",
    "frontend_rpc": "there is no LiveKit room to call into",
}


def native_tool(source: schema.Tool, out: Translation, native: Place, place: Place) -> Native:
    """`place` is the tool's path in the source, and `native` its path in the native document."""
    out.map(native, place, {"parameters": "json_schema"})
    out.ignore(source, place, ("disable_interruptions",))
    if source.long_running_task:
        message = "only raises the time limit to an hour: the agent waits for the result"
        out.warn((*place, "long_running_task"), message)
        refuse_operation(source, "handoff", "a long-running tool cannot hand off", out, place)
    listed = native_steps(source.operations, out, (*native, "steps"), (*place, "operations"))
    waits = sum(step["http"]["timeout_s"] for step in _flat(listed) if "http" in step)
    return {
        "description": source.description,
        "parameters": source.json_schema or None,
        "silent": source.silent,
        "timeout_s": 3600 if source.long_running_task else min(3600, max(60, waits + 10)),
        "steps": listed,
    }


def refuse_operation(
    source: schema.Tool, kind: str, why: str, out: Translation, place: Place
) -> None:
    for at, operation in _walk(source.operations, (*place, "operations")):
        if operation.kind == kind:
            out.error((*at, "kind"), why)


def native_steps(
    operations: Sequence[schema.Operation], out: Translation, native: Place, place: Place
) -> list[Native]:
    out.map(native, place)
    listed: list[Native] = []
    for index, operation in enumerate(operations):
        ours, theirs, kind = (*native, len(listed)), (*place, index), operation.kind
        if kind not in _CONFIGS:
            known = near_miss(kind, _CONFIGS) or f"; use one of {', '.join(_CONFIGS)}"
            why = f": {_REFUSED[kind]}" if kind in _REFUSED else known
            out.error((*theirs, "kind"), f"the operation '{kind}' is not supported{why}")
            continue
        if kind == "if" and index + 1 < len(operations):
            out.error((*place, index + 1), "can never run: if must come last in its list")
        if kind != "http":
            out.ignore(operation, theirs, ("publish_fields", "silent"))
        out.ignore(operation, theirs, ("background_execution",))
        out.map(ours, theirs, {kind: "config"})
        config = out.read(_CONFIGS[kind], operation.config, (*theirs, "config"))
        listed.append(
            {
                kind: _body(operation, config, out, (*ours, kind), theirs),
                "then": native_steps(operation.then, out, (*ours, "then"), (*theirs, "then")),
                "else": native_steps(operation.otherwise, out, (*ours, "else"), (*theirs, "else")),
                "on_error": operation.on_error,
            }
        )
    return listed


def handoff_options(source: schema.HandoffKeys, agent_id: str | None, member: str | None) -> Native:
    return {
        "to": f"agent:{agent_id.strip()}" if agent_id else f"team:{(member or '').strip()}",
        "context": source.context,
        "recent_turns": source.recent_turns,
        "announce": source.message.strip() or None,
        "opening": source.instructions.strip() or None,
    }


def _body(
    operation: schema.Operation, config: Schema, out: Translation, native: Place, place: Place
) -> Any:
    at = (*place, "config")
    match config:
        case schema.Http():
            save = {}
            for index, field in enumerate(operation.publish_fields):
                path = field.path.removeprefix("$").strip(".") or "."
                name = f"{field.store}.{field.key or ''.join(templates.split(path)[-1:])}"
                out.map((*native, "save", name), (*place, "publish_fields", index, "key"))
                save[name] = path
            request = {key: value for key, value in config if key != "timeout"}
            return request | {"timeout_s": config.timeout, "save": save, "silent": operation.silent}
        case schema.If():
            return dict(config)
        case schema.SetVariable():
            out.map((*native, f"{config.store}.{config.key}"), (*at, "key"))
            return {f"{config.store}.{config.key}": config.value}
        case schema.Say() | schema.GenerateReply():
            out.ignore(config, at, ("wait_for_playback",))
            return config.text if isinstance(config, schema.Say) else config.instructions
        case schema.AddMessage():
            if config.scope == "turn":
                out.warn((*at, "scope"), "has no effect: the message stays in the conversation")
            return config.text
        case schema.Handoff():
            out.map(native, at, HANDOFF_KEYS)
            if bool(config.target_agent_id) == bool(config.agent_name):
                out.error(at, "needs exactly one of target_agent_id and agent_name")
                return {"to": "team:unknown"}
            if config.context == "summary" and not config.summary.strip():
                out.error((*at, "summary"), "is required under context summary")
            made = handoff_options(config, config.target_agent_id, config.agent_name)
            return made | {"summary": config.summary or None}
        case schema.SendDtmf():
            out.map(native, (*at, "digits"))
            return config.digits
        case schema.Transfer():
            out.map(native, (*at, "destination"))
            return {
                "to": config.destination,
                "timeout_s": round(config.ringing_timeout),
                "on_failure": config.on_failure,
            } | ({"warm": True} if config.mode == "warm" else {})
    return True


def _walk(
    operations: Sequence[schema.Operation], place: Place
) -> Iterator[tuple[Place, schema.Operation]]:
    for index, operation in enumerate(operations):
        yield (*place, index), operation
        yield from _walk(operation.then, (*place, index, "then"))
        yield from _walk(operation.otherwise, (*place, index, "else"))


def _flat(listed: Sequence[Native]) -> Iterator[Native]:
    for step in listed:
        yield step
        yield from _flat(step["then"] + step["else"])
