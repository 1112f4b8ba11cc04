"""Finds the fields that the caller calls wrong without giving a new value."""

from segue.fields import english, vocabulary
from segue.fields.mention import Setting
from segue.fields.turn import Turn


def take_disputes(turn: Turn, setting: Setting) -> list[str]:
    """Reads "the day is wrong", or "the time" when the caller was asked which."""
    disputed: list[str] = []
    held = [
        name
        for name in setting.query.fields
        if setting.query.confirming or name in setting.query.values
    ]
    labels = {name: _labels(name, setting) for name in held}
    known = frozenset().union(*(each for pair in labels.values() for each in pair))
    for start, end in _clauses(turn):
        words = turn.words[start:end]
        said = {vocabulary.concept(turn.free(i)): i for i in range(start, end)}
        rest = {vocabulary.concept(word) for word in turn.left_over(start, end)} - known
        bare = (
            rest
            <= {"the", "my", "it", "is", "was", "no", "just", "only", "please", "and"}
            | english.FILLERS
        )
        faulted = set(words) & english.FAULT and not turn.leads(start, english.ASKS_FACT)
        if not (faulted or (setting.query.confirming and bare and "yes" not in turn.words)):
            continue
        scores = {
            name: 2 * len(own & said.keys()) + len(kind & said.keys())
            for name, (own, kind) in labels.items()
        }
        if best := max(scores.values(), default=0):
            disputed += [name for name, score in scores.items() if score == best]
            for i in range(start, end):
                if vocabulary.concept(turn.word(i)) in known or turn.word(i) in english.FAULT - {
                    "wrong",
                    "not",
                    "incorrect",
                }:
                    turn.claim(i, i + 1)
    return disputed


def _labels(name: str, setting: Setting) -> tuple[frozenset[str], frozenset[str]]:
    """The words for this field alone, and for its type."""
    own = vocabulary.distinctive(name, list(setting.query.fields), setting)
    kind = english.TYPE_WORDS.get(setting.query.fields[name].type, frozenset())
    # "Booking" in "the day of the booking" names the whole job, and may be a route.
    own = (own & (vocabulary.concepts(name) | {*english.SYNONYMS.values()})) - english.FAULT
    return own, kind


def _clauses(turn: Turn) -> list[tuple[int, int]]:
    cuts = [
        i + 1 for i, word in enumerate(turn.words) if word in (",", ".", ";", "?", "but", "and")
    ]
    return list(zip([0, *cuts], [*cuts, len(turn)], strict=True))
