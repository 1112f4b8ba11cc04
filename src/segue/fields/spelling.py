"""Reads characters that are said one at a time: "B for Bob", "double five", "sierra"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from segue.fields import english
from segue.fields.turn import Turn

SEPARATORS = (",", "-", ".", "(", ")")


@dataclass(frozen=True, slots=True)
class Sound:
    """Some tokens, and the characters they may stand for, each with a measure of doubt."""

    start: int
    end: int
    readings: tuple[tuple[str, float], ...]

    @property
    def best(self) -> str:
        return self.readings[0][0]


def runs(turn: Turn, longest_fragment: int = 0) -> Iterator[list[Sound]]:
    """Each stretch of unclaimed sounds.

    A recogniser runs letters together ("LL", "ght"), so short words may count as their letters.
    """
    run: list[Sound] = []
    i = 0
    while i < len(turn):
        if sound := _sound(turn, i, longest_fragment):
            run.append(sound)
            i = sound.end
            continue
        if run and turn.free(i) not in (*SEPARATORS, *english.SPELLING_WORDS, "um", "uh"):
            yield run
            run = []
        i += 1
    if run:
        yield run


def _sound(turn: Turn, i: int, longest: int) -> Sound | None:
    word = turn.free(i)
    if word not in english.REPEATS:
        return _single(turn, i, longest)
    at = i + 1 + (turn.word(i + 1) == "-")
    if (sound := _single(turn, at, longest)) is None:
        return None
    count = english.REPEATS[word]
    readings = tuple((text[0] * count + text[1:], doubt) for text, doubt in sound.readings)
    return Sound(i, sound.end, (("w", 0.0), *readings) if turn.word(at) == "you" else readings)


def _touches_digit(turn: Turn, i: int) -> bool:
    before, after = turn.word(i - 1).isdecimal(), turn.word(i + 1).isdecimal()
    return (before and turn.joined(i)) or (after and turn.joined(i + 1))


def _is_hyphenated_to_letter(turn: Turn, i: int) -> bool:
    return turn.word(i).isalpha() and any(
        turn.word(i + step) == "-" and len(near := turn.word(i + 2 * step)) == 1 and near.isalpha()
        for step in (-1, 1)
    )


def _single(turn: Turn, i: int, longest: int) -> Sound | None:
    word = turn.free(i)
    letter = word if len(word) == 1 and word.isalpha() else english.LETTER_SOUNDS.get(word)
    if letter and (link := turn.leads(i + 1, r"(?:, )?(?:for|as in|like in|like|as)")):
        example = turn.word(i + 1 + link)
        # "D for Juliet" may be "D 4 J", but after "as in" the example is the surer of the two.
        if len(example) > 2 and example.isalpha() and (example[0] == letter or link > 1):
            return Sound(i, i + link + 2, ((example[0], 0.0),))
    readings: list[tuple[str, float]] = []
    figures = word.replace(",", "").replace(".", "").replace(":", "")
    # Among digits, "eight hundred five five" is 800 5 5 rather than 805 5.
    hundreds = figures.isdecimal() and re.search(r"hundred (?!and)", turn.said(i, i + 1))
    if hundreds and turn.leads(i + 1, r"\d|oh|double|triple"):
        figures = f"{int(figures) // 100}00{int(figures) % 100}"
    if figures.isdecimal() or (len(word) == 1 and word.isalpha()):
        readings.append((figures, 0.0))
    if word in english.ALPHABET:
        readings.append((english.ALPHABET[word], 0.0))
    if word in english.LETTER_SOUNDS:
        readings.append((english.LETTER_SOUNDS[word], 0.5))
    if word in english.ZEROS:
        readings.append(("0", 0.5))
    if word in english.DIGIT_SOUNDS:
        readings.append((english.DIGIT_SOUNDS[word], 0.5))
    if 1 < len(word) < 4 and turn.said(i, i + 1).isupper() and _is_hyphenated_to_letter(turn, i):
        readings.insert(0, (word, 0.0))  # As in "PR-I-Y-A".
    known = word in english.ALPHABET or word in english.SPELLING_WORDS | english.NAME_BREAKS
    if word.isalpha() and 1 < len(word) <= longest and not known:
        capitals = turn.said(i, i + 1).isupper() or _touches_digit(turn, i)
        readings.append((word, 0.2 if capitals and len(word) < 3 else 0.7))
    near = (turn.word(i - 1), turn.word(i + 1))
    if not readings and longest and word.isalpha() and word not in english.NOT_NAMES:
        # Callers who half know the NATO alphabet make up the rest.
        readings += [(word[0], 1.0)] * any(each in english.ALPHABET for each in near)
    if not readings:
        return None
    return Sound(i, i + 1, tuple(sorted(readings, key=lambda reading: reading[1])))
