"""Finds a person's name, said or spelled. Almost any words could be one, so this is wary."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz import fuzz

from segue.fields import english, name_parts, spelled_words, vocabulary
from segue.fields.mention import Mention, Setting
from segue.fields.spelled_words import Spelled
from segue.fields.turn import Turn, is_word

_MOST_WORDS = 6
_MOST_LETTERS = 100
_NOT_A_NAME = re.compile(r".{3,}(?:tions?|ments|ness|ful|ity|ously)")


def find_cued_names(turn: Turn, setting: Setting) -> list[Mention]:
    """Names after words such as "my name is". They go first, so that "April" is no month."""
    mentions = []
    for cue in (
        turn.find(f"{english.NAME_PART}|{english.NAME_CUE}") if setting.named("name") else ()
    ):
        start = cue.end + (turn.word(cue.end) in (",", ":"))
        start += turn.leads(start, r"(?:(?:um|uh|actually)(?: ,)? ?)+")
        if span := _span(turn, start, cued=True):
            turn.claim(cue.start, span[1])
            mentions.append(Mention("name", cue.start, span[1], _written(turn, *span)))
    return mentions


def find_names(turn: Turn, setting: Setting, cued: list[Mention]) -> list[Mention]:
    if not setting.named("name"):
        return []
    awaited = bool(setting.awaited("name"))
    spelled = list(spelled_words.find(turn)) if awaited or cued else []
    for start, end, _ in spelled:
        turn.claim(start, end)
    said = cued or list(_uncued(turn, setting))
    if len(setting.named("name")) == 1:
        said = _joined(turn, said)
    for each in said:
        turn.claim(each.start, each.end)
    held = setting.held("name") if len(setting.named("name")) == 1 else []
    part = name_parts.part_named(turn) if len(setting.named("name")) == 1 else None
    if part is not None and (spelled or (said and held)):
        return [_with_part(turn, part, str(held[0]).split() if held else [], said, spelled)]
    if held and not said and not _is_meant(turn, str(held[0]), spelled):
        return []
    if not spelled:
        whole = not held or "just" in turn.words  # "No, just Dana" drops the rest.
        return said if whole else [_in_place(each, str(held[0])) for each in said]
    turn.take("|".join(english.SPELLING_WORDS | english.NAME_BREAKS))
    known = [str(each.value) for each in said] or [str(each) for each in held]
    words = " ".join(known[-1:]).split()
    for _, _, letters in spelled:
        words = spelled_words.respell(
            words, letters, add=bool(said) or not held or len(spelled) > 1
        )
    start = min(spelled[0][0], *(each.start for each in said), len(turn))
    finished = spelled[-1][2] in " ".join(known).lower().split()
    going = spelled[-1][1] >= len(turn) - 1 and not finished
    return [Mention("name", start, spelled[-1][1], " ".join(words), partial=going)]


def _with_part(
    turn: Turn, part: int, held: list[str], said: list[Mention], spelled: list[Spelled]
) -> Mention:
    turn.take("|".join(english.SPELLING_WORDS | english.NAME_BREAKS))
    words = str(said[0].value).split() if said else []
    letters = name_parts.with_first_letter(turn, words, "".join(each[2] for each in spelled))
    spans = [(each.start, each.end) for each in said] + [each[:2] for each in spelled]
    name = name_parts.corrected(held, part, words, letters)
    going = bool(spelled) and spelled[-1][1] >= len(turn) - 1 and letters.title() not in words
    return Mention("name", min(spans)[0], max(spans)[1], name, partial=going)


def _is_meant(turn: Turn, held: str, spelled: list[Spelled]) -> bool:
    """Noise is often transcribed as a few letters, which must not replace a name."""
    announced = set(turn.words) & {"name", "for", "no", *english.SPELLING_WORDS}
    return bool(announced) or any(
        fuzz.ratio(letters, word) >= 50
        for _, _, letters in spelled
        for word in (*held.lower().split(), held.lower())
    )


def _joined(turn: Turn, mentions: list[Mention]) -> list[Mention]:
    """Makes one name of "Dana, Whitfield" and of "first name Dana, last name Whitfield"."""
    if len(mentions) != 2 or any(" " in str(each.value) for each in mentions):
        return mentions
    first, second = mentions
    if not set(turn.words[first.end : second.start]) <= {",", ".", "and"}:
        return mentions
    parts = [str(each.value) for each in mentions]
    if turn.leads(first.start, "(?:my )?(?:last|family|surname)"):
        parts.reverse()
    return [replace(first, end=second.end, value=" ".join(dict.fromkeys(parts)))]


def _in_place(mention: Mention, held: str) -> Mention:
    name = name_parts.in_place(str(mention.value), held)
    return mention if name == mention.value else replace(mention, value=name, sure=True)


def _uncued(turn: Turn, setting: Setting) -> Iterator[Mention]:
    asked, confirming = bool(setting.asked("name")), setting.query.confirming
    about = vocabulary.of_field(setting.named("name")[0], setting)
    recipient = bool(about & {"recipient", "receiver", "payee", "contact", "receive", "get"})
    i = 0
    while i < len(turn):
        span = _span(turn, i, cued=False)
        if span is None:
            i += 1
            continue
        start, end = span
        words = turn.said(start, end).split()
        proper = all(w[0].isupper() or w in english.WRITTEN_PARTICLES for w in words)
        proper = proper or not any(each.islower() for each in turn.said(start, end))
        hinted = bool(turn.follows(i, english.NAME_HINT))
        alone = _is_alone(turn, i, end)
        relation = "|".join(english.RELATIONS)
        aimed = proper and turn.follows(i, rf"to|for|from|of|with|under|pay|send|give|{relation}")
        if asked:
            taken = alone or aimed or (hinted and proper)
        elif confirming:
            alike = any(
                fuzz.partial_ratio(turn.said(start, end), str(h)) >= 60
                for h in setting.held("name")
            )
            taken = (alone and (alike or (proper and (hinted or len(words) > 1)))) or (
                aimed and recipient
            )
        else:
            introduced = turn.follows(i, "this is|i am") and proper and alone
            taken = introduced or (aimed and recipient)
        if taken:
            # One word, or words with no capitals, could as well be a topic: "mortgages".
            sure = (proper and len(words) > 1) or (proper and hinted) or start > i
            yield Mention("name", i, end, _written(turn, start, end), sure=sure)
        i = end


def _is_alone(turn: Turn, start: int, end: int) -> bool:
    """Whether the clause has nothing else, unlike "I smell gas" or "my boiler"."""
    before = start - turn.follows(
        start, rf"(?:(?:{english.NAME_HINT}|not|under|for|just)(?: just)?)"
    )
    soft = english.FILLERS | english.COURTESY | english.REPAIR | {"yes", "and"}
    opens = not is_word(turn.free(before - 1)) or turn.word(before - 1) in soft
    closes = not is_word(turn.free(end)) or turn.word(end) in soft | english.SPELLING_WORDS
    return opens and (
        closes or bool(turn.leads(end, r"here|speaking|for|on|at|with an?|that is|calling"))
    )


def _span(turn: Turn, start: int, cued: bool) -> tuple[int, int] | None:
    if turn.free(start) in english.TITLES:
        start += 1 + (turn.word(start + 1) == ".")
    end = start
    while end - start <= 2 * _MOST_WORDS:
        if _is_name_word(turn, end, start, cued):
            end += 1
        elif end > start and _joins(turn, end) and _is_name_word(turn, end + 1, start, cued):
            end += 2
        else:
            break
    words = [word for word in turn.words[start:end] if is_word(word)]
    if not any(len(word) > 1 or not word.isascii() for word in words) or len(words) > _MOST_WORDS:
        return None
    return (start, end) if len(turn.said(start, end)) <= _MOST_LETTERS else None


def _joins(turn: Turn, i: int) -> bool:
    hyphen = turn.word(i) == "-" and turn.joined(i) and turn.joined(i + 1)
    return hyphen or (turn.word(i) == "." and len(turn.word(i - 1)) == 1)


def _is_name_word(turn: Turn, i: int, first: int, cued: bool) -> bool:
    word = turn.free(i)
    if not word[:1].isalpha() or _NOT_A_NAME.fullmatch(word) or word in english.RELATIONS:
        return False
    capital = turn.said(i, i + 1).istitle()
    if turn.is_everyday(i) and word not in (*english.MONTHS, *english.NAME_PARTICLES):
        return False
    if len(word) == 1 and word.isascii():
        # An initial, unless it starts a spelling.
        following = turn.word(i + 1 + (turn.word(i + 1) == "."))
        initial = turn.word(i + 1) == "." and following.isalpha() and len(following) == 1
        surname = len(following) > 1 and following not in english.NOT_NAMES
        return capital and word != "i" and (surname or initial)
    if word in english.ALSO_NAMES:
        following = turn.free(i + 1)
        paired = following.isalpha() and following not in english.NOT_NAMES
        paired = paired and word not in english.FILLERS and turn.said(i + 1, i + 2).istitle()
        return (capital and (i > first or paired)) or (
            word in ("will", "may") and (cued or len(turn) < 3) and i == first
        )
    if word in english.NOT_NAMES and not _is_surname(turn, i, first):
        return False
    if i == first and not capital and len(word) > 6 and word.endswith("ing"):
        return False
    # In a transcript with capitals, the name ends where they do.
    lower = turn.said(i, i + 1).islower() and word not in english.NAME_PARTICLES
    lower = lower and turn.word(i - 1) != "-"
    return not (lower and i > first + 1 and turn.said(first, first + 1).istitle())


def _is_surname(turn: Turn, i: int, first: int) -> bool:
    """A common word with a capital, straight after a first name, as in "Ann Page"."""
    common = english.GRAMMAR | english.COURTESY | english.FILLERS
    after_name = i == first + 1 and turn.said(first, i).istitle() and turn.said(i, i + 1).istitle()
    return after_name and turn.word(i) in english.ALSO_SURNAMES - common


def _written(turn: Turn, start: int, end: int) -> str:
    words = turn.said(start, end).removesuffix("'s").split()
    return " ".join(
        word.title()
        if word.islower() and not (0 < i + 1 < len(words) and word in english.WRITTEN_PARTICLES)
        else word
        for i, word in enumerate(words)
    )
