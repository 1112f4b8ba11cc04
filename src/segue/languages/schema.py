"""The shape of a language's file. Words and phrases are in lower case, with their accents."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _parted(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [" ".join(phrase.split()) for phrase in value.split(",") if phrase.strip()]


Phrases = Annotated[tuple[str, ...], BeforeValidator(_parted)]
"""A list, or one text with commas between the items."""
Rewrites = tuple[tuple[str, str], ...]
"""Regular expressions with their replacements, which are applied in order."""


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Lines(_Table):
    """What the server says where the author has written nothing."""

    apology: str
    holding: str
    no_answer: str
    unavailable: str
    limit_reached: str
    not_put_through: str
    caller_waiting: str
    press_to_accept: str
    try_later: str
    not_understood: str
    needed: str
    take_your_time: str
    which_is_wrong: str
    giving_up: str
    not_done: str
    maybe_done: str
    thanks: str
    question: str
    yes_or_no: str
    which_option: str
    either: str
    one_digit: str
    digits: str
    not_an_option: str
    invalid: str
    in_the_past: str
    in_the_future: str
    earliest: str
    latest: str
    least: str
    most: str
    nouns: dict[str, str]
    """For each type of field, what `question` and `invalid` call it."""


class Detection(_Table):
    greetings: Phrases
    """Enough to show the language, though they are too short for the classifier."""
    common: Phrases
    """Everyday words, which tell a sentence from a name."""
    request: Phrases
    """The words that may stand around a language's name when a caller asks for it."""


class Endings(_Table):
    """How a transcript ends when the speaker has only paused."""

    never_final: Phrases
    rarely_final: Phrases
    """These also end whole sentences, so final punctuation overrides them."""
    asks_for_time: Phrases
    digits: Phrases


class Speech(_Table):
    """How values are said, beyond what Babel and num2words know."""

    near_date: str
    """A CLDR pattern, with the weekday and without the year."""
    ordinal_first_day: bool = False
    hour_mark: str
    """What is written after an hour, as in "14h30"."""
    whole_hour: str
    time: str
    point: str
    money: str
    marks: dict[str, str]
    """The names of the marks in an address or a code."""
    agreement: Rewrites = ()
    """For a sentence whose values are in words: gender, case and the singular."""


class Reading(_Table):
    """Puts a caller's words into the English ones that the field readers know."""

    articles: Phrases
    """They also mean "one"."""
    not_numbers: Phrases = ()
    """text2num would take these for numbers."""
    particles: Phrases = ()
    """These may stand inside a person's name."""
    rules: Rewrites = ()
    """For words whose meaning depends on their neighbours. They come before `words`, and see the
    turn's tokens without accents, with one space between each and with numbers in digits."""
    words: dict[str, Phrases]
    """Each English word or phrase, and those that mean it. The longest match wins."""


class LanguageData(_Table):
    name: str
    """In English, as a model is told it."""
    yes: Phrases
    no: Phrases
    """The first of each is how the agent says it."""
    murmurs: Phrases
    """What a listener says to show that they are following."""
    voicemail: Phrases
    """What an answering machine says, and a person who picks up does not."""
    lines: Lines
    detection: Detection
    endings: Endings
    speech: Speech | None = None
    reading: Reading | None = None
    """English has neither: `audio.spoken` and `fields` are written in its terms."""
