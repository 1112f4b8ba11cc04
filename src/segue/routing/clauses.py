"""A caller's turn, cut into clauses, with the self-introduction and what they rule out removed."""

import re
from dataclasses import dataclass

from segue.routing.words import GENERIC, any_of, keywords, normalise

# People put their request first or last, so a very long turn loses its middle.
END_CHARACTERS = 300
END_CLAUSES = 4

_NAME_WORD = rf"(?!(?:{'|'.join(sorted(GENERIC))})\b)[^\W\d]+(?:['-]\w+)?"
_NAME = rf"(?:(?:mr|mrs|ms|dr)\.? )?{_NAME_WORD}(?: {_NAME_WORD})?"
_HELLO = r"(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there)?"
_INTRODUCTION = any_of(
    rf"(?:{_HELLO},? (?:{_NAME_WORD}[,.]? )?)?my name(?: is|'s) {_NAME}",
    rf"{_HELLO}[,.!]? (?:this is|it's) {_NAME}(?: (?:here|calling|speaking))?(?=[,.]| i\b| and|$)",
    rf"^{_HELLO}",
)
_WISH = (
    r"(?:i|we)(?: (?:just|also|only|really|still|do|actually))*"
    r"(?: need| want| have to|'d(?: also)? (?:like|rather|love)| would like| was wondering"
    r"| was hoping|'m (?:just |also )?(?:calling|looking|trying))"
)
_ASK = r"(?<!how )(?<!what )(?<!when )(?<!where )(?<!why )(?:can|could|would|will) (?:you|i|we)"
# Transcripts may have no punctuation, so the words that open a clause count as breaks too.
_BREAK = re.compile(
    r"(?<=[.?!;])\s+|(?<=[a-z]{2}[.?!])(?=[a-z]{2})(?!com|org|net)"
    r"|,? \b(?:but|however|although)\b,? "
    rf"|(?:,|,? and|,? so) (?=(?:i|i'm|i'd|my|it's|that's|what|what's|how|not|just|{_ASK})\b)"
    rf"|(?<!\bdo)(?<!\bif)(?<!\ball)(?<!that)(?<!what)(?<!thing)(?<!will) (?={_WISH}\b)"
    rf"| (?=(?:{_ASK}|i don't (?:need|want)|i'm not|that's all)\b)"
)
_REFUSAL = any_of(
    r"(?:don't|won't|didn't)(?: (?:really|actually|even|think i(?:'ll)?))* (?:need|want|require)",
    r"(?:not|isn't|wasn't)(?: really)? (?:calling|asking|looking|interested|here (?:to|for|about))",
    r"(?:it's not|this isn't|it isn't) (?:about|for|regarding)",
    r"(?:done|finished) with|all i (?:need|want)(?:ed)? to know about",
    r"(?:already (?:have|got)|(?:have|'ve) already got) an?",
    r"(?:not|nothing) (?:about|to do with|trying to)",
    r"no need|rather not|instead of|rather than|never ?mind|^(?:no,? )?forget (?:about|the)",
    r"^(?:no,? )?not(?= (?:an?|the|my|for|to)\b| \w+[,.]?$)",
    r"^no(?= (?!thanks|one)\w+(?: \w+)?,? (?:needed|necessary|for me|please|thanks|thank you)\b)",
)
_REFUSAL_END = re.compile(r"[,.?!;]| (?=(?:just|only|because|i|i'm|i'd|it's)\b)|$")
# "I don't want my card any more" and "I don't want to be charged" raise a topic, not refuse it.
_COMPLAINT = re.compile(
    r" (?:my|our|this|these|to (?:be|get) \w+ed|to (?:lose|miss))\b|.*\bany ?(?:more|longer)\W*$"
)
# "Can I use X instead of Y?" asks about both, and refuses neither.
_YES_NO_QUESTION = re.compile(
    r"^(?:is|are|will|would|does|could|can|should|if) (?!you|(?:i|we) (?:get|have))"
)
_REQUEST = any_of(
    _WISH,
    _ASK,
    r"(?:how|what) about|(?:is|are) there|do you|i have a|i've got a|tell me|help me|show me",
    r"^(?:(?:and|also|now|so|ok|okay|oh|actually|please|yes|no|thanks|wait),? )*"
    r"(?:what|what's|when|where|where's|why|how|who|which|is|are|does|do i|did|should|may i"
    r"|find|get|give|look|search|check|send|change|cancel|set|make|help|put|add)",
    r"my \w+(?: \w+)? (?:isn't|doesn't|won't|hasn't|keeps|stopped|broke|is broken|never)",
    r"i (?:can't|lost|forgot|never got|haven't received)",
)


@dataclass(frozen=True, slots=True)
class Turn:
    clauses: tuple[str, ...]
    kept: str
    """The turn, less whatever the caller says that they do not want."""
    wanted: tuple[str, ...]
    """The kept clauses that name a topic."""
    refused: tuple[str, ...]
    qualified: bool
    """The turn has a "but" in it, so a "yes" is not the whole answer."""

    @property
    def requests(self) -> tuple[str, ...]:
        """The wanted clauses that ask for something, or bring up a problem."""
        return tuple(filter(is_request, self.wanted))


def is_request(clause: str) -> bool:
    return clause.endswith("?") or bool(_REQUEST.search(clause))


def read_turn(text: str) -> Turn:
    if len(text) > 2 * END_CHARACTERS:
        text = f"{text[:END_CHARACTERS]}. {text[-END_CHARACTERS:]}"
    text = _INTRODUCTION.sub(",", normalise(text)[: 3 * END_CHARACTERS])
    clauses = [each.strip(" ,;").lstrip(".! ") for each in _BREAK.split(text)]
    clauses = [each for each in clauses if any(map(str.isalnum, each))]
    del clauses[END_CLAUSES:-END_CLAUSES]
    parts = [_split_refusal(each) for each in clauses]
    return Turn(
        tuple(clauses),
        " ".join(kept for kept, _ in parts if kept),
        tuple(kept for kept, _ in parts if keywords(kept)),
        tuple(refused for _, refused in parts if refused),
        bool(re.search(r"\b(?:but|however|except|only if|instead)\b", text)),
    )


def _split_refusal(clause: str) -> tuple[str, str]:
    """What is left of the clause, and the part that turns something down."""
    found = _REFUSAL.search(clause)
    if not found or (found[0].endswith(("need", "want")) and _COMPLAINT.match(clause, found.end())):
        return clause, ""
    if found[0] == "instead of" and _YES_NO_QUESTION.search(clause):
        return clause, ""
    stop = _REFUSAL_END.search(clause, found.end())
    end = stop.start() if stop else len(clause)
    return (clause[: found.start()] + clause[end:]).strip(" ,."), clause[found.start() : end]
