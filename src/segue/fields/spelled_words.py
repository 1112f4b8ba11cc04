"""Finds words that are spelled out, and mends a name with them."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process

from segue.fields import english, spelling
from segue.fields.spelling import Sound
from segue.fields.turn import Turn

_MOST_LETTERS = 100
_ALIKE = 50
_LIKE_A_CODE_WORD = 65

Spelled = tuple[int, int, str]
"""A word's first token, the token after its last, and its letters."""


def find(turn: Turn) -> Iterator[Spelled]:
    if by_examples := _by_examples(turn):
        yield by_examples
        return
    ragged = _is_ragged(turn)
    for run in spelling.runs(turn, longest_fragment=4 if ragged else 0):
        run = _trimmed(turn, run)
        clear = [each for each in run if not each.readings[0][1]]
        marked = "-" in turn.words or any(each.end - each.start > 2 for each in clear)
        if len(clear) < (2 if marked or ragged else 3) or len(run) > _MOST_LETTERS:
            continue
        start, letters = run[0].start, ""
        for i, sound in enumerate(run):
            # Whisper puts hyphens within a word, so a gap without one ends the word.
            hyphens = turn.word(sound.start + 1) == "-" == turn.word(run[i - 1].start - 1)
            if i and hyphens and turn.word(sound.start - 1) != "-" and not ragged:
                yield start, sound.start, letters
                start, letters = sound.start, ""
            letters = _mended(letters, turn, sound) if ragged else letters + sound.best
        yield start, run[-1].end, re.sub(r"(.)\1\1+", r"\1\1", letters)


def _by_examples(turn: Turn) -> Spelled | None:
    """Reads "K4 kilo, and for Alpha, or for Romeo", where the code words outlast the letters."""
    links = [i for i, word in enumerate(turn.words) if word in ("for", "4") and turn.free(i)]
    examples = {i: i + 1 + (turn.word(i + 1) in ("-", ",")) for i in links[:_MOST_LETTERS]}
    exact = sum(turn.word(at) in english.ALPHABET for at in examples.values())
    if exact < 2 or set(turn.words[links[0] : links[-1]]) & {"name", "surname", "space", "then"}:
        return None
    found: dict[int, str] = {}
    for i, at in examples.items():
        example, before = turn.word(at), turn.word(i - 1 - (turn.word(i - 1) == "-"))
        like = process.extractOne(example, list(english.ALPHABET), scorer=fuzz.ratio)
        if like and like[1] >= _LIKE_A_CODE_WORD and example[:1] != before:
            found[at] = english.ALPHABET[like[0]]
        elif len(before) == 1 and before.isalpha():
            found[at] = example[0] if len(example) > 2 and before in "ai" else before
        elif example.isalpha() and example not in english.NOT_NAMES:
            found[at] = example[0]
    start, end = max(0, links[0] - 1), max(found) + 1
    if turn.word(start) in ("is", "name") or not turn.free(start):
        start += 1
    alone = {i: english.ALPHABET.get(turn.free(i), "") for i in range(start, len(turn))}
    found = {**{i: letter for i, letter in alone.items() if letter}, **found}
    return start, max(end, max(found) + 1), "".join(found[i] for i in sorted(found))


def _is_ragged(turn: Turn) -> bool:
    """Whether the recogniser ran some of the letters together, as in "s m ITH"."""
    words = turn.left_over()
    singles = [i for i, word in enumerate(turn.words) if len(word) == 1 and word.isalpha()]
    loose = [i for i in singles if "-" not in (turn.word(i - 1), turn.word(i + 1))]
    short = sum(len(word) <= 2 for word in words)
    worded = {"for", "as"} & set(words) or any(len(word) > 4 for word in words[:2])
    return len(loose) >= 3 and short >= 0.7 * len(words) and not worded


def _trimmed(turn: Turn, run: list[Sound]) -> list[Sound]:
    run = [each for each in run if not each.best.isdecimal()]
    edges = english.CARRIERS | english.NAME_BREAKS | english.SPELLING_WORDS
    kept = [
        i
        for i, each in enumerate(run)
        if each.readings[0][1] < 0.5 or turn.word(each.start) not in edges - {"are", "see", "why"}
    ]
    return run[kept[0] : kept[-1] + 1] if kept else []


def _mended(letters: str, turn: Turn, sound: Sound) -> str:
    word = turn.word(sound.start)
    if word == "am" and letters.endswith("ii"):
        return letters[:-1] + "am"
    more = word if word in english.SPELLING_SYLLABLES else sound.best
    # A letter is often written both alone and at the start of the next piece: "n ND".
    if len(more) > 1 and len(turn.word(sound.start - 1)) == 1 and letters[-1:] == more[0]:
        return letters + more[1:]
    return letters + more


def respell(words: list[str], letters: str, add: bool) -> list[str]:
    """Puts the spelling in place of the word or words that it resembles."""
    words = words[:12]
    spans = [(i, j) for i in range(len(words)) for j in range(i + 1, min(i + 3, len(words)) + 1)]
    scores = [(fuzz.ratio(_bare(words[i:j]), letters), i, j) for i, j in spans]
    score, i, j = max(scores, default=(0, 0, 0))
    if score < _ALIKE:
        return [*(words if add else words[:-1]), letters.title()]
    if score == 100:
        return words
    pieces = []
    for word in words[i : j - 1]:
        cuts = range(1, max(2, len(letters)))
        cut = max((fuzz.ratio(word.lower(), letters[:n]), n) for n in cuts)[1]
        pieces.append(letters[:cut])
        letters = letters[cut:]
    return [*words[:i], *(each.title() for each in (*pieces, letters) if each), *words[j:]]


def _bare(words: list[str]) -> str:
    return "".join(filter(str.isalpha, "".join(words).lower()))
