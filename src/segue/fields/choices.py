"""Finds the options of choice fields, and yes-or-no fields that the caller names."""

from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz import fuzz

from segue.agent.lines import in_language
from segue.fields import english, vocabulary
from segue.fields.mention import Mention, Setting
from segue.fields.turn import Turn, is_word, singular

_ALIKE = 84


def find_choices(turn: Turn, setting: Setting) -> list[Mention]:
    """Options said in full, the longest first so that "extra large" is not "large"."""
    said = [(i, singular(word)) for i, word in enumerate(turn.words) if word not in ("-", "'")]
    owners: dict[tuple[str, ...], dict[str, str]] = {}
    for name in setting.named("choice"):
        for option in setting.query.fields[name].options:
            for wording in (str(option), in_language(option, setting.language)):
                words = _words(wording, setting.language)
                # An option such as "A" or "other" is too common a word to take unasked.
                common = all(word in english.CARRIERS or word.isdecimal() for word in words)
                if words and (not common or name in setting.awaited("choice")):
                    owners.setdefault(words, {})[name] = str(option)
    mentions = []
    for size in sorted({len(words) for words in owners}, reverse=True):
        for at in range(len(said) - size + 1):
            words = tuple(word for _, word in said[at : at + size])
            start, end = said[at][0], said[at + size - 1][0] + 1
            article = (
                words in (("a",), ("i",)) and is_word(turn.word(end)) and turn.word(end) != "please"
            )
            pronoun = words == ("1",) and turn.follows(start, r"that|this|the \w+")
            if words in owners and not any(turn.claimed[start:end]) and not article and not pronoun:
                turn.claim(start, end)
                option = next(iter(owners[words].values()))
                names = tuple(name for name, each in owners[words].items() if each == option)
                mentions.append(Mention("choice", start, end, option, names))
    return mentions


def find_near_choices(turn: Turn, setting: Setting, found: list[Mention]) -> Iterator[Mention]:
    """An awaited option that was given by its position, in part, or a little misheard."""
    for name in setting.awaited("choice"):
        if any(name in each.only for each in found):
            continue
        options = setting.query.fields[name].options
        spans = list(_positions(turn, options)) if name in setting.query.asked else []
        for start, end, option in spans or list(_resemblances(turn, options, setting.language)):
            turn.claim(start, end)
            yield Mention("choice", start, end, str(option), (name,))


def find_flags(turn: Turn, setting: Setting) -> Iterator[Mention]:
    """A yes-or-no field that was not asked: "with insurance", "I don't need parking"."""
    for name in setting.named("yes_no"):
        words = vocabulary.concepts(name) - english.CARRIERS
        for i in range(len(turn)) if name not in setting.query.asked else ():
            if vocabulary.concept(turn.free(i)) not in words:
                continue
            article = "(?: (?:a|an|the|any))?"
            no = turn.follows(i, rf"(?:no|without|not (?:need|want|have)){article}")
            yes = turn.follows(
                i, rf"(?:with|add|(?:i|we)(?: do| will| would)? (?:need|want|like)){article}"
            )
            if no or yes:
                turn.claim(i - (no or yes), i + 1)
                yield Mention("yes_no", i - (no or yes), i + 1, not no, (name,))


@lru_cache(maxsize=4096)
def _words(option: str, language: str) -> tuple[str, ...]:
    words = Turn(option.replace("_", " ").replace("&", " and "), language).words
    return tuple(singular(word) for word in words if word not in ("-", "'"))


def _positions(turn: Turn, options: tuple[str, ...]) -> Iterator[tuple[int, int, str]]:
    pattern = (
        r"(?:the |^)(?:(\d\d?)(?:st|nd|rd|th)|(last|latter)|former)(?: 1| option| choice)?"
        r"(?= [.,!]| please|$)|(?:option|number) (\d\d?)"
    )
    for found in turn.find(pattern):
        position = len(options) if found[2] else int(found[1] or found[3] or 1)
        if 1 <= position <= len(options):
            yield found.start, found.end, options[position - 1]


def _resemblances(
    turn: Turn, options: tuple[str, ...], language: str
) -> Iterator[tuple[int, int, str]]:
    parts = {option: _words(in_language(option, language), language) for option in options}
    for i in range(min(len(turn), 40)):
        word = singular(turn.free(i))
        if not word.isalpha() or word in english.CARRIERS:
            continue
        pair = word + singular(turn.free(i + 1))
        if joined := [option for option, words in parts.items() if "".join(words) == pair != word]:
            yield i, i + 2, joined[0]
            continue
        near = [option for option, words in parts.items() if word in words] or [
            option
            for option, words in parts.items()
            if len(word) > 3
            and any(fuzz.ratio(word, w) >= _ALIKE for w in (*words, "".join(words)))
        ]
        if len(near) == 1:
            yield i, i + 1, near[0]
