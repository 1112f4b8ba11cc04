"""Yes or no. A wrong yes commits the caller to something, so any doubt gives no answer."""

from segue.fields import english
from segue.fields.turn import Turn

LONGEST = 2000
"""No answer to one question has more characters than this."""


def yes_or_no(text: str, language: str = "en") -> bool | None:
    """A clear yes or no, with or without more words."""
    return take_answer(Turn(text, language)) if len(text) <= LONGEST else None


def last_answer(turn: Turn) -> bool | None:
    """The answer after a second thought, as in "no, I mean yes"."""
    cues = list(turn.find(english.SECOND_THOUGHT, claimed_too=True))
    rest = turn.words[cues[-1].end :] if cues else []
    # "That's fine" will not do, since "no, sorry, that's fine" declines.
    return yes_or_no(" ".join(rest)) if {"yes", "yeah", "no"} & set(rest[:2]) else None


def take_answer(turn: Turn) -> bool | None:
    """Claims the words of agreement and refusal, and says what they come to."""
    doubts = turn.take(english.DOUBT)
    turn.take(english.HARMLESS)
    yeses, noes, weak = [], [], []
    for found in turn.take(f"(?P<yes>{english.YES})|(?P<no>{english.NO})|{english.WEAK_YES}"):
        if found["no"]:
            # In "there is no parking" the word answers nothing.
            if found["no"] not in ("no", "never") or _opens(turn, found.start):
                noes.append(found)
            else:
                turn.claim(found.start, found.end, claimed=False)
        elif _is_asked(turn, found.start, found.end):
            continue
        elif found["yes"] and _opens(turn, found.start):
            yeses.append(found)
        else:
            weak.append(found)
    rest = set(turn.left_over())
    if noes:
        return None if yeses or (doubts and doubts[0].start < noes[0].start) else False
    if doubts or rest & (english.RESERVATION | {"no", "never"}):
        return None
    if yeses:
        # "Yes to the day" agrees to only a part.
        return None if any(turn.leads(each.end, "(?:to|for|on) the") for each in yeses) else True
    polite = rest <= english.COURTESY | english.FILLERS | {"you", "very", "then", "and", "that"}
    return True if weak and polite and "?" not in turn.words else None


def _opens(turn: Turn, i: int) -> bool:
    """Whether a clause starts here, unlike in "I never said yes" or "I hope that is right"."""
    before = turn.word(i - 1)
    soft = english.FILLERS | english.COURTESY | {"and", "but", "that", "it", "i", "said"}
    if turn.follows(i, r"(?:not|never|before|if|whether)(?: \w+){0,2}"):
        return turn.claimed[i - 1]
    return not before[:1].isalnum() or turn.claimed[i - 1] or before in soft


def _is_asked(turn: Turn, start: int, end: int) -> bool:
    return turn.word(end) == "?" or bool(turn.follows(start, r"(?:is|was|does) (?:that|it|this)"))
