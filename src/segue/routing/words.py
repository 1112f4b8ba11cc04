"""Normalises English text, and picks out the words that can name a topic."""

import re
import unicodedata

_SPELLINGS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[’‘`]", "'"),
        (r"[—–]| - ", ", "),
        (r"\b(do|does|did|is|are|was|were|has|have|would|could|should) ?(?:not|nt)\b", r"\1n't"),
        (r"\bcan ?(?:not|t)\b", "can't"),
        (r"\b(that|what|there|it) ?is\b|\b(that|what|there)s\b", r"\1\2's"),
        (r"\bi am\b|\bim\b", "i'm"),
        (r"\bi would\b|\bid(?= (?:like|rather|prefer|love)\b)", "i'd"),
        (r"\b(that|it|i) will\b", r"\1'll"),
        (r"\bwanna\b", "want to"),
        (r"\bgood[ -]bye\b", "goodbye"),
        (r"\b(?:u+[hm]+|erm?|hm+|ah+)\b(?!.huh)[,.]?", ""),
        (r"\s+", " "),
    )
)
_WORD = re.compile(
    # "Something to do" names a topic, although none of its words does.
    r"\b(?:\w*things?|stuff|there)(?: \w+)? to do\b|\b[^\W\d_]\w*(?:['-]\w+)*"
)

# Grammar, courtesy, and the verbs that any request may use.
_GENERIC = """
    a an the this that these those it its i me my mine myself we us our you your yours he him his
    she her they them their there here one ones some any all each every both either other another
    else something anything everything nothing someone anyone somebody thing things stuff such
    what which who whose when where why how whether if and or but so as than then because while
    of to in on at by for from with without about into onto over under up down out off around
    before after between during until till through via per near regarding related
    am is are was were be been being do does did done doing have has had having can could will
    would shall should may might must not no nope yes yeah yep yup ok okay alright sure well oh
    please thanks thank sorry hi hello hey bye goodbye good great fine nice perfect right correct
    wonderful excellent cool sounds works just also too very really quite only still again now
    actually maybe probably already yet instead rather much many more most lot few bit
    want wants wanted need needs needed like likes love prefer wish wishes get gets getting got
    give make let know tell say says said ask asks asking asked help helps see look looking find
    finding check checking search show go going take try trying think wondering hoping call calling
    caller callers customer customers user users question questions request requests information
    issue issues problem problems inquiry inquiries enquiry enquiries handle handles able possible
"""
_NUMBERS_AND_TIMES = """
    two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred
    first second third last next today tomorrow tonight yesterday morning afternoon evening pm
    monday tuesday wednesday thursday friday saturday sunday january february march april june
    july august september october november december th st nd rd o'clock
"""
NUMBERS_AND_TIMES = frozenset(_NUMBERS_AND_TIMES.split())
GENERIC = frozenset(_GENERIC.split()) | NUMBERS_AND_TIMES


def normalise(text: str) -> str:
    """Lower case with contractions, however the text was typed or transcribed."""
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text.strip()


def keywords(text: str) -> list[str]:
    """The distinct words of normalised text that could name a topic, in order."""
    words = (word.partition("'")[0] for word in _WORD.findall(text) if not word.endswith("n't"))
    return list(dict.fromkeys(w for w in words if len(w) > 1 and w not in GENERIC))


def is_negated(text: str) -> bool:
    return bool(re.search(r"n't\b|\b(?:no|not|never)\b", text))


def any_of(*patterns: str) -> re.Pattern[str]:
    """A pattern for any of these, as whole words."""
    return re.compile(rf"(?<![\w'])(?:{'|'.join(patterns)})(?![\w'])")
