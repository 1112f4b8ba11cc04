"""The dialogue act in a turn that is not English.

A yes or a no comes from the language's word lists. The rest is told by the nearest of some
English sentences, since the encoder puts a translation close to its original.
"""

from segue.routing.conditions import DialogueAct, State
from segue.routing.details import gives
from segue.routing.encoder import likeness
from segue.routing.multilingual.phrases import fold, pattern
from segue.routing.multilingual.turn import SAME_QUESTION, ForeignTurn

PARAPHRASE = 0.8
SAME_THING = 0.4
LIKELY = 0.8

_SENTENCES: dict[DialogueAct | None, tuple[str, ...]] = {
    DialogueAct.AGREE: ("Yes.", "Yes, please.", "Of course.", "That's right.", "I agree."),
    DialogueAct.DECLINE: ("No.", "No, thank you.", "I don't want that.", "I'm not interested."),
    DialogueAct.FINISH: (
        "Goodbye.",
        "Thank you, goodbye.",
        "That's all.",
        "That's all, thank you.",
        "I don't need anything else.",
        "I have no more questions.",
        "Have a nice day.",
        "See you later.",
    ),
    DialogueAct.PERSON: (
        "I want to speak to a person.",
        "Can I talk to a real human?",
        "Put me through to an operator.",
        "I'd like to speak to an agent.",
        "I want to talk to an employee.",
    ),
    DialogueAct.STOP_CALLING: ("Stop calling me.", "Don't call me again."),
    DialogueAct.LATER: ("Call me back later.", "I can't talk right now.", "I'm busy now."),
    DialogueAct.UPSET: ("I am very angry.", "This is unacceptable.", "I'm fed up with this."),
    DialogueAct.WITHDRAW: ("Never mind, forget it.", "I've changed my mind."),
    DialogueAct.NEITHER: ("Neither of them.", "None of those."),
    DialogueAct.CORRECT: ("That's wrong.", "That is not correct."),
    DialogueAct.MORE: ("I have another question.", "One more thing."),
    # These are near to some of the others, and mean none of them.
    None: (
        "I don't know.",
        "Maybe.",
        "I'm not sure.",
        "I don't understand.",
        "Wait a moment.",
        "Can you repeat that?",
        "Hello.",
        "Good morning.",
        "Good afternoon.",
        "Good evening.",
        "Thank you.",
        "Please.",
        "No problem.",
        "I haven't finished.",
        "That's not all.",
        "Are you a real person?",
        "I have a question.",
    ),
}
_ROWS = [(act, sentence) for act, each in _SENTENCES.items() for sentence in each]
_READ_BACKS = ("Is that correct?", "Is that right?", "Do you confirm?", "Is that okay?")
_ANSWERS = (DialogueAct.AGREE, DialogueAct.DECLINE)


class Acts:
    """What one turn does."""

    def __init__(self, turn: ForeignTurn) -> None:
        self._turn = turn
        known = turn.known([sentence for _, sentence in _ROWS])
        self._clauses = [
            _ROWS[row.argmax()][0] if row.max() >= PARAPHRASE else None
            for row in turn.clause_vectors @ known.T
        ]
        self.answer = self._answer()

    def _answer(self) -> bool | None:
        turn = self._turn
        if turn.asks_back or turn.turn.qualified:
            return None
        answer = turn.listed_answer
        if answer is None and turn.turn.refused and not turn.asks:
            return False
        if answer is None and self._clauses and self._clauses[0] in _ANSWERS:
            answer = self._clauses[0] is DialogueAct.AGREE
        negated = DialogueAct.DECLINE in self._clauses or is_negated(turn.verbatim)
        return None if answer and negated else answer

    def shown(self, state: State) -> float:
        turn, said = self._turn, state.act in self._clauses
        match state.act:
            case DialogueAct.AGREE | DialogueAct.DECLINE:
                agrees = state.act is DialogueAct.AGREE
                return self._fit(state.about) if self.answer is agrees else 0
            case DialogueAct.FINISH:
                if turn.invited and self.answer is False and turn.is_plain:
                    return 1
                return said and not (turn.asks or DialogueAct.MORE in self._clauses)
            case DialogueAct.MORE:
                return said or (turn.invited and (turn.asks or self.answer is True))
            case DialogueAct.CORRECT:
                return self._reads_back and (said or self.answer is False)
            case DialogueAct.PERSON:
                return said and not turn.turn.refused
            case DialogueAct.GIVE:
                return gives(state.about, turn)
        return said

    @property
    def _reads_back(self) -> bool:
        return self._turn.asked(_READ_BACKS) >= SAME_QUESTION

    def _fit(self, about: str) -> float:
        """Whether a yes or a no answers the question that the condition is about."""
        turn = self._turn
        if turn.prompt and turn.open:
            return 0
        if not (about and turn.prompt) or self._reads_back:
            return LIKELY
        fit = likeness(turn.known([about]), turn.prompt_vectors)
        return LIKELY + (1 - LIKELY) * min(fit, 1) if fit >= SAME_THING else 0


def is_negated(text: str) -> bool:
    return bool(pattern("negation").search(fold(text)))
