"""Puts a turn in another language into the English words that the readers know.

"El martes que viene a las tres y media" becomes "coming tuesday at 3:30". Each new token keeps the
place of the words that it stands for, so a name or an address is still taken as it was said.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate

from babel import Locale

from segue.fields import english
from segue.fields.tokens import Token, split, with_numbers
from segue.languages.schema import LanguageData, Reading, Rewrites
from segue.languages.stock import language_data

Phrase = tuple[str, ...]
Rules = list[tuple[re.Pattern[str], str]]

_LONGEST_PHRASE = 8
_FEWEST_SPELLED = 3
_COUNTED = (
    english.MEASURES | english.CARRIERS | english.REPAIR | english.SYNONYMS.keys() | {"people"}
) | {"room", "child", "children", "oclock", "minus", "hours", "dot"}
"""Before one of these, an article means "one"."""
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_HOUR = r"(\d\d?)(?: oclock| hours)?"
_NOT_COUNTED = r"(?! (?:people|adults|children|nights|days|euros))"
_WORD_ORDER: Rewrites = (
    (r"(?:(?<=of )|(?<=the )|(?<=at )|(?<=and ))(?:[,.] )*um(?: [,.])*", ""),
    (r"(?:, )?um(?: ,)?(?= of )", ""),
    (r"(?:^|(?<=[,.] )|(?<=no )|(?<=yes ))is(?! (?:it|there)(?!\S))", "it is"),
    (rf"({_DAY}|week|month|year) (next|last)(?! (?:week|month|year))", r"\2 \1"),
    (rf"the(?= (?:this|next|last|{_DAY})(?!\S))", ""),
    # Unlike "next Friday", "vendredi prochain" is seldom more than a week away.
    (rf"next(?= {_DAY})", "coming"),
    (r"(?<=it is )the(?= [^\W\d])", ""),  # "É a Maria."
    (r"ago (\S+) (days?|weeks?)", r"\1 \2 ago"),
    (r"of the(?= \d{4}(?!\S))", "of"),
    (r"(noon|midnight) and a half", r"\1 :30"),
    (r"noon(?= :\d\d| and \d| minus)", "at 12"),
    (r"midnight(?= :\d\d| and \d| minus)", "at 0"),
    (rf"{_HOUR} (:\d\d)", r"\1\2"),
    (rf"{_HOUR} minus quarter", r"quarter to \1"),
    (rf"{_HOUR} minus (5|10|20|25)(?: minutes)?", r"\2 minutes to \1"),
    (rf"(?<=at ){_HOUR} (?:and|with) ([1-5]\d)(?: minutes)?{_NOT_COUNTED}", r"\1:\2"),
    (rf"(?<=at ){_HOUR} (?:and|with) 5(?: minutes)?{_NOT_COUNTED}", r"\1:05"),
    (rf"(\d\d?) (?:oclock|hours)(?: and)? ([0-5]\d)(?: minutes| min)?{_NOT_COUNTED}", r"\1:\2"),
    (rf"(\d\d?) (?:oclock|hours)(?: and)? 5{_NOT_COUNTED}", r"\1:05"),
    (r"(?<=at )(\d\d?) hours", r"\1 oclock"),
    (r"(?:(?<=euros )|(?<=€ ))(?:with|and)(?= \d\d?(?: cents| [.,!]| please|$))", ""),
)
"""What is left to do once the words are English. These hold for every language."""


def folded(word: str) -> str:
    """Without accents, which people often leave out when they type."""
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFD", word.replace("ß", "ss"))
    return "".join(each for each in letters if not unicodedata.combining(each))


class Glossary:
    """Holds one language's words and rules, ready for use."""

    def __init__(self, code: str, data: LanguageData, reading: Reading) -> None:
        self._code, self._reading = code, reading
        self._rules = _compiled((*reading.rules, *_short_months(code)))
        months = Locale(code).months["format"]["wide"].values()
        self._months, self._capital_nouns = (
            set(map(str.lower, months)),
            all(map(str.istitle, months)),
        )
        self._weekdays = {name.lower() for name in Locale(code).days["format"]["wide"].values()}
        listed = [*_calendar_words(code), *((p, "yes") for p in data.yes)]
        listed += [(phrase, "no") for phrase in data.no]
        listed += [(p, meaning) for meaning, phrases in reading.words.items() for p in phrases]
        parts = [(tuple(re.findall(r"\w+'?|[^\s-]", p)), meaning) for p, meaning in listed]
        self._phrases = {tuple(map(folded, p)): meaning for p, meaning in parts if len(p) > 1}
        self._openers = {phrase[0] for phrase in self._phrases}
        words = {phrase[0]: meaning for phrase, meaning in parts if len(phrase) == 1}
        self._words = {folded(word): meaning for word, meaning in words.items()} | words
        self._elided = {word for phrase, _ in parts for word in phrase if word.endswith("'")}

    def tokens(self, text: str) -> list[Token]:
        said = [part for token in split(text, self._words) for part in self._parted(token, text)]
        words = {token for token in said if token.word in self._reading.not_numbers}
        for i in range(len(said)):
            if found := self._phrase_at(said, i):
                words.update(said[i : found[0]])
        said = with_numbers(said, self._code, words, self._reading.articles)
        done: set[Token] = set()
        for rule in self._rules:
            said = _rewritten(said, *rule, done)
        said = self._with_ones(list(self._looked_up(said, text, done)), text)
        for rule in _word_order():
            said = _rewritten(said, *rule, done)
        return said

    def _parted(self, token: Token, text: str) -> Iterator[Token]:
        """Parts "l'heure" after its apostrophe, but not "D'Angelo"."""
        first, mark, rest = token.word.partition("'")
        cut = token.start + len(first) + 1
        if rest and first + mark in self._elided and not text[token.start : token.end].istitle():
            yield Token(first + mark, token.start, cut)
            yield from self._parted(Token(rest, cut, token.end), text)
        else:
            yield token

    def _phrase_at(self, tokens: list[Token], i: int) -> tuple[int, str] | None:
        """Where the longest phrase that starts here ends, and its meaning."""
        found, words = None, list[str]()
        if folded(tokens[i].word) in self._openers:
            for end, token in enumerate(tokens[i : i + 2 * _LONGEST_PHRASE], i + 1):
                if token.word != "-":
                    words.append(folded(token.word))
                    if (meaning := self._phrases.get(tuple(words))) is not None:
                        found = end, meaning
        return found

    def _looked_up(self, tokens: list[Token], text: str, done: set[Token]) -> Iterator[Token]:
        own, i = self._own_words(tokens, text), 0
        opening: int | None = None
        """Where a dropped word began. The next token takes it in, so that free text is whole."""
        while i < len(tokens):
            token = tokens[i]
            end, meaning = i + 1, own.get(i) or self._words.get(token.word, token.word)
            phrase = None if i in own else self._phrase_at(tokens, i)
            if token in done:
                meaning = token.word
            elif phrase:
                end, meaning = phrase
            start = token.start if opening is None else opening
            opening = start if not meaning and token.word[0].isalpha() else None
            yield from (Token(word, start, tokens[end - 1].end) for word in meaning.split())
            i = end

    def _own_words(self, tokens: list[Token], text: str) -> dict[int, str]:
        """The tokens that belong to a name or a spelling, and so mean nothing else."""
        own: dict[int, str] = {}
        capital = [text[token.start : token.end].istitle() for token in tokens]
        known: set[int] = set()
        for i, token in enumerate(tokens):
            found = self._phrase_at(tokens, i)
            known.update(range(i, found[0] if found else i + (token.word in self._words)))
        # "Julio" and "Abril" are first names too.
        known -= {i for i, token in enumerate(tokens) if capital[i] and token.word in self._months}
        rare = [token.word.isalpha() and i not in known for i, token in enumerate(tokens)]
        for i in (i for i in range(len(tokens) - 1) if rare[i]):
            after = i + 1
            while after < len(tokens) - 1 and tokens[after].word in self._reading.particles:
                after += 1
            # "Domingo" is a surname after "Ana", but a capital may only open the turn.
            surname = capital[i] and capital[after] and (i > 0 or len(tokens) <= after + 2)
            word = tokens[after].word
            if self._capital_nouns and (word in self._months or word in self._weekdays):
                continue
            if surname or (rare[after] and word not in self._months):
                own |= dict.fromkeys(range(i + 1, after), "de") | {after: word}
        for i, token in enumerate(tokens[1:-1], 1):
            if token.word in self._reading.particles and all(capital[i : i + 2]) and rare[i + 1]:
                own[i] = "de"  # As in "Monsieur Le Gall".
        letters: list[int] = []
        for i, token in enumerate([*tokens, Token("", 0, 0)]):
            if len(token.word) == 1 and token.word.isalpha():
                letters.append(i)
            elif token.word not in (",", "-", "."):
                if len(letters) >= _FEWEST_SPELLED:
                    own |= {at: tokens[at].word for at in letters}
                letters = []
        return own

    def _with_ones(self, tokens: list[Token], text: str) -> list[Token]:
        """An article is a number in "una persona" and "la una", but not in "una mesa"."""
        words = ["", *(token.word for token in tokens), ""]
        for i, token in enumerate(tokens):
            said = text[token.start : token.end].lower().split()[-1:]
            if token.word == "a" and said and said[0] in self._reading.articles:
                before, after = words[i], words[i + 2]
                counts = after in _COUNTED or after.removesuffix("s") in _COUNTED
                if counts or not after.isalpha() or before == "at" or before.isdecimal():
                    tokens[i] = replace(token, word="1")
        return tokens


