"""How much one worker takes on, and how much one client may ask of it."""

from pydantic import Field

from segue.settings.section import Section


class Limits(Section):
    max_calls: int = Field(500, ge=1)
    """Live calls on one worker. A chat counts until it goes idle."""
    max_load: float = Field(0.6, ge=0, le=1)
    """New calls are refused while the event loop is this busy, or lags. 0 turns that off."""
    calls_per_key: int = Field(400, ge=1)
    """Live calls of one key on one worker, counting those of its call tokens."""
    call_s: float = Field(4 * 3600, gt=0, le=10**9)
    idle_s: float = Field(1800, gt=0, le=10**9)
    """How long a call may go without a turn from the caller."""
    events_per_s: float = Field(1000, ge=1, le=10**9)
    frame_bytes: int = Field(64 << 20, ge=1024)
    body_bytes: int = Field(4 << 20, ge=1024)
    unread_bytes: int = Field(8 << 20, ge=1024)
    """The most bytes of events that may wait for a client to read them."""
