"""Finds addresses and free text, and holds free text to its author's pattern."""

from collections.abc import Iterator
from functools import partial

import regex
from rapidfuzz import fuzz

from segue.agent.fields import CollectedField, Value
from segue.fields import english, spelling, vocabulary
from segue.fields.mention import Mention, Setting
from segue.fields.turn import Turn, is_word

_PATTERN_SECONDS = 0.02
_MOST_WORDS = 30
_ALIKE = 40
_LEAD = (
    rf"{'|'.join(english.FILLERS)}|yes|yeah|no|sure|okay|sorry|actually|it is|that is"
    r"|it should be|that would be|(?:i am|we are) (?:at|on|in)|at|[,.]"
)
_ENDS_ADDRESS = (
    r"(?:and|but) (?:i|my|the|it|we|can|could)|please|thanks|thank you|not|sorry|i \w+|my"
)


def matching(pattern: str, forms: list[str]) -> str | None:
    """The first form that matches. A pattern that takes too long matches nothing."""
    try:
        compiled = regex.compile(pattern)
        return next((f for f in forms if compiled.fullmatch(f, timeout=_PATTERN_SECONDS)), None)
    except (TimeoutError, regex.error):
        return None


def find_addresses(turn: Turn, setting: Setting) -> list[Mention]:
    if not setting.named("address"):
        return []
    starts = [(cue.start, cue.end, True) for cue in turn.find(english.ADDRESS_CUE)][-1:]
    if not starts and setting.awaited("address"):
        start = 0
        while step := turn.leads(start, _LEAD):
            start += step
        starts = [(0, start, False)]
    for first, opening, cued in starts:
        start = _after_false_start(turn, opening)
        end = _address_end(turn, start)
        words = [word for word in turn.words[start:end] if is_word(word)]
        street = bool(set(words[not turn.glossed :]) & english.STREETS)
        numbered = len(words) > 1 and words[0][0].isdigit() and any(map(str.isalpha, words))
        common = [
            word for word in words if word in english.NOT_NAMES - {"the", "of", "a", "in", "and"}
        ]
        sentence = any(word in english.GRAMMAR - {"in", "on", "at"} for word in common)
        if not words or sentence or len(words) > _MOST_WORDS or any(turn.claimed[start:end]):
            continue
        if street or ((cued or setting.asked("address")) and (numbered or not common)):
            turn.claim(first, end)
            sure = street and len(common) < 2
            value = partial(_with_house_number, _address(turn, start, end))
            return [Mention("address", first, end, value, sure=sure)]
    return []


def _after_false_start(turn: Turn, start: int) -> int:
    """Where the address begins again in "12 Elm Road, sorry, 14 Elm Road"."""
    for cue in turn.find(rf"(?:no|{english.SECOND_THOUGHT})(?: ,)?(?: it is)?(?= \d)"):
        if cue.end > start and english.STREETS.intersection(turn.words[cue.end : cue.end + 6]):
            start = cue.end
    return start


def _with_house_number(said: str, field: CollectedField, held: Value | None) -> str:
    """The street alone, in "no, Elm Street", leaves the number that was given before."""
    number, _, street = str(held or "").partition(" ")
    same = regex.match(r"\d", number) and fuzz.ratio(said.lower(), street.lower()) >= _ALIKE
    return f"{number} {said}" if same and not regex.search(r"\d", said) else said


def _address_end(turn: Turn, start: int) -> int:
    end = start
    while end < len(turn) and not turn.leads(end, _ENDS_ADDRESS) and not turn.claimed[end]:
        short = len(turn.word(end - 1)) <= 3 and not turn.leads(end + 1, "|".join(english.GRAMMAR))
        if turn.word(end) in ("?", "!", ";") or (turn.word(end) == "." and not short):
            break
        end += 1
    while end > start and not is_word(turn.word(end - 1)):
        end -= 1
    return end


def _address(turn: Turn, start: int, end: int) -> str:
    """As said, but with a spoken house number in figures."""
    rest = start
    while rest < end - 1 and turn.word(rest).isdecimal() and turn.said(rest, rest + 1)[0].isalpha():
        rest += 1
    return f"{''.join(turn.words[start:rest])} {turn.said(rest, end)}".strip()


def find_cued_text(turn: Turn, setting: Setting) -> Iterator[Mention]:
    """Text for a field that the caller names: "the reason is a sore knee"."""
    for name in setting.named("text"):
        words = vocabulary.concepts(name) - english.CARRIERS
        for cue in turn.find(r"(?:my|the) (?:\w+ ){1,4}?(?:is|should be)"):
            named = words & {vocabulary.concept(word) for word in cue[0].split()}
            end = next((stop for _, stop in turn.parts(".?!") if stop > cue.end), cue.end)
            said = set(turn.words[cue.end : cue.end + 1])
            if (
                named
                and end > cue.end
                and not said & english.FAULT
                and not any(turn.claimed[cue.end : end])
            ):
                if name not in setting.query.asked:
                    turn.claim(cue.start, end)
                    text = turn.said(cue.end, end).rstrip(".!")
                    yield Mention("text", cue.start, end, text, (name,), sure=False)
                break


def text_forms(text: str, language: str) -> list[str]:
    """The words as said, and then the codes in them, as a pattern might want them written."""
    turn = Turn(text, language)
    forms = [text, text.rstrip(".!?")]
    for run in spelling.runs(turn, longest_fragment=3):
        while run and turn.word(run[0].start) in english.CARRIERS - {"a"}:
            del run[0]
        if run:
            forms += [turn.said(run[0].start, run[-1].end), "".join(each.best for each in run)]
            forms.append(regex.sub(r"(?<=\p{L})(?=\d)", "-", forms[-1]))
    forms += [word.strip(".,!?") for word in text.split()]
    return list(dict.fromkeys(each for form in forms[:40] for each in (form, form.upper())))
