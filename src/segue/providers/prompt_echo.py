"""Notices a recogniser that heard no words, and gave back what it was told to expect."""

from segue.call.ports import Hints
from segue.providers.buffered_turn import cue_for, recogniser_prompt
from segue.providers.word_match import words_of

MIN_WORDS = 4
"""A caller may well say a shorter prompt, which is usually a name."""
MIN_KEYWORDS = 3
MAX_OTHER_WORDS = 2
"""Some models put a label such as "context" before the echo."""


def is_echo(transcript: str, hints: Hints) -> bool:
    """Whether it is too like the hints for a caller to have said it. One keyword never is."""
    heard, cue = _joined(transcript), _joined(cue_for(hints))
    if not heard or _is_one_keyword(heard, hints):
        return False
    if cue and (heard in cue or cue in heard):
        return True
    whole = (_joined(text) for text in (recogniser_prompt(hints), hints.prompt))
    if any(len(text.split()) >= MIN_WORDS and _only_repeats(heard, text) for text in whole):
        return True
    return _keywords_in_order(heard, hints) >= MIN_KEYWORDS


def may_be_echo(transcript: str, hints: Hints) -> bool:
    """Whether it is several words of the hints and nothing else, as a caller's words can be too."""
    heard, prompt = _joined(transcript), _joined(recogniser_prompt(hints))
    if len(heard.split()) < 2 or _is_one_keyword(heard, hints):
        return False
    keywords = set(_joined(" ".join(hints.keywords)).split())
    return heard in prompt or keywords.issuperset(heard.split())


def _joined(text: str) -> str:
    """Each word between spaces of its own, so that `in` and `replace` work on whole words."""
    return "".join(f" {word} " for word in words_of(text))


def _is_one_keyword(heard: str, hints: Hints) -> bool:
    return any(not heard.replace(_joined(keyword), "") for keyword in hints.keywords)


def _only_repeats(heard: str, text: str) -> bool:
    rest = heard.replace(text, "")
    return rest != heard and (rest in text or len(rest.split()) <= MAX_OTHER_WORDS)


def _keywords_in_order(heard: str, hints: Hints) -> int:
    """How many keywords it has, if it is just a stretch of their list, which may go round again."""
    keywords = list(dict.fromkeys(filter(None, map(_joined, hints.keywords))))
    listed = "".join(keywords)
    if not listed or heard not in listed * (len(heard) // len(listed) + 2):
        return 0
    found = 0
    # Longest first, so that "savings" is not counted again inside "savings account".
    for keyword in sorted(keywords, key=len, reverse=True):
        found += heard.count(keyword)
        heard = heard.replace(keyword, "|")
    return found
