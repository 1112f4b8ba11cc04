"""Microsoft Foundry's agent definitions, with inline subagents as stages."""

import re
from collections.abc import Mapping
from typing import Any

from segue.agent import templates
from segue.agent.compatibility import FOUNDRY_AVATAR
from segue.agent.model import SOLE_STAGE, Agent
from segue.agent.problems import Place, Problem
from segue.formats.foundry import audio, schema, tools
from segue.formats.foundry.audio_schema import VoiceFields
from segue.formats.foundry.common import CommonTranslator
from segue.formats.translation import Native, Translation

MAX_SUBAGENTS = 32
MAX_CONDITIONS = 128

_AVATAR_KEYS = ("type", "character", "style", "model")
_ID = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_CONDITION_KEYS = {
    "name": "id",
    "to": "target",
    "when": "condition",
    "announce": "transfer_message",
    "reply": "target_response",
}


def translate(data: Mapping[str, Any], name: str) -> tuple[Agent, list[Problem]]:
    out = Translation()
    out.map(("stages", SOLE_STAGE), ())
    if data.get("kind") == "prompt":
        return out.finish(_text_agent(out.read(schema.Prompt, data), name, out))
    return out.finish(_Translator(out.read(schema.Definition, data), out).agent(name))


def _text_agent(top: schema.Prompt, name: str, out: Translation) -> Native:
    if not top.model:
        out.error(("model",), "is required")
    out.ignore(top, (), ("top_p", "text", "harness", "skills"))
    out.ignore(top.reasoning, ("reasoning",), ("mode", "summary", "context", "generate_summary"))
    common = CommonTranslator(top, out)
    return common.agent(name) | {
        "channel": "text",
        "temperature": top.temperature,
        "reasoning_effort": top.reasoning.effort,
        "stages": {SOLE_STAGE: common.stage(top, SOLE_STAGE, ())},
    }


def _is_inline(config: Mapping[str, Any], out: Translation) -> bool:
    inline, members = config.get("subagent_type") == "inline", config.get("subagents")
    for index, member in enumerate(members if isinstance(members, list) else ()):
        if isinstance(member, Mapping) and ("agent_name" if inline else "source") in member:
            kind = "'inline'" if inline else "'delegate', the default"
            message = f"inline and delegate subagents cannot be mixed, and subagent_type is {kind}"
            out.error(("subagent_config", "subagents", index), message)
    return inline


