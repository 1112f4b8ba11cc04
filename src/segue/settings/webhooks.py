"""The webhook that reports transfers and ended calls."""

import base64
from typing import Annotated, Self

from pydantic import Field, HttpUrl, SecretStr, model_validator

from segue.settings.section import Section

MIN_KEY_BYTES = 24


class Webhooks(Section):
    url: HttpUrl | None = Field(None, repr=False)
    secret: SecretStr | None = None
    summary: bool = True
    timeout_s: float = Field(15, gt=0, le=120)
    retry_after_s: tuple[Annotated[float, Field(ge=0, le=86_400)], ...] = Field(
        (1, 5, 30, 120, 600), max_length=20
    )
    max_backlog: int = Field(100_000, ge=1, le=10**9)
    """How many may wait to be sent. Past it, those that have failed most often are given up."""
    transfer_wait_s: float = Field(5, gt=0, le=10)
    """How long dialling waits for the transfer's webhook. The carrier gives up after 15 s."""

    @property
    def key(self) -> bytes:
        secret = self.secret.get_secret_value() if self.secret else ""
        try:
            return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        except ValueError:
            return b""

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if self.url and len(self.key) < MIN_KEY_BYTES:
            raise ValueError(
                f"a url needs a secret: whsec_ and then {MIN_KEY_BYTES} or more bytes in base64"
            )
        return self
