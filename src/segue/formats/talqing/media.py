"""The models, voice and turn-taking of a Talqing agent."""

from collections.abc import Mapping

from segue.agent.provider_choice import ProviderChoice
from segue.formats.talqing import schema
from segue.formats.translation import Native, Translation

_SWITCHED = ("background_audio", "noise_cancellation", "vision_input")
_LONGEST_PAUSE_S = 3600
_GOODBYE = "The caller has gone quiet. Say a brief goodbye."


def media(config: schema.Config, out: Translation) -> Native:
    _unsupported(config, out)
    realtime = config.realtime if config.channel != "text" else None
    voiced, tts = realtime or config.tts, config.tts
    out.map(("voice",), ("realtime" if realtime else "tts",), {"name": "voice"})
    if config.channel == "text":
        out.ignore(config, (), ("realtime",))
    if config.channel != "video":
        out.ignore(config, (), ("avatar",))
    avatar = config.avatar if config.channel == "video" else None
    if avatar:
        otherwise = f", unless the server's settings have an avatar '{avatar.provider}'"
        message = "the embedded face is shown in its place, over WebRTC"
        out.warn(("avatar",), message + (otherwise if avatar.provider else ""))
    voice = voiced.voice or voiced.voice_name or None
    if not realtime:
        voice = ProviderChoice(voice, tts.provider.strip(), tts.model.strip()).text
    pause = config.turn_handling.endpointing.min_silence_duration
    return {
        "pipeline": "realtime" if realtime else "cascade",
        "model": (realtime.model.strip() or None) if realtime else config.llm.choice,
        "reasoning_effort": config.llm.reasoning_effort,
        "language": config.language or None,
        "voice": {"name": voice, "speed": voiced.speed},
        "avatar": avatar and {key: value for key, value in avatar if value},
        "audio": {
            "transcriber": config.stt.choice,
            "synthesizer": f"{tts.provider}/{tts.model}".strip("/ ") if tts.expressive else None,
            "expressive": tts.expressive,
            "turn_detection": {
                "silence_duration_ms": pause if pause is None else round(pause * 1000),
                "interrupt_response": config.turn_handling.interruption.enabled,
            },
        },
    }


def keypad(config: schema.Config, out: Translation) -> Native | None:
    if (source := config.keypad_input) is None:
        return None
    out.map(("keypad",), ("keypad_input",), {"pause_s": "timeout"})
    # With 0, Talqing waits for the terminator however long that takes.
    pause = _LONGEST_PAUSE_S if source.timeout == 0 else source.timeout
    return {"enabled": source.enabled, "terminator": source.terminator, "pause_s": pause}


def on_silence(config: schema.Config, out: Translation) -> Native | None:
    if not config.silence.enabled:
        return None
    renamed = {"after_s": "timeout", "reprompts": "max_check_ins"}
    out.map(("hooks", "on_silence"), ("silence",), renamed)
    return {
        "after_s": config.silence.timeout,
        "reprompts": config.silence.max_check_ins,
        "steps": [{"generate_reply": _GOODBYE}, "end_call"],
    }


def _unsupported(config: schema.Config, out: Translation) -> None:
    out.ignore(config, (), ("elapsed_time", "inbound_webhook"))
    out.ignore(config.llm, ("llm",), schema.LLM_EXTRAS)
    out.ignore(config.stt, ("stt",), ("fallback",))
    out.ignore(config.tts, ("tts",), ("fallback", "similarity_boost", "stability"))
    turns, at = config.turn_handling, "turn_handling"
    out.ignore(turns.endpointing, (at, "endpointing"), ("max_silence_duration",))
    tuning = [key for key in schema.Interruption.model_fields if key != "enabled"]
    out.ignore(turns.interruption, (at, "interruption"), tuning)
    if _is_on(turns.preemptive_generation):
        out.ignore(turns, (at,), ("preemptive_generation",))
    out.ignore(config, (), [key for key in _SWITCHED if _is_on(getattr(config, key))])
    message = "the server's settings choose the service for this {}, not the agent"
    if config.realtime and config.realtime.provider:
        out.warn(("realtime", "provider"), message.format("model"))
    if config.tts.model and not config.tts.provider:
        out.warn(("tts", "model"), message.format("voice"))


def _is_on(block: object) -> bool:
    if not isinstance(block, Mapping):
        return False
    return bool(block["enabled"]) if "enabled" in block else any(map(_is_on, block.values()))
