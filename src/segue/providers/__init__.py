"""Chat, speech and avatars. These names are all that a user's provider needs."""

from segue.agent.model import Voice
from segue.audio.pcm import Pcm, Samples
from segue.avatar.protocol import Avatar, AvatarFrame
from segue.call.ports import (
    Attachment,
    ChatModel,
    Chunk,
    Expected,
    Finish,
    Hints,
    Message,
    RecognitionStream,
    SpeechToText,
    StreamingSpeechToText,
    StreamingTextToSpeech,
    Synthesizer,
    TextToSpeech,
    ToolCall,
    ToolCallStarted,
    ToolSpec,
    Transcript,
    Transcription,
    Usage,
    View,
    Word,
)
from segue.errors import ProviderError
from segue.providers.buffered_turn import BufferedTurn

__all__ = [
    "Attachment",
    "Avatar",
    "AvatarFrame",
    "BufferedTurn",
    "ChatModel",
    "Chunk",
    "Expected",
    "Finish",
    "Hints",
    "Message",
    "Pcm",
    "ProviderError",
    "RecognitionStream",
    "Samples",
    "SpeechToText",
    "StreamingSpeechToText",
    "StreamingTextToSpeech",
    "Synthesizer",
    "TextToSpeech",
    "ToolCall",
    "ToolCallStarted",
    "ToolSpec",
    "Transcript",
    "Transcription",
    "Usage",
    "View",
    "Voice",
    "Word",
]
