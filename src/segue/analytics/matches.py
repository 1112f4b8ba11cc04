"""Where a search's words stand in a call's transcript."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from sqlalchemy import Connection

from segue.analytics.indexer import read_timelines
from segue.analytics.listing import Match
from segue.analytics.summary_rows import said_in, searchable

CONTEXT = 40
"""Characters on each side."""


def matches(db: Connection, ids: Sequence[str], terms: Sequence[str]) -> dict[str, Match]:
    """For each call, the first of the turns that hold the most terms."""

    def terms_in(text: str) -> int:
        searched = searchable(text)
        return sum(term in searched for term in terms)

    found = {}
    for id in ids:  # One at a time, since a log can be large.
        for _, builder in read_timelines([id], db):
            text = max(said_in(builder), key=terms_in, default="")
            if match := next(filter(None, (_match(text, term) for term in terms)), None):
                found[id] = match
    return found


def _match(text: str, term: str) -> Match | None:
    if (at := searchable(text).find(term)) < 0:
        return None

    def searched_length(length: int) -> int:
        return len(searchable(text[:length]))  # It can differ: "ß" is searched as "ss".

    lengths = range(len(text) + 1)
    start = bisect_right(lengths, at, key=searched_length) - 1
    end = bisect_left(lengths, at + len(term), key=searched_length)
    before, after = text[:start], text[end:]
    return Match(
        before="…" + before[-CONTEXT:] if len(before) > CONTEXT else before,
        words=text[start:end],
        after=after[:CONTEXT] + "…" if len(after) > CONTEXT else after,
    )
