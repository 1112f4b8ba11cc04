"""The base of every definition model: it refuses unknown keys, and can read invalid input."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

SALVAGE = {"salvage": True}
"""A validation context under which a bad value becomes its default, or empty, and does not raise.

The rules that span fields can then run on a broken file, so every problem is reported at once.
"""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Text = Annotated[str, AfterValidator(_not_blank)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean)]


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Turn a short form into the full one."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _normalize(cls, data: Any, info: ValidationInfo) -> Any:
        data = cls.expand(data)
        salvage = info.context == SALVAGE
        if not isinstance(data, Mapping):
            if not salvage or isinstance(data, cls):
                return data
            data = {}
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        if salvage:
            data = {key: None for key, field in fields.items() if field.is_required()} | {
                key: value for key, value in data.items() if key in fields
            }
        # A key with nothing after it means the default, unless null is a value of its own.
        return {
            key: value
            for key, value in data.items()
            if value is not None
            or key not in fields
            or fields[key].is_required()
            or type(None) in getattr(fields[key].annotation, "__args__", ())
        }

    @field_validator("*", mode="wrap")
    @classmethod
    def _salvage(cls, value: Any, read: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return read(value)
        except ValidationError:
            if info.context != SALVAGE:
                raise
        field = cls.model_fields[info.field_name or ""]
        if not field.is_required():
            return field.get_default(call_default_factory=True)
        if field.annotation is str:
            return value if isinstance(value, str) else ""
        return ()
