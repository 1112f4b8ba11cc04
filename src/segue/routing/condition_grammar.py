"""Tells a clause that names a topic from one that states a fact, by its grammar.

Sentence vectors show what a turn is about, not whether a statement is true. "Has already paid" is
as near to "I will pay" as to "I have paid", so such a clause must not be read as a topic.
"""

import re
from collections.abc import Sequence

from segue.routing.condition_phrases import CALLER, OPENING, PREAMBLE
from segue.routing.words import any_of, keywords

_AUXILIARY = r"is|are|was|were|has|have|had|can|could|will|would|does|did|should|must|\w+n't"
_IRREGULAR = (
    r"found|got|went|came|said|gave|given|took|taken|made|done|sent|paid|told|chosen?|heard"
)
_PAST = rf"(?!related|based|\w*eed\b)\w{{2,}}ed|agreed|{_IRREGULAR}|been|known|spoken|written"
_WISH = (
    r"wants?|wanted|needs?|would (?:like|prefer|rather)|wishes|prefers|asks?|asked|requests"
    r"|requested|requires|demands|mentions|mentioned|reports|describes|raises|brings up|disputes"
    r"|complains|[ie]nquires|seeks|wonders|calls|talks about|(?:expresses|shows) (?:an )?interest"
    r"|insists|intends|plans|hopes|tries"
)
_VERB = (
    rf"{_WISH}|{_AUXILIARY}|says|states|indicates|agrees|accepts|confirms|declines|refuses"
    r"|gives|provides|chooses|sounds|seems|thanks|no longer"
)
_OTHER_SUBJECT = rf"(?:the|their|an?|all|no) (?:[\w']+ ){{1,3}}(?:{_AUXILIARY})|you|we|nobody"
_CLAUSE = (
    r"(?:(?:if|when|once|still|also|now|then|already|explicitly|clearly) )*"
    rf"(?:(?:the |a )?(?:{CALLER}) (?:{_VERB}|\w+ed)|the (?:{CALLER})|they|{_OTHER_SUBJECT}"
    # "Questions, requests and reports" is a list of nouns.
    r"|(?!should be|(?:have|can)\b(?! (?:make|do|\w+ed)\b))"
    r"(?!(?:requests|reports|disputes|plans|calls)\b(?! (?:an?|the|to|their)\b))"
    rf"(?:{_VERB}))\b"
)
ALTERNATIVES = re.compile(rf"([.;!?]\s+|(?:,? or |, )(?={_CLAUSE}))")
CONJUNCTS = re.compile(rf",? (?:and|but|while|because) (?={_CLAUSE})")