class _Translator:
    """Translates one voice definition. It collects condition ids, to report duplicates."""

    def __init__(self, definition: schema.Definition, out: Translation) -> None:
        self.definition, self.out = definition, out
        self.common = CommonTranslator(definition, out)
        self.condition_ids: set[str] = set()
        # The definition has no pipeline key: Foundry tells the two apart by the model.
        self.realtime = "realtime" in (definition.model or "")

    def agent(self, name: str) -> Native:
        top, out = self.definition, self.out
        if top.conversation_engine:
            out.error(("conversation_engine",), "hosted engines are not supported; name a model")
        elif not top.model:
            out.error(("model",), "is required")
        out.ignore(top, (), ("include", "soundscape", "post_call"))
        for index, modality in enumerate(top.output_modalities):
            if modality == "animation":
                out.warn(("output_modalities", index), f"{modality} output is not supported")
        transcription = top.audio.input.transcription
        native = self.common.agent(name) | {
            "pipeline": "realtime" if self.realtime else "cascade",
            "greeting": self.greeting(),
            "max_output_tokens": top.max_output_tokens,
            "voice": audio.voice(top.audio.output, out, ("audio", "output")),
            "language": transcription and transcription.language,
            "keywords": transcription and transcription.keywords + transcription.phrase_list,
            "audio": audio.audio(top, out),
            "recording": top.store,
            **self.avatar(),
        }
        out.map(("voice",), ("audio", "output"), {"name": "voice"})
        if (config := top.subagent_config) is not None:
            at = ("subagent_config",)
            if _is_inline(config, out):
                inline = out.read(schema.SubagentConfig, config, at)
                return native | self.subagents(inline, native["voice"])
            members = out.read(schema.DelegateConfig, config, at).subagents
            native["delegates"] = tools.delegates(members, out)
        return native | {"stages": {SOLE_STAGE: self.common.stage(top, SOLE_STAGE, ())}}

    def avatar(self) -> Native:
        top = self.definition
        if not (top.avatar or "avatar" in top.output_modalities):
            return {}
        self.out.warn(
            ("avatar",) if top.avatar else ("output_modalities",),
            "the embedded face is shown in its place, over WebRTC, "
            f"unless the server's settings have an avatar '{FOUNDRY_AVATAR}'",
        )
        given = top.avatar if isinstance(top.avatar, Mapping) else {}
        keys = {key: given[key] for key in _AVATAR_KEYS if isinstance(given.get(key), str)}
        return {"channel": "video", "avatar": {"provider": FOUNDRY_AVATAR, **keys}}

    def greeting(self) -> dict[str, str] | None:
        greeting = self.definition.greeting
        if greeting is None or not greeting.type:
            return None
        key = "text" if greeting.type == "template" else "prompt"
        if not (text := getattr(greeting, key)):
            self.out.error(("greeting", key), f"is required when type is '{greeting.type}'")
            return None
        self.out.ignore(greeting, ("greeting",), ("fallback_text",))
        if greeting.tool_choice not in (None, "none"):
            self.out.warn(("greeting", "tool_choice"), "has no effect: a greeting calls no tool")
        return {key: self.common.template(text, ("greeting", key))}

    def subagents(self, config: schema.SubagentConfig, voice: Any) -> Native:
        out, members = self.out, config.subagents
        place: Place = ("subagent_config", "subagents")
        if not 2 <= len(members) <= MAX_SUBAGENTS:
            message = f"needs 2 to {MAX_SUBAGENTS} subagents, counting {schema.ENTRYPOINT}"
            out.error(place, message)
        if self.definition.tools:
            out.warn(("tools",), "are never offered: each inline subagent has only its own tools")
        if members and (entry := members[0].audio_output):
            voice = audio.voice(entry, out, (*place, 0, "audio_output"))
            out.map(("voice",), (*place, 0, "audio_output"), {"name": "voice"})
        stages: Native = {}
        for index, member in enumerate(members):
            at = (*place, index)
            if index == 0 and member.id != schema.ENTRYPOINT:
                out.error((*at, "id"), f"the first subagent must be {schema.ENTRYPOINT}")
            elif member.id in stages:
                out.error((*at, "id"), f"two subagents have the id '{member.id}'")
            elif index and not _ID.fullmatch(member.id):
                out.error((*at, "id"), f"should match ^{_ID.pattern}$")
            key = member.id if member.id and member.id not in stages else f"#{index}"
            voice_fields = (
                member.audio_output or members[0].audio_output or self.definition.audio.output
            )
            stages[key] = self.stage(member, key, at, voice_fields)
        if sum(len(member.handoff_conditions) for member in members) > MAX_CONDITIONS:
            message = f"has more than {MAX_CONDITIONS} handoff conditions in all"
            out.error(place, message)
        out.map(("limits",), ("subagent_config", "handoff_policy"))
        return {"voice": voice, "stages": stages, "limits": config.handoff_policy.model_dump()}

    def stage(
        self, member: schema.Subagent, key: str, place: Place, voice_fields: VoiceFields
    ) -> Native:
        out = self.out
        out.map(("stages", key), place, {"voice": "audio_output"})
        out.ignore(member, place, ("voice_adaptation",))
        if member.parallel_tool_calls and member.handoff_conditions:
            message = "must be false on a subagent that has handoff conditions"
            out.error((*place, "parallel_tool_calls"), message)
        routes = []
        for index, condition in enumerate(member.handoff_conditions):
            at = (*place, "handoff_conditions", index)
            out.map(("stages", key, "routes", index), at, _CONDITION_KEYS)
            routes.append(self.route(condition, at, voice_fields))
        own_voice = member.audio_output
        return self.common.stage(member, key, place) | {
            "description": member.description,
            "instructions": self.common.template(member.instructions, (*place, "instructions")),
            "inherit_instructions": member.inherit_base_instructions,
            "model": member.model,
            "voice": own_voice and audio.voice(own_voice, out, (*place, "audio_output")),
            "temperature": member.temperature,
            "max_output_tokens": member.max_response_output_tokens,
            "reasoning_effort": member.reasoning_effort,
            "routes": routes,
        }

    def route(self, condition: schema.Condition, place: Place, voice_fields: VoiceFields) -> Native:
        if condition.id in self.condition_ids:
            self.out.error((*place, "id"), f"two conditions have the id '{condition.id}'")
        self.condition_ids.add(condition.id)
        if ":" in condition.target:
            self.out.error((*place, "target"), f"there is no subagent '{condition.target}'")
        if condition.transfer_message and self.realtime and audio.is_models_own(voice_fields):
            message = "needs a text-to-speech voice; here the realtime model makes the voice itself"
            self.out.error((*place, "transfer_message"), message)
        return {
            "name": condition.id,
            "to": condition.target,
            "when": templates.escape(condition.condition),
            "announce": templates.escape(condition.transfer_message or "") or None,
            "delay_ms": condition.delay_ms,
            "cancel_on_interruption": condition.cancel_on_interruption,
            "reply": condition.target_response,
        }
