"""What is worked out about a call once it has ended, and what is kept for the caller's next."""

from typing import Annotated, Any, Literal

from pydantic import Field

from segue.agent.schema import Number, Schema, Text, Whole

ResultType = Literal["text", "number", "integer", "yes_no", "choice", "date", "time"]


class ResultField(Schema):
    type: ResultType = "text"
    description: str = ""
    options: tuple[Annotated[Text, Field(max_length=200)], ...] = Field((), max_length=200)

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str) else data


class Analysis(Schema):
    summary: bool = True
    success: Text | None = None
    """A question about the call, to which yes means that it succeeded."""
    fields: dict[str, ResultField] = Field(default_factory=dict, max_length=50)
    model: Text | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if data is True else data

    @property
    def asks_anything(self) -> bool:
        return bool(self.summary or self.success or self.fields)


class Memory(Schema):
    userdata: tuple[Text, ...] | Literal["all"] = ()
    summaries: Whole = Field(1, ge=0, le=20)
    """How many of the latest calls' summaries are recalled."""
    days: Number = Field(90, gt=0, le=3650)
    prefill: bool = False
    """Templates and steps read a remembered value as `userdata` too, until the call sets it."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if data is True else data

    def keeps(self, name: str) -> bool:
        return self.userdata == "all" or name in self.userdata
