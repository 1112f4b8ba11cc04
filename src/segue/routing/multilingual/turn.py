"""A caller's turn for the multilingual encoder, read with no rule of English."""

import re
from collections.abc import Container, Sequence
from functools import cached_property

import regex

from segue.audio.sentences import sentences
from segue.call.ports import Message
from segue.languages.stock import SHIPPED, language_data
from segue.languages.tags import code_of
from segue.routing.clauses import END_CHARACTERS, END_CLAUSES, Turn
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.encoder import Encoder, Vectors, likeness
from segue.routing.multilingual.phrases import fold, pattern

SAME_QUESTION = 0.68
SHORT_WORDS = 2

_YES_OR_IF = "si"
"""People type "sí" and "sì" without the accent."""
_INVITATIONS = ("Is there anything else I can help you with?", "Anything else?")
_OPEN_QUESTIONS = ("How can I help you?", "What can I do for you today?")
_QUESTION = re.compile(r"[?¿؟？]|[α-ώ];")
_CLAUSE = regex.compile(r"(?:[^\p{Terminal_Punctuation}]|(?<=\d)[.,:](?=\d))+\p{Term}*")
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{L}\p{M}\d']+")


class ForeignTurn(EncodedTurn):
    """Without a list of a language's stop words, each token's vector stands in for a keyword's."""

    def __init__(
        self,
        encoder: Encoder,
        history: Sequence[Message],
        said: str,
        language: str | None = None,
        timezone: str | None = None,
    ) -> None:
        super().__init__(encoder, history, "", language, timezone)
        if len(said) > 2 * END_CHARACTERS:
            said = f"{said[:END_CHARACTERS]}. {said[-END_CHARACTERS:]}"
        clauses = [each.strip() for each in _CLAUSE.findall(said) if _WORD.search(each)]
        del clauses[END_CLAUSES:-END_CLAUSES]
        refused = tuple(each for each in clauses if _only_refuses(fold(each)))
        kept = tuple(each for each in clauses if each not in refused)
        # The encoder is cased, and does better on the words as they came.
        self.said, self.text, self.verbatim = said, " ".join(kept), " ".join(clauses)
        qualified = bool(pattern("but").search(fold(said)))
        self.turn = Turn(tuple(clauses), self.text, kept, refused, qualified)
        self.prompt = self.spoken.strip()
        parts = sentences(self.prompt, language) or [""]
        self.question = next((s for s in reversed(parts) if _QUESTION.search(s)), parts[-1]).strip()
        self.invited = self.asked(_INVITATIONS) >= max(SAME_QUESTION, self.asked(_OPEN_QUESTIONS))
        self.open = self.invited or not self.prompt or self.asked(_OPEN_QUESTIONS) >= SAME_QUESTION
        self.questioned = not self.open and bool(_QUESTION.search(self.prompt))

    def asked(self, questions: Sequence[str]) -> float:
        """How like one of these the agent's question is."""
        return likeness(self.question_vectors[:1], self.known(questions))

    @cached_property
    def question_vectors(self) -> Vectors:
        return self.encoder.encode_tokens(self.question)

    @cached_property
    def prompt_vectors(self) -> Vectors:
        return self.encoder.encode_tokens(self.prompt)

    @cached_property
    def clause_vectors(self) -> Vectors:
        return self.encoder.encode([clause.strip(",;:،、，") for clause in self.turn.clauses])

    @cached_property
    def _vectors(self) -> Vectors:
        return self.encoder.encode_tokens(self.text)

    @cached_property
    def whole(self) -> Vectors:
        return self._vectors[:1]

    @cached_property
    def requests(self) -> Vectors:
        return self._vectors[1:]

    @cached_property
    def terms(self) -> Vectors:
        return self._vectors[1:]

    @cached_property
    def words(self) -> Vectors:
        return self._vectors[1:]

    @cached_property
    def new_words(self) -> list[str]:
        echoes = _WORD.findall(fold(self.prompt)) if self.answers else []
        return [word for word in self._opening[1] if word not in echoes]

    @property
    def asks_back(self) -> bool:
        return bool(_QUESTION.search(self.verbatim))

    @cached_property
    def asks(self) -> bool:
        return self.asks_back or bool(pattern("request").search(fold(self.text)))

    @property
    def follows_up(self) -> bool:
        return not (self.open or self.asks)

    @property
    def is_plain(self) -> bool:
        """Whether it says little besides a yes, a no or thanks."""
        return len(self._opening[1]) <= SHORT_WORDS

    @property
    def listed_answer(self) -> bool | None:
        """A yes or a no that opens the turn, in the words of a language's file."""
        return self._opening[0]

    @cached_property
    def _opening(self) -> tuple[bool | None, list[str]]:
        """The answer, and the words that follow it."""
        answers: set[bool] = set()
        rest, meanings = fold(self.verbatim), _meanings(self.language)
        answering = {phrase: each for phrase, each in meanings.items() if each is not None}
        while found := _leading(rest, meanings):
            phrase, rest = found
            meaning = meanings.get(phrase)
            # In "no sé" and "claro está" the first word answers nothing.
            apart = not rest[:1].isalnum() or _leading(rest, answering)
            short_yes = meaning and len(phrase) < 5 and phrase != _YES_OR_IF
            if meaning is not None and (apart or short_yes):
                answers.add(meaning)
            elif not apart:
                rest = f"{phrase} {rest}"
                break
        return (answers.pop() if len(answers) == 1 else None), _WORD.findall(rest)


def _only_refuses(clause: str) -> bool:
    """With no comma before "sino" or "sondern", the clause may go on to what is wanted."""
    found = pattern("refusal").search(clause)
    rest = clause[found.end() :] if found else ""
    return bool(found) and not (pattern("request").search(rest) or pattern("but").search(rest))


def _meanings(language: str | None) -> dict[str, bool | None]:
    """The call's language has the last word, since a murmur in one may be an answer in another."""
    codes = sorted(SHIPPED, key=lambda code: code == code_of(language))
    files = [data for data in map(language_data, codes) if data]
    meanings: dict[str, bool | None] = {phrase: None for data in files for phrase in data.murmurs}
    for data in files:
        meanings |= dict.fromkeys(data.yes, True) | dict.fromkeys(data.no, False)
    return meanings | {_YES_OR_IF: True}


def _leading(text: str, meanings: Container[str]) -> tuple[str, str] | None:
    """The longest known phrase or courtesy that opens the text, and what follows it."""
    words = list(_WORD.finditer(text))[:5]
    for count in range(len(words), 0, -1):
        phrase = " ".join(word[0] for word in words[:count])
        written = text[words[0].start() : words[count - 1].end()]
        if phrase == written and (phrase in meanings or pattern("courtesy").fullmatch(phrase)):
            return phrase, text[words[count - 1].end() :].lstrip()
    return None
