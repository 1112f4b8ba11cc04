"""Phone calls: the carrier's account, which agent answers, and what may be dialled."""

import re
from typing import Literal

from pydantic import Field, SecretStr, field_validator

from segue.agent.steps import E164
from segue.settings.section import Section
from segue.settings.tools import Names


class Phone(Section):
    auth_token: SecretStr | None = Field(None, min_length=1)
    """The token with which Twilio signs its requests. Without it, all of them are refused."""
    agent: str | None = None
    numbers: dict[str, str] = Field(default_factory=dict)
    """The agent for each of the account's numbers, in place of `agent`."""
    caller_id: str | None = Field(None, pattern=E164)
    """A number of the account's. Outbound calls show it, and so does a transfer that needs one."""
    keypad_pause_s: float = Field(2.5, gt=0, le=30)
    unavailable: str = Field(
        "Sorry, we can't take your call right now. Please try again later.", max_length=1000
    )
    """What the carrier says when no agent can speak and `on_failure` has no words."""

    carrier: Literal["twilio", "telnyx"] = "twilio"
    """The one that places outbound calls. Either can bring inbound ones."""
    account_sid: str | None = Field(None, pattern=r"^[A-Za-z0-9-]{1,64}$")
    api_url: str | None = Field(None, pattern=r"^https?://[^/\s?#]+[^\s?#]*$")
    api_timeout_s: float = Field(10, gt=0, le=60)
    allowed_prefixes: Names = ()
    """How a number must start to be dialled, unless a transfer has it in the definition."""
    calls_per_minute: int = Field(30, ge=1, le=100_000)
    machine_detection: bool = True
    """False leaves voicemail to the callee's first words."""

    telnyx_api_key: SecretStr | None = Field(None, min_length=1)
    telnyx_public_key: str | None = Field(None, pattern=r"^[A-Za-z0-9+/]{43}=$")
    telnyx_application_id: str | None = Field(None, coerce_numbers_to_str=True)

    @field_validator("allowed_prefixes")
    @classmethod
    def _check_prefixes(cls, prefixes: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"\+[0-9]{0,15}", each) for each in prefixes):
            raise ValueError("each should be a plus and digits, such as +1 or +447")
        return prefixes
