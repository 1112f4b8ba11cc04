"""Grounding: whether a piece of a reply holds a figure that its model was never shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from segue.audio.spoken.language import DEFAULT, Language, language_of, tag_for
from segue.call.log import Overrides
from segue.call.log.state import CallState
from segue.call.ports import View
from segue.call.prompt.figures import Key, figures_for
from segue.call.prompt.language import language_of as stage_language
from segue.call.prompt.view import voice_of
from segue.call.stage import ActiveStage
from segue.languages.stock import language_data

STARTER_SENTENCES = 2

_REMEMBERED_TEXTS = 1024
_READ_AHEAD_CHARACTERS = 8000
# A piece may end inside the brackets. A link and a ticked box are Markdown, and no blank.
_BLANK = re.compile(
    r"\[(?![xX]\])[^\W\d][^\[\]]{0,200}(?:\](?!\()|$)|\{\{?\s*[^\W\d][\w .]{0,80}\}"
    r"|<[^\W\d]{1,40}(?:[ _][^\W\d_]{1,40}){1,8}>|\bX{3,}\b|\bXX[:/]XX\b|\$X+\b|(?<!\S)_{3,}(?!\w)"
)


class Sources:
    """Holds the figures of the texts in one call's views, so that each text is read once."""

    def __init__(self) -> None:
        self._read = LRUCache[tuple[str, Language], frozenset[Key]](_REMEMBERED_TEXTS)

    def ungrounded(self, piece: str, view: View, language: Language) -> str | None:
        """The first blank in `piece`, or figure that is not in `view`."""
        if blank := _BLANK.search(piece):
            return blank[0]
        shown = partial(self._shown, view, language)
        for claim in figures_for(language).claims(piece):
            if not any(all(map(shown, option)) for option in claim.options):
                return claim.text
        return None

    def read_ahead(self, view: View, language: Language) -> None:
        """Read what a check is likeliest to need, as far as that takes only a moment."""
        room = _READ_AHEAD_CHARACTERS
        for text in _texts(view):
            if len(text) <= room and (text, language) not in self._read:
                room -= len(text)
                self._grounds(text, language)

    def _shown(self, view: View, language: Language, key: Key) -> bool:
        return any(key in self._grounds(text, language) for text in _texts(view))

    def _grounds(self, text: str, language: Language) -> frozenset[Key]:
        if (keys := self._read.get((text, language))) is None:
            keys = self._read[text, language] = figures_for(language).grounds(text)
        return keys


@dataclass(frozen=True, slots=True)
class ReplyRules:
    """What a model's reply is held to."""

    language: Language
    grounded: bool
    max_sentences: int | None
    stock_line: str
    sources: Sources = field(compare=False)


def rules_for(state: CallState, active: ActiveStage, sources: Sources) -> ReplyRules | None:
    """None if the stage's replies go out as the model writes them."""
    starter = active.traits.starter
    grounded = is_grounded(active)
    if not (grounded or starter):
        return None
    voice = voice_of(state, active, Overrides())
    tag = tag_for(stage_language(state, active), voice.name)
    own, data = language_of(tag), language_data(tag)
    # Digits and blanks can be checked in any language.
    language = own or language_of(DEFAULT)
    assert language is not None
    stock_line = data.lines.no_answer if data else active.agent.apology_in(tag)
    most = STARTER_SENTENCES if starter else None
    return ReplyRules(language, grounded, most, stock_line, sources)


def is_grounded(active: ActiveStage) -> bool:
    choice = active.stage.grounding
    return choice == "figures" if choice else active.traits.starter


def _texts(view: View) -> Iterator[str]:
    """The likeliest first. Tool arguments are left out, since the model may have made them up."""
    yield from (message.text for message in reversed(view.messages))
    yield view.instructions
    yield from (tool.description for tool in view.tools)
