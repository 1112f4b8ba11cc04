"""Holds a model's text to its rules, before any of it is synthesized or sent."""

from segue.audio.sentences import Splitter, ends_sentence
from segue.call.ports import View
from segue.call.prompt.grounding import ReplyRules


class Screen:
    """Holds the unfinished piece of one reply, and what has been kept and dropped so far."""

    def __init__(self, rules: ReplyRules, view: View, *, spoken: bool) -> None:
        self._rules, self._view = rules, view
        self._splitter = Splitter(rules.language.code, first_clause=spoken)
        self._streams = not (spoken or rules.grounded)
        """With nothing to check or to say, text need not wait for its sentence to end."""
        self._ahead = 0
        """How much of the unfinished piece has been passed on."""
        self._unread = rules.grounded
        self._sentences = 0
        self._lost = False
        self._dropping: tuple[str, str] | None = None
        self._dropped: list[tuple[str, str]] = []

    @property
    def full(self) -> bool:
        """It has all the sentences that it may, and passes nothing more."""
        return self._sentences == self._rules.max_sentences

    def push(self, text: str) -> list[str]:
        """The pieces that may go out now."""
        if self.full:
            return []
        pieces = self._splitter.push(text)
        if self._unread and not pieces:
            # Nothing can be said until the model has written more, so this time is free.
            self._rules.sources.read_ahead(self._view, self._rules.language)
        self._unread = False
        kept = [piece for piece in pieces if self._keep(piece, whole=ends_sentence(piece))]
        if not self._streams:
            return kept
        if self.full:
            return ["".join(kept)[self._ahead :]]
        self._ahead += len(text) - sum(map(len, kept))
        return [text]

    def take_phrase(self) -> list[str]:
        """The start of the unfinished sentence, if it may go out."""
        return [piece for piece in self._splitter.take_phrase() if self._keep(piece, whole=False)]

    def close(self, *, calls_tool: bool) -> list[str]:
        """The last piece, or the stock line if no whole sentence is left and no tool follows."""
        kept = [piece for piece in self._splitter.flush() if self._keep(piece, whole=True)]
        if self._lost and not (self._sentences or calls_tool):
            return [self._rules.stock_line]
        return [] if self._streams else kept

    def take_dropped(self, *, ended: bool) -> list[tuple[str, str]]:
        """Each dropped text with the figure that it went for, once its sentence has ended."""
        if ended:
            self._end_drop()
        dropped, self._dropped = self._dropped, []
        return dropped

    def _keep(self, piece: str, *, whole: bool) -> bool:
        rules = self._rules
        if self.full:
            return False
        if self._dropping:
            self._dropping = (self._dropping[0] + piece, self._dropping[1])
        elif rules.grounded and (
            bad := rules.sources.ungrounded(piece, self._view, rules.language)
        ):
            self._dropping, self._lost = (piece, bad), True
        else:
            self._sentences += whole and any(map(str.isalnum, piece))
            return True
        if whole:
            self._end_drop()
        return False

    def _end_drop(self) -> None:
        if self._dropping:
            self._dropped.append(self._dropping)
            self._dropping = None
