"""Chat, speech-to-text and text-to-speech. These names are all that a user's provider needs."""

from segue.agent.model import Voice
from segue.audio.pcm import Pcm, Samples
from segue.call.ports import (
    Attachment,
    ChatModel,
    Chunk,
    Expected,
    Finish,
    Hints,
    Message,
    SpeechToText,
    TextToSpeech,
    ToolCall,
    ToolSpec,
    Transcription,
    Usage,
    View,
)
from segue.errors import ProviderError
from segue.providers.buffered_turn import BufferedTurn

__all__ = [
    "Attachment",
    "BufferedTurn",
    "ChatModel",
    "Chunk",
    "Expected",
    "Finish",
    "Hints",
    "Message",
    "Pcm",
    "ProviderError",
    "Samples",
    "SpeechToText",
    "TextToSpeech",
    "ToolCall",
    "ToolSpec",
    "Transcription",
    "Usage",
    "View",
    "Voice",
]
