"""The audio settings of a Foundry voice agent."""

from segue.agent.problems import Place
from segue.formats.foundry import audio_schema, schema
from segue.formats.translation import Native, Translation

UNUSED_TURN_KEYS = [
    key for key in audio_schema.AzureTurnKeys.model_fields if key != "auto_truncate"
]
UNUSED_TRANSCRIPTION_KEYS = list(audio_schema.AzureTranscriptionKeys.model_fields)
UNUSED_VOICE_KEYS = list(audio_schema.AzureVoiceKeys.model_fields)
UNUSED_NAMED_VOICE_KEYS = [
    key for key in audio_schema.NamedVoice.model_fields if key not in ("name", "type")
]


def turn_type(asked: str) -> str:
    return "semantic_vad" if "semantic" in asked else "server_vad"


def audio(definition: schema.Definition, out: Translation) -> Native:
    audio, place = definition.audio, ("audio", "input")
    out.ignore(audio.input, place, ("noise_reduction", "echo_cancellation"))
    out.ignore(audio.output, ("audio", "output"), ("output_audio_timestamp_types",))
    native: Native = {
        "turn_detection": None,
        "speak": not {"audio", "avatar"}.isdisjoint(definition.output_modalities),
    }
    for side, form in (("input", audio.input.format), ("output", audio.output.format)):
        rate = {} if form.rate is None else {"rate": form.rate}
        native[side] = {"encoding": form.type.removeprefix("audio/"), **rate}
        out.map(("audio", side), ("audio", side, "format"))
    if turns := audio.input.turn_detection:
        out.ignore(turns, (*place, "turn_detection"), UNUSED_TURN_KEYS)
        out.map(("audio", "turn_detection"), (*place, "turn_detection"))
        if turns.auto_truncate is False:
            message = "has no effect: Segue always cuts history to what was heard"
            out.warn((*place, "turn_detection", "auto_truncate"), message)
        native["turn_detection"] = {
            **turns.model_dump(exclude={*UNUSED_TURN_KEYS, "auto_truncate"}, exclude_none=True),
            "type": turn_type(turns.type),
        }
    if transcription := audio.input.transcription:
        out.ignore(transcription, (*place, "transcription"), UNUSED_TRANSCRIPTION_KEYS)
        native |= {
            "transcriber": transcription.model or None,
            "transcriber_prompt": transcription.prompt,
        }
    return native


def voice(fields: audio_schema.VoiceFields, out: Translation, place: Place) -> Native:
    out.ignore(fields, place, UNUSED_VOICE_KEYS)
    if fields.voice:
        out.ignore(fields.voice, (*place, "voice"), UNUSED_NAMED_VOICE_KEYS)
    return {"name": fields.voice and fields.voice.name, "speed": fields.speed}


def is_models_own(fields: audio_schema.VoiceFields) -> bool:
    """Whether a realtime model would make this voice itself."""
    if fields.voice is None:
        return True
    return (fields.voice.type or fields.voice_type) in ("openai", "azure-realtime-native")
