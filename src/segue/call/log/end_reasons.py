"""Why a call stopped. The values are stored. A chat's client can also give reasons of its own."""

from enum import StrEnum


class EndReason(StrEnum):
    HUNG_UP = "hung_up"
    """The caller hung up, or the connection dropped."""
    ENDED = "ended"
    """The agent ended the call."""
    TRANSFERRED = "transferred"
    SILENCE = "silence"
    """`on_silence` ended the call."""
    MOVED = "moved"
    """It goes on with another worker or connection."""
    SERVER_ERROR = "server_error"
    TIME_LIMIT = "time_limit"
    IDLE = "idle"
    """The caller took no turn within the server's limit."""
    LOST = "lost"
    """Its worker stopped, and nobody resumed it."""
    VOICEMAIL = "voicemail"
    """A machine answered an outbound call."""
    BUSY = "busy"
    NO_ANSWER = "no_answer"
    FAILED = "failed"
    """An outbound call could not be placed, or the carrier never said what became of it."""


def is_suspended(reason: str | None) -> bool:
    """The call goes on elsewhere, so `on_exit` does not run."""
    return reason == EndReason.MOVED


def is_resumable(reason: str | None) -> bool:
    """A client may come back to it, since a dropped connection looks like a hang-up."""
    return reason in (None, EndReason.HUNG_UP, EndReason.MOVED, EndReason.SERVER_ERROR)


def is_final(reason: str | None) -> bool:
    """The agent chose to end it, so not even a chat goes on."""
    return reason in (EndReason.ENDED, EndReason.TRANSFERRED, EndReason.SILENCE)
