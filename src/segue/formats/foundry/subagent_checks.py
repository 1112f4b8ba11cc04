"""Foundry's two rules for an inline subagent: its voice and its instructions suit the model.

They give warnings, since the server's alias table may put other models and voices in their place.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from segue.agent.problems import Problem
from segue.call.ports import Traits
from segue.call.prompt.token_budget import tokens
from segue.formats.foundry import graph, schema, wrapper
from segue.formats.foundry.audio_schema import VoiceFields
from segue.formats.translation import Translation

REALTIME_INSTRUCTION_TOKENS = 16_384

_MODELS_OWN = ("openai", "azure-realtime-native")


def check_subagents(data: Mapping[str, Any]) -> list[Problem]:
    """Warnings about a document that has no errors."""
    out, definition = Translation(), wrapper.definition_in(data)
    if definition.get("kind") == "prompt":
        return []
    if definition.get("handoff") is not None:
        definition = graph.as_subagents(definition, out)
    top = out.read(schema.Definition, definition)
    if not top.subagent_config or top.subagent_config.get("subagent_type") != "inline":
        return []
    members = out.read(schema.SubagentConfig, top.subagent_config).subagents
    session_voice = members[0].audio_output or top.audio.output
    found = []
    for index, member in enumerate(members):
        faults = {
            "audio_output": _voice_fault(member.audio_output, session_voice, top),
            "instructions": _length_fault(member, top),
        }
        found += [
            Problem(out.origin(("subagent_config", "subagents", index, key)), fault, "warning")
            for key, fault in faults.items()
            if fault
        ]
    prefix = ("definition",) if wrapper.is_wrapped(data) else ()
    return [replace(problem, place=(*prefix, *problem.place)) for problem in found]


def _type_of(fields: VoiceFields | None) -> str | None:
    if fields is None:
        return None
    return fields.voice.type if fields.voice and fields.voice.type else fields.voice_type


def _voice_fault(own: VoiceFields | None, session: VoiceFields, top: schema.Definition) -> str:
    kind, usual, model = _type_of(own), _type_of(session), top.model or ""
    if not kind:
        return ""
    unfit = f"a voice of type '{kind}' does not suit the session's output path"
    if kind in _MODELS_OWN and "realtime" not in model:
        return f"{unfit}: only a realtime model makes it, and '{model}' is cascaded"
    if kind == "azure-realtime-native" and "azure-realtime" not in model:
        return f"{unfit}: only the azure-realtime model makes it"
    if kind == "avatar-voice-sync" and not top.avatar:
        return f"{unfit}: it is an avatar's voice, and there is no avatar"
    if "realtime" in model and usual and (kind in _MODELS_OWN) != (usual in _MODELS_OWN):
        maker = "the realtime model" if usual in _MODELS_OWN else "text to speech"
        return f"{unfit}, on which {maker} makes the voice ('{usual}')"
    return ""


def _length_fault(member: schema.Subagent, top: schema.Definition) -> str:
    shared = top.instructions if member.inherit_base_instructions else ""
    size, realtime = tokens(shared + member.instructions), "realtime" in (top.model or "")
    limit = REALTIME_INSTRUCTION_TOKENS if realtime else Traits().context_tokens
    if size <= limit:
        return ""
    counted = ", counting the shared instructions" if shared else ""
    whose = "a realtime model's" if realtime else "the usual"
    return f"may take up to {size:,} tokens{counted}, which is over {whose} limit of {limit:,}"
