"""Phone calls: the carrier's secret, and which agent answers."""

from pydantic import Field, SecretStr

from segue.settings.section import Section

E164 = r"^\+[1-9][0-9]{6,14}$"


class Phone(Section):
    auth_token: SecretStr | None = Field(None, min_length=1)
    """The token with which Twilio signs its requests. Without it, all of them are refused."""
    agent: str | None = None
    numbers: dict[str, str] = Field(default_factory=dict)
    """The agent for each of the account's numbers, in place of `agent`."""
    caller_id: str | None = Field(None, pattern=E164)
    """A number of the account's. A transfer shows it when the caller's own cannot be passed on."""
    keypad_pause_s: float = Field(2.5, gt=0, le=30)
    unavailable: str = Field(
        "Sorry, we can't take your call right now. Please try again later.", max_length=1000
    )
    """What the carrier says when no agent can speak and `on_failure` has no words."""
