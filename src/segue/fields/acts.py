"""What a turn does besides giving values: greeting, asking, stalling or declining."""

from collections.abc import Iterator
from typing import Literal

from segue.fields import english
from segue.fields.mention import Mention
from segue.fields.turn import Turn, is_word, singular

Act = Literal["greeting", "question", "repeat", "wait", "skip"]

_PHRASES: dict[Act, str] = {
    "repeat": english.REPEAT,
    "skip": english.SKIP,
    "wait": english.WAIT,
    "greeting": english.GREETING,
}
_OPENERS = english.FILLERS | english.COURTESY | {"and", "but", "also", "yes", "no", "or"}


def take_act(turn: Turn) -> Act | None:
    done = [act for act, pattern in _PHRASES.items() if turn.take(pattern)]
    return done[0] if done else None


def side_questions(
    turn: Turn, mentions: list[Mention], topics: frozenset[str]
) -> Iterator[tuple[int, int]]:
    """The questions that want an answer, as opposed to those that put forward a value."""
    for start, end in _questions(turn):
        rest = {
            singular(word) for word in turn.left_over(start, end) if word not in english.CARRIERS
        }
        if not any(start <= each.start < end for each in mentions):
            if rest:
                yield start, end
        elif not _proposes(turn, start, rest, topics):
            yield start, end


def _proposes(turn: Turn, start: int, rest: set[str], topics: frozenset[str]) -> bool:
    if turn.leads(start, english.ASKS_FOR) and rest & (english.BOOKABLE | topics):
        return True
    if turn.leads(start, english.ASKS_FACT):
        return bool(turn.leads(start, "(?:how|what) about"))
    if turn.leads(start, english.ASKS_WHETHER):
        return rest <= topics or bool(turn.leads(start, english.PROPOSES))
    # Only the tone asked, as in "a table for two?" or "you're open on Sunday?".
    return not turn.leads(start, "you|they")


def _questions(turn: Turn) -> Iterator[tuple[int, int]]:
    for first, end in turn.parts(".?!;"):
        marked = turn.word(end - 1) == "?"
        starts = [i for i in range(first, end) if _asks(turn, first, i, marked)]
        if starts:
            yield from zip(starts, [*starts[1:], end], strict=True)
        elif marked:
            yield (
                next((i + 1 for i in range(end - 1, first, -1) if turn.word(i) == ","), first),
                end,
            )


def _asks(turn: Turn, first: int, i: int, marked: bool) -> bool:
    if turn.claimed[i] or turn.word(i) in _OPENERS:
        return False
    opens = i == first or turn.word(i - 1) in _OPENERS or not is_word(turn.word(i - 1))
    if opens and turn.leads(i, english.ASKS_FACT):
        return True
    if turn.leads(i, english.ASKS_WHETHER):
        # "Will Smith" and "Tuesday is fine" ask nothing, and transcripts may have no punctuation.
        sure = turn.leads(i, r"\w+ (?:i|we|you|there|they)|i \w+|(?:is|does) (?:it|the|that)")
        return bool((opens and (marked or sure)) or (turn.claimed[i - 1] and sure))
    return opens and marked and bool(turn.leads(i, english.ASKS_FOR))
