"""The messages that the carrier sends on a stream. What Segue does not use is ignored."""

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from segue.errors import SegueError

MAX_CHARACTERS = 64 << 10


class Start(BaseModel):
    """Each carrier has a subclass, with its own names and its check of the audio format."""

    stream: str = ""
    call: str | None = None
    parameters: dict[str, str] = Field(default_factory=dict)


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


def parse(kind: type[Frame], text: str | None) -> Frame:
    if text is None or len(text) > MAX_CHARACTERS:
        raise SegueError(f"A message must be text of at most {MAX_CHARACTERS:,} characters.")
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        # The input is left out, since it may be what a caller said or keyed in private.
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))[:80] or "JSON"
        raise SegueError(f"A message is not valid at {place}: {fault['msg']}.") from None
