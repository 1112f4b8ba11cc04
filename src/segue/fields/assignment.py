"""Decides which field each mention is for, and which mentions are taken back or ruled out."""

import re
from dataclasses import dataclass, field

from segue.agent.fields import FREE_TEXT, Value
from segue.fields import english, free_text, vocabulary
from segue.fields.mention import Mention, Outcome, Refused, Setting
from segue.fields.turn import Turn

_REACH = 12
"""How many tokens before a value may say what it is for."""


@dataclass
class Assignment:
    """What the mentions of one turn come to, built up from left to right."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    sources: dict[str, Mention] = field(default_factory=dict)
    disputed: list[str] = field(default_factory=list)
    ruled_out: bool = False
    strays: bool = False
    """Some value had no field to go to."""


def assign(turn: Turn, mentions: list[Mention], setting: Setting) -> Assignment:
    result = Assignment()
    mentions = sorted(mentions, key=lambda each: each.start)
    negated = [_is_ruled_out(turn, mentions, i, setting) for i in range(len(mentions))]
    for i, mention in enumerate(mentions):
        for j in range(i + 1, min(i + 2, len(mentions))):
            # "Not Monday or Tuesday" rules out both.
            if negated[i] and turn.words[mention.end : mentions[j].start] in (["or"], ["nor"]):
                negated[j] = True
        if negated[i]:
            _rule_out(mention, setting, result)
    previous: dict[str, tuple[Mention, str]] = {}
    for i, mention in enumerate(mentions):
        names = list(mention.only) or setting.named(mention.type)
        result.strays |= not names
        if negated[i] or not names:
            continue
        since = mentions[i - 1].end if i and mentions[i - 1].type == mention.type else 0
        earlier, its_field = previous.get(mention.type, (None, ""))
        between = set(turn.words[earlier.end : mention.start][-_REACH:]) if earlier else set()
        cues = english.REPAIR | (english.WISHES if len(names) == 1 else set())
        repairs = bool(between & cues) and "if" not in between and its_field in names
        name = _best_field(
            turn, mention, since, names, its_field if repairs else "", setting, result
        )
        old = result.outcomes.get(name)
        if old is None or repairs or isinstance(old, Refused):
            held = (
                setting.query.values.get(name) if old is None or isinstance(old, Refused) else old
            )
            result.outcomes[name] = _settle(mention, name, held, setting, result)
            result.sources[name] = mention
        previous[mention.type] = (mention, name)
    return result


def _is_ruled_out(turn: Turn, mentions: list[Mention], i: int, setting: Setting) -> bool:
    mention = mentions[i]
    if mention.type in ("yes_no", "text"):
        return False
    before = turn.follows(mention.start, rf"{english.RULES_OUT}(?: an?)?")
    if before and not turn.follows(mention.start, "(?:why|if) not(?: on| at)?"):
        turn.claim(mention.start - before, mention.start)
        return True
    after = turn.leads(
        mention.end, rf"(?:{english.RULED_OUT})(?: (?:work|do|good|possible|right))?"
    )
    if after and not turn.leads(mention.end, r"\w+ not (?:a problem|bad)"):
        turn.claim(mention.end, mention.end + after)
        return True
    # "Change it from Monday to Tuesday"
    onward = i + 1 < len(mentions) and turn.leads(mention.end, "to")
    return bool(
        onward and turn.follows(mention.start, r"(?:change|move|switch)(?: \w+){0,3}(?<! to)")
    )


def _rule_out(mention: Mention, setting: Setting, result: Assignment) -> None:
    result.ruled_out = True
    for name in mention.only or setting.named(mention.type):
        held = setting.query.values.get(name)
        said = mention.settle(setting.query.fields[name], held)
        part = mention.type == "name" and str(said) in str(held).split()
        if held is not None and (said == held or part):
            result.disputed.append(name)


def _settle(
    mention: Mention, name: str, held: Value | None, setting: Setting, result: Assignment
) -> Outcome:
    field = setting.query.fields[name]
    outcome = mention.settle(field, held)
    if field.type in FREE_TEXT and field.pattern and isinstance(outcome, str):
        forms = (
            free_text.text_forms(outcome, setting.language) if field.type == "text" else [outcome]
        )
        return free_text.matching(field.pattern, forms) or Refused()
    if field.type == "date" and _role(name, setting) == "end":
        # "From the 28th to the 2nd" ends in the month after it starts.
        known = {**setting.query.values, **result.outcomes}
        starts = [
            known.get(each) for each in setting.named("date") if _role(each, setting) == "start"
        ]
        if (
            starts
            and isinstance(starts[0], str)
            and isinstance(outcome, str)
            and outcome < starts[0]
        ):
            later = mention.settle(field.model_copy(update={"min": starts[0]}), None)
            return later if isinstance(later, str) and later[:4] <= outcome[:4] else outcome
    return outcome


def _role(name: str, setting: Setting) -> str:
    """Whether a field is the "start" or the "end" of a stretch, if either."""
    if re.search("depart|leav", name) and any("arriv" in each for each in setting.query.fields):
        return "end"
    for words in (vocabulary.concepts(name), vocabulary.of_field(name, setting)):
        if len(roles := words & {"start", "end"}) == 1:
            return next(iter(roles))
    return ""


def _best_field(
    turn: Turn,
    mention: Mention,
    since: int,
    names: list[str],
    repaired: str,
    setting: Setting,
    result: Assignment,
) -> str:
    if len(names) == 1:
        return names[0]
    about = " ".join(f"{name} {setting.query.fields[name].description}" for name in names)
    cues = _cues(turn, mention, since, stay=bool(re.search(english.A_STAY, about.lower())))
    prompt = vocabulary.concepts(setting.query.prompt[-300:])
    has_end = any(_role(name, setting) == "end" for name in names)

    def score(name: str) -> float:
        words = set(vocabulary.distinctive(name, names, setting) - {"start", "end"})
        words.add(_role(name, setting) or ("start" if has_end else ""))
        cued = max((weight for word, weight in cues.items() if word in words), default=0)
        taken = name in result.outcomes and name != repaired
        out_of_bounds = isinstance(mention.settle(setting.query.fields[name], None), Refused)
        return (
            cued
            + 5 * (name == repaired)
            + 4 * (name in result.disputed)
            + 2 * (name in setting.query.asked)
            + 0.5
            * bool(words & prompt and not setting.query.confirming and not setting.query.asked)
            + 0.3 * (name not in setting.query.values)
            - 0.1 * ("end" in words)
            - out_of_bounds
            - 10 * taken
        )

    return max(names, key=score)


def _cues(turn: Turn, mention: Mention, since: int, stay: bool) -> dict[str, float]:
    """The concepts near a mention, weighted by how near."""
    cues: dict[str, float] = {}
    for i in range(mention.end, min(len(turn), mention.end + 7)):
        if turn.claimed[i] or turn.word(i) in ("and", ",", ".", "to", "until", "till", "?"):
            break
        if turn.word(i) != "from":
            cues[_concept(turn, i, stay)] = 2.5
    first = max(since, mention.start - _REACH)
    for i in range(first, mention.start + 3 * (mention.type in FREE_TEXT)):
        if turn.word(i) in (".", "?", "!") and i < mention.start:
            cues = {word: weight for word, weight in cues.items() if weight == 2.5}
        place = (
            turn.word(i) == "from" and mention.type in ("date", "time") and mention.start - i > 2
        )
        if not place:
            cues[_concept(turn, i, stay)] = 3 + 3 / (1 + abs(mention.start - i))
    if turn.follows(mention.start, r"(?:up )?to(?: the)?|-") and not turn.follows(
        mention.start, r"(?:change|move|switch)(?: \w+){0,4} to(?: the)?|(?:date|day|time) to"
    ):
        cues["end"] = 6
    if turn.leads(mention.end, r"to|until|till|through") and "end" not in cues:
        cues.setdefault("start", 2.4)
    return cues


def _concept(turn: Turn, i: int, stay: bool) -> str:
    word = turn.word(i)
    if word in ("in", "out") and turn.follows(i, r"check\w*(?: -)?"):
        word = f"check{word}"
    if word in ("leave", "leaving") and stay:
        # One leaves at the start of a journey, but at the end of a stay.
        return "end"
    return vocabulary.concept(word)
