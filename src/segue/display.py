"""Small helpers for text that a person will read."""

import re

# A terminal would act on some of these, and XML 1.0 cannot hold most of them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With a space for each control character other than a tab or a line feed."""
    return _UNPRINTABLE.sub(" ", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
