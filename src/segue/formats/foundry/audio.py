"""The audio settings of a Foundry voice agent."""

from segue.agent.problems import Place
from segue.formats.foundry import schema
from segue.formats.translation import Native, Translation

_UNUSED_VOICE_KEYS = [
    key for key in schema.VoiceFields.model_fields if key not in ("voice", "voice_type", "speed")
]


def audio(definition: schema.Definition, out: Translation) -> Native:
    audio, place = definition.audio, ("audio", "input")
    out.ignore(audio.input, place, ("noise_reduction", "echo_cancellation"))
    out.ignore(audio.output, ("audio", "output"), ("output_audio_timestamp_types",))
    native: Native = {
        "turn_detection": None,
        "speak": "audio" in definition.output_modalities,
    }
    for side, form in (("input", audio.input.format), ("output", audio.output.format)):
        rate = {} if form.rate is None else {"rate": form.rate}
        native[side] = {"encoding": form.type.removeprefix("audio/"), **rate}
        out.map(("audio", side), ("audio", side, "format"))
    if turns := audio.input.turn_detection:
        unused = ("end_of_utterance_detection", "remove_filler_words", "languages")
        out.ignore(turns, (*place, "turn_detection"), unused)
        out.map(("audio", "turn_detection"), (*place, "turn_detection"))
        if turns.auto_truncate is False:
            message = "has no effect: Segue always cuts history to what was transcription"
            out.warn((*place, "turn_detection", "auto_truncate"), message)
        native["turn_detection"] = {
            **turns.model_dump(exclude={*unused, "auto_truncate"}, exclude_none=True),
            "type": "semantic_vad" if "semantic" in turns.type else "server_vad",
        }
    if transcription := audio.input.transcription:
        unused_keys = ("languages", "delay", "custom_speech", "profanity_filter")
        out.ignore(transcription, (*place, "transcription"), unused_keys)
        native |= {
            "transcriber": transcription.model or None,
            "transcriber_prompt": transcription.prompt,
        }
    return native


def voice(fields: schema.VoiceFields, out: Translation, place: Place) -> Native:
    out.ignore(fields, place, _UNUSED_VOICE_KEYS)
    return {"name": fields.voice, "speed": fields.speed}
