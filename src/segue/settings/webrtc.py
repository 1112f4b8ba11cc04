"""Calls over WebRTC: where their media flows, and who draws a video agent's face."""

from typing import Any, Self

from pydantic import Field, SecretStr, model_validator

from segue.settings.section import Section

_SERVER = r"[\w.-]+(:[0-9]{1,5})?"
_TURN = rf"^(turn:{_SERVER}(\?transport=(udp|tcp))?|turns:{_SERVER}(\?transport=tcp)?)$"


class WebRtc(Section):
    host: str | None = None
    """The address of the media's UDP ports, if not the server's own `host`."""
    stun_url: str | None = Field(None, pattern=rf"^stun:{_SERVER}$")
    turn_url: str | None = Field(None, pattern=_TURN)
    turn_username: str | None = None
    turn_password: SecretStr | None = None
    connect_s: float = Field(15, gt=0, le=300)
    """How long a client has to connect once its offer is answered."""

    @model_validator(mode="after")
    def _check_turn(self) -> Self:
        if self.turn_url and not (self.turn_username and self.turn_password):
            raise ValueError("turn_url needs turn_username and turn_password")
        return self


class AvatarService(Section):
    factory: str = Field(pattern=r"^[\w.]+:\w+$")
    """Called for each video call, with the agent's `avatar` and then these `options`."""
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
