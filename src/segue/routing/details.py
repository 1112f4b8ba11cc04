"""Whether the caller has given the details that a condition lists."""

from segue.call.ports import Message
from segue.routing import caller_phrases
from segue.routing.clauses import END_CHARACTERS
from segue.routing.conditions import split_list
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.words import keywords, normalise

RECENT_MESSAGES = 8


def gives(about: str, encoded: EncodedTurn) -> bool:
    """Whether the caller has now given every item, at least one of them in this turn."""
    history = [*encoded.history[-RECENT_MESSAGES:], Message("user", encoded.said)]
    # The last word of "full name" or "date of birth" is the one that any question for it uses.
    items = {keywords(item)[-1] for item in split_list(about)}
    given: set[str] = set()
    latest: set[str] = set()
    question = ""
    for message in history:
        text = normalise(message.text[-END_CHARACTERS:])
        if message.role == "user":
            latest = items.intersection(keywords(f"{question} {text}") if _informs(text) else ())
            given |= latest
        question = text if message.role == "assistant" else ""
    return bool(latest) and given == items


def _informs(text: str) -> bool:
    withheld = (
        caller_phrases.WITHHELD.search(text) or caller_phrases.NO.search(text) or text.endswith("?")
    )
    return bool(text) and not withheld
