"""Text that may be given once, or for each language: `{en: Hello, es: Hola}`."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    GetJsonSchemaHandler,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from segue.agent.schema import Text
from segue.languages.tags import TAG, closest

MAX_LANGUAGES = 32


class PerLanguage(str):
    """Holds a text for each language. As a string, it is the first of them."""

    texts: Mapping[str, str]

    def __new__(cls, texts: Mapping[str, str]) -> Self:
        self = super().__new__(cls, next(iter(texts.values())))
        self.texts = texts
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[Mapping[str, str]]]:
        return type(self), (self.texts,)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PerLanguage):
            return list(self.texts.items()) == list(other.texts.items())
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __bool__(self) -> bool:
        return any(self.texts.values())

    __hash__ = str.__hash__


def given_in(text: str | None, language: str | None) -> str | None:
    """The text that was written for this very language, if there is one."""
    if isinstance(text, PerLanguage) and (tag := closest(language, text.texts)):
        return text.texts[tag]
    return None


def in_language(text: str, language: str | None) -> str:
    """The text for the language, or else the first."""
    own = given_in(text, language)
    return str(text) if own is None else own


def versions(text: str) -> list[str]:
    return list(text.texts.values()) if isinstance(text, PerLanguage) else [text]


def is_by_language(data: Any) -> bool:
    """Whether a mapping has languages for keys, where it could have had settings."""
    keys = [str(key) for key in data] if isinstance(data, Mapping) else []
    # A mistyped setting, such as `txt`, has the form of a three-letter code.
    return any(TAG.fullmatch(key) and not key[2:3].isalpha() for key in keys) and not (
        {"text", "prompt", "name"} & {*keys}
    )


def _read(value: Any, read_text: ValidatorFunctionWrapHandler) -> Any:
    value = value.texts if isinstance(value, PerLanguage) else value
    if not isinstance(value, Mapping):
        return read_text(value)
    if not 0 < len(value) <= MAX_LANGUAGES:
        raise ValueError(f"should be text, or have a text for 1 to {MAX_LANGUAGES} languages")
    for tag, text in value.items():
        if not (isinstance(tag, str) and TAG.fullmatch(tag)):
            raise ValueError(
                f"should be text, or have a text for each language; {tag!r:.40} is not a "
                "language's tag, such as es or pt-BR"
            )
        if not isinstance(text, str):
            raise ValueError(f"should have text for '{tag}'")
    return PerLanguage({tag: read_text(text) for tag, text in value.items()})


def _written(text: str) -> Any:
    return dict(text.texts) if isinstance(text, PerLanguage) else text


class _EitherForm:
    def __get_pydantic_json_schema__(self, _: Any, __: GetJsonSchemaHandler) -> dict[str, Any]:
        text = {"type": "string"}
        return {"anyOf": [text, {"type": "object", "additionalProperties": text}]}


Line = Annotated[Text, WrapValidator(_read), PlainSerializer(_written), _EitherForm()]
LineOrEmpty = Annotated[str, WrapValidator(_read), PlainSerializer(_written), _EitherForm()]