_REPORTED = re.compile(
    r"^(?:says|said|states|indicates|explains|thinks|believes|suspects)(?: that)? (?:they )?"
)
_RAISES = re.compile(
    rf"^(?:(?:still|also|just|only|specifically) )*(?:{_WISH}|(?:has |have )?(?:lost|forgot\w*)"
    r"|(?:is|are|'re) (?:interested|unable|locked out|ready to|(?:un)?sure (?:how|what|about)"
    r"|(?:concerned|worried|confused|curious|unhappy|upset) (?:about|with)"
    r"|(?!being|driving|speaking|waiting|willing|leaving|lying)\w+ing)"
    rf"|(?:has|have) (?!(?:{_PAST}|no|not|never|already|now|just|\w+ly|time|enough)\b)"
    # "Has insurance" is a fact about the caller, and "has a leak" is why they called.
    r"(?:(?!an account$)\w+(?=[ ,-])|questions|trouble|problems|issues|complaints|feedback)"
    r"|(?:haven't|hasn't|didn't|never) receiv\w+|(?:was|were|has been) \w*(?:charged|billed)"
    r"|can't(?! (?:afford|make|attend|talk|speak|provide|answer|be|verify|give|confirm|decide"
    r"|hear|understand|come)\b))\b(?! (?:not|never|neither|nothing)\b)"
)
_IS_ABOUT = re.compile(
    r"^(?:it's|(?:the|their) (?:\w+'s )?\w+ (?:is|are)) (?:about|regarding|related to|for)\b"
)
_TROUBLE = any_of(
    r"(?:is|are|was|were|been|'s) (?:broken|lost|stolen|damaged|missing|late|delayed|leaking"
    r"|down|faulty|slow|blocked|frozen)",
    r"(?:isn't|aren't|doesn't|won't|stopped) (?:work|start|turn on|load|connect)\w*",
    r"(?:their|\w+'s) (?:\w+ ){1,2}(?:is|are|was) (?:wrong|incorrect|too high|declined|locked)",
    r"(?:hasn't|haven't|never) arrived|there's an? (?:problem|issue|fault)",
)
# What follows these is the subject matter, and may have verbs of its own.
_SUBORDINATE = re.compile(
    r"\b(?:about|regarding|who|whose|which|that|what|when|where|why|how|whether|if|such as|like)\b"
)
_STATEMENT = any_of(
    _AUXILIARY,
    r"it's|that's|there's|successful(?:ly)?|unsuccessful|always|regardless|otherwise",
    r"^(?:someone|somebody|nobody|ready|no|all(?! \w+(?:s|ing)\b))|complete$",
    r"(?:fails|succeeds|passes|exists|equals|matches|picks up)",
    r"^(?:the|an?) (?:\w+ ){1,2}(?:returns|answers|ends|shows|finds|reaches|goes|plays|says)",
    r"voice ?mail(?: greeting)?$|answering machine|wrong (?:number|person)|silence",
)
_HAPPENED = re.compile(
    rf"(?<!\ba)(?<!\ban)(?<!\bthe)(?<!\bor)(?<!\band)(?<!\bof)(?<!\bfor)(?<!\bwith)(?<!,)"
    rf"(?<!\btheir) (?:{_PAST})\b"
)
_AGENT = re.compile(
    rf"(?:the )?(?:agent|assistant|bot|ai|you|tool|function|api|system)"
    rf"(?:'ve| (?:{_AUXILIARY}|{_PAST}|says|finishes|ends|returns|confirms|gives))\b"
)
_UNLISTED = any_of(
    r"details|information|info|required|necessary|needed|everything|fields|answers?|status",
    r"valid|correct|invalid|incorrect|wrong|matching|matches",
)
_AFTERWARDS = re.compile(r"^(?:after|once|as soon as)\b")
_COMPARISON = re.compile(r"[=<>]")
# These point at something said earlier, so they name no topic.
_RELATIVE = frozenset(
    "further additional different back retry start restart repeat previous earlier later same "  # noqa: SIM905
    "continue proceed time change option options alternative moment minute".split()
)


def starts_clause(text: str) -> bool:
    """Whether the text, which begins with "or" or a mark, has a verb of its own."""
    return bool(ALTERNATIVES.match(text))


def has_verb(text: str) -> bool:
    return bool(re.search(rf"\b(?:{_AUXILIARY}|wants|needs|asks|says)\b", text))


def names_details(items: Sequence[str]) -> bool:
    """False for "all the required information", which does not say what to listen for."""
    return bool(items) and not any(map(_UNLISTED.search, items))


def is_about_agent(clause: str) -> bool:
    return bool(_AGENT.match(clause))


def is_about_caller(clause: str) -> bool:
    opening = OPENING.match(clause)
    return bool(opening and re.search(rf"\b(?:{CALLER}|the \w+)\b", opening[0]))


def names_topic(clause: str) -> bool:
    """Whether the clause is met by the caller bringing a subject up."""
    rest = OPENING.sub("", clause)
    said = _REPORTED.sub("", rest)
    if _COMPARISON.search(rest) or _only_refers_back(said):
        return False
    if _RAISES.match(said) or _IS_ABOUT.match(said) or _TROUBLE.search(said):
        return True
    if said != rest or is_about_caller(clause) or _AFTERWARDS.match(clause):
        return False
    # What is left is a topic only if it is a description, such as "Handles late deliveries".
    head = _SUBORDINATE.split(rest)[0].strip()
    described = PREAMBLE.sub("", head)
    # The preamble may take the whole subject, as in "question answered".
    happened = _HAPPENED.search(described if " " in described else head)
    return not (happened or _STATEMENT.search(head))


def _only_refers_back(clause: str) -> bool:
    named = keywords(
        _RAISES.sub("", clause) if not re.match(r"(?:has|have|is)\b", clause) else clause
    )
    # "Asks a question" has no keyword, but its vector still tells a question from a statement.
    return set(named) <= _RELATIVE and bool(named or re.search(r"\b(?:it|that|one|again)$", clause))