def glossary_for(language: str) -> Glossary | None:
    """None for English, and for a language that has no file."""
    data = language_data(language)
    return _glossary(language) if data and data.reading else None


@cache
def _glossary(code: str) -> Glossary:
    data = language_data(code)
    assert data is not None and data.reading is not None
    return Glossary(code, data, data.reading)


def _calendar_words(code: str) -> Iterator[tuple[str, str]]:
    own, target = Locale(code), Locale("en")
    for names, english_names in ((own.months, target.months), (own.days, target.days)):
        for number, name in names["format"]["wide"].items():
            yield name.lower(), english_names["format"]["wide"][number].lower()


def _short_months(code: str) -> Iterator[tuple[str, str]]:
    """Only after a number, since many are words too."""
    names = Locale("en").months["format"]["wide"]
    for number, name in Locale(code).months["format"]["abbreviated"].items():
        short = re.escape(folded(name.lower().rstrip(".")))
        yield rf"(?:(?<=\d )|(?<=\d \. )){short}(?: \.(?= \d))?", names[number].lower()


def _compiled(rules: Rewrites) -> Rules:
    return [(re.compile(rf"(?<!\S)(?:{pattern})(?!\S)"), new) for pattern, new in rules]


@cache
def _word_order() -> Rules:
    return _compiled(_WORD_ORDER)


def _rewritten(
    tokens: list[Token], pattern: re.Pattern[str], replacement: str, done: set[Token]
) -> list[Token]:
    """Replaces each match of whole tokens, and adds the new ones to `done`."""
    words = [folded(token.word) or token.word for token in tokens]
    if not (matches := [match for match in pattern.finditer(" ".join(words)) if match[0]]):
        return tokens
    offsets = accumulate((len(word) + 1 for word in words), initial=0)
    index = {offset: i for i, offset in enumerate(offsets)}
    result, at = [], 0
    for match in matches:
        first, end = index[match.start()], index[match.end() + 1]
        span = tokens[first].start, tokens[end - 1].end
        new = [Token(word, *span) for word in match.expand(replacement).split()]
        done.update(new)
        result += tokens[at:first] + new
        at = end
    return result + tokens[at:]
