"""The caller's turn and the agent's words before it, encoded only as far as is needed."""

import re
from collections.abc import Sequence
from functools import cached_property

from segue.call.ports import Message
from segue.fields import english
from segue.fields.acts import Act, take_act
from segue.fields.turn import Turn as Words
from segue.routing.caller_phrases import DECLINES, SMALL_TALK
from segue.routing.clauses import END_CHARACTERS, is_request, read_turn
from segue.routing.encoder import Encoder, Vectors, likeness
from segue.routing.words import any_of, keywords, normalise

END_WORDS = 8

_INVITATION = any_of(
    r"(?:any ?thing|something|what) (?:else|more|further)",
    r"any(?: more| other| further) (?:help|questions?|way i can)",
    r"(?:more|further|other|additional) (?:help|assistance)",
    r"(?:help|assist)(?: you)? (?:further|more)",
)
_OPEN_QUESTION = any_of(
    r"(?:how|what) (?:\w+ )?(?:can|may|could) (?:i|we) (?:help|assist|do)",
    r"what brings you|what do you need|what are you calling",
)
_REFERS_BACK = any_of(r"it|it's|its|they|their|them|the|other|another|else")


class EncodedTurn:
    """One caller turn, parsed into clauses, with the agent's last words as `prompt`.

    It lasts for one routing decision. Each vector is computed on first use and then kept.
    """

    def __init__(
        self,
        encoder: Encoder,
        history: Sequence[Message],
        said: str,
        language: str | None = None,
        timezone: str | None = None,
    ) -> None:
        self.language, self.timezone = language, timezone
        self.encoder = encoder
        self.history = history
        self.said = said
        self.turn = read_turn(said)
        self.text = self.turn.kept
        self.verbatim = " ".join(self.turn.clauses)
        self.listed = ", ".join(clause.rstrip(".!") for clause in self.turn.clauses)
        """The same, with the breaks between its clauses kept."""
        last = next((each for each in reversed(history) if each.text and each.role != "tool"), None)
        self.spoken = last.text[-END_CHARACTERS:] if last and last.role == "assistant" else ""
        self.prompt = normalise(self.spoken)
        sentences = re.split(r"(?<=[.!?]) ", self.prompt)
        self.question = next((s for s in reversed(sentences) if s.endswith("?")), sentences[-1])
        """The agent's last question, or failing that its last sentence."""
        self.invited = bool(_INVITATION.search(self.prompt))
        """The agent asked whether there is anything else."""
        self.open = self.invited or not self.prompt or bool(_OPEN_QUESTION.search(self.prompt))
        """The caller is free to bring up anything."""
        self.questioned = not self.open and ("?" in self.prompt or is_request(self.prompt))
        """The agent asked a specific question, and is waiting for the answer."""

    @cached_property
    def asks(self) -> bool:
        """Whether the turn asks for something, or brings up a problem."""
        return bool(self.turn.requests)

    @property
    def answers(self) -> bool:
        return self.questioned and not self.asks

    @property
    def follows_up(self) -> bool:
        """Whether the turn continues the topic: it asks nothing, or refers back, as with "it"."""
        return not self.open and all(map(_REFERS_BACK.search, self.turn.requests))

    @cached_property
    def act(self) -> Act | None:
        """What the last clause does: an earlier "hang on" only leads up to the answer."""
        return take_act(Words("".join(self.turn.clauses[-1:])))

    @cached_property
    def doubts(self) -> bool:
        # "Maybe later" is a polite no.
        return bool(Words(DECLINES.sub("", self.verbatim)).take(english.DOUBT))

    @cached_property
    def whole(self) -> Vectors:
        return self._encode(self.text)

    @cached_property
    def verbatim_vector(self) -> Vectors:
        return self.whole if self.verbatim == self.text else self._encode(self.verbatim)

    @cached_property
    def requests(self) -> Vectors:
        """Each clause that asks for something; failing that, the whole turn."""
        clauses = self.turn.requests
        return self.encoder.encode(clauses) if set(clauses) - {self.text} else self.whole

    @cached_property
    def terms(self) -> Vectors:
        """The caller's keywords, as one phrase."""
        return self._encode(" ".join(keywords(self.text)))

    @cached_property
    def new_words(self) -> list[str]:
        """The caller's keywords, less those that only echo a question from the agent."""
        echoes = keywords(self.prompt) if self.answers else []
        return [word for word in keywords(self.text) if word not in echoes]

    @property
    def echoes(self) -> bool:
        """Whether the turn answers a question in that question's own words."""
        return self.answers and not self.new_words

    @cached_property
    def words(self) -> Vectors:
        return self.words_of(" ".join(self.new_words))

    @cached_property
    def small_talk(self) -> float:
        """The turn's similarity to small talk, which could be said in any stage."""
        return likeness(self.whole, self.known(SMALL_TALK))

    def words_of(self, text: str) -> Vectors:
        words = keywords(text)
        del words[END_WORDS:-END_WORDS]
        return self.encoder.encode(words)

    def known(self, texts: Sequence[str]) -> Vectors:
        """Cached vectors, for an author's text or the router's own. Never for a caller's."""
        return self.encoder.encode(texts, remember=True)

    def _encode(self, text: str) -> Vectors:
        return self.encoder.encode([text] if text else [])
