"""The messages that the carrier sends on a stream. What Segue does not use is ignored."""

from typing import Literal

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from segue.errors import SegueError

MAX_CHARACTERS = 64 << 10


class Format(BaseModel):
    encoding: Literal["audio/x-mulaw"]
    rate: Literal[8000] = Field(alias="sampleRate")


class Start(BaseModel):
    stream: str = Field(alias="streamSid", max_length=64)
    call: str = Field(alias="callSid")
    format: Format = Field(alias="mediaFormat")
    parameters: dict[str, str] = Field(default_factory=dict, alias="customParameters")


class Media(BaseModel):
    payload: Base64Bytes


class Mark(BaseModel):
    name: str


class Dtmf(BaseModel):
    digit: str = Field(pattern=r"^[0-9A-D*#]$")


class Frame(BaseModel):
    event: str
    start: Start | None = None
    media: Media | None = None
    mark: Mark | None = None
    dtmf: Dtmf | None = None


def parse(text: str | None) -> Frame:
    if text is None or len(text) > MAX_CHARACTERS:
        raise SegueError(f"A message must be text of at most {MAX_CHARACTERS:,} characters.")
    try:
        return Frame.model_validate_json(text)
    except ValidationError as error:
        # The input is left out, since it may be what a caller said or keyed in private.
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))[:80] or "JSON"
        raise SegueError(f"A message is not valid at {place}: {fault['msg']}.") from None
