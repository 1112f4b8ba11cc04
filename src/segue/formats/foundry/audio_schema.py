"""The shape of Foundry's audio settings, in a definition and in a `session.update`."""

from collections.abc import Mapping
from typing import Any, Literal

from segue.agent.schema import Number, Schema, Text, Whole


class Format(Schema):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: Whole | None = None


TurnType = Literal[
    "server_vad",
    "semantic_vad",
    "azure_semantic_vad",
    "azure_semantic_vad_en",
    "azure_semantic_vad_multilingual",
]


class AzureTurnKeys(Schema):
    """The keys of turn detection that only Azure has. A `session.update` may hold them too."""

    auto_truncate: bool | None = None
    end_of_utterance_detection: Any = None
    remove_filler_words: Any = None
    languages: Any = None
    profile: Any = None
    threshold_assistant_speaking: Any = None
    window_size_assistant_speaking: Any = None
    distinct_ci_phones_assistant_speaking: Any = None


class TurnDetection(AzureTurnKeys):
    type: TurnType
    create_response: bool | None = None
    interrupt_response: bool | None = None
    threshold: Number | None = None
    prefix_padding_ms: Whole | None = None
    silence_duration_ms: Whole | None = None
    speech_duration_ms: Whole | None = None
    idle_timeout_ms: Whole | None = None
    eagerness: str | None = None


class AzureTranscriptionKeys(Schema):
    languages: Any = None
    delay: Any = None
    custom_speech: Any = None
    profanity_filter: Any = None


class Transcription(AzureTranscriptionKeys):
    model: Text
    language: str | None = None
    keywords: tuple[Text, ...] = ()
    phrase_list: tuple[Text, ...] = ()
    prompt: str = ""


class Input(Schema):
    format: Format = Format()
    turn_detection: TurnDetection | None = TurnDetection(type="server_vad")
    transcription: Transcription | None = None
    noise_reduction: Any = None
    echo_cancellation: Any = None


class NamedVoice(Schema):
    """A voice as its name, or as an object with a `type` and a `name`."""

    name: Text
    type: Text | None = None
    model: Any = None
    endpoint_id: Any = None
    temperature: Any = None
    locale: Any = None
    style: Any = None
    pitch: Any = None
    rate: Any = None
    volume: Any = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return data if isinstance(data, Mapping | cls) else {"name": data}


class AzureVoiceKeys(Schema):
    voice_locale: Any = None
    voice_temperature: Any = None
    style: Any = None
    pitch: Any = None
    volume: Any = None
    prefer_locales: Any = None
    custom_lexicon_url: Any = None
    custom_text_normalization_url: Any = None
    custom_voice_endpoint_id: Any = None
    personal_voice_model: Any = None


class VoiceFields(AzureVoiceKeys):
    voice: NamedVoice | None = None
    voice_type: (
        Literal[
            "openai",
            "azure-standard",
            "azure-custom",
            "azure-personal",
            "azure-realtime-native",
            "avatar-voice-sync",
        ]
        | None
    ) = None
    speed: Number | None = None


class Output(VoiceFields):
    format: Format = Format()
    output_audio_timestamp_types: Any = None


class Audio(Schema):
    input: Input = Input()
    output: Output = Output()
