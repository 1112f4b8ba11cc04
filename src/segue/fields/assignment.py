"""Decides which field each mention is for, and which mentions are taken back or ruled out."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from segue.agent.fields import FREE_TEXT, Value
from segue.fields import english, free_text, name_parts, vocabulary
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
    negated = _negated(turn, mentions)
    for i, mention in enumerate(mentions):
        if negated[i]:
            _rule_out(mention, setting, result)
    previous: dict[str, tuple[Mention, str]] = {}
    for i, mention in enumerate(mentions):
        names = list(mention.only) or setting.named(mention.type)
        result.strays |= not names
        if negated[i] or not names or _is_in_passing(turn, mention, names, setting):
            continue
        since = mentions[i - 1].end if i and mentions[i - 1].type == mention.type else 0
        earlier, its_field = previous.get(mention.type, (None, ""))
        repairs = earlier and its_field in names and _replaces(turn, earlier, mention, names)
        name = _best_field(
            turn, mention, since, names, its_field if repairs else "", setting, result
        )
        old = result.outcomes.get(name)
        if old is None or repairs or isinstance(old, Refused):
            held = setting.query.values.get(name)
            # In "Monday, no, Friday" the first day does not fix the week.
            if not (old is None or isinstance(old, Refused) or _is_weekday(turn, earlier)):
                held = old
            if mention.type == "name" and isinstance(old, str):
                mention = replace(mention, value=name_parts.in_place(str(mention.value), old))
            result.outcomes[name] = _settle(mention, name, held, setting, result)
            result.sources[name] = mention
        previous[mention.type] = (mention, name)
    return result


def _is_weekday(turn: Turn, mention: Mention | None) -> bool:
    if mention is None or mention.type != "date":
        return False
    return mention.end - mention.start == 1 and turn.word(mention.start).endswith("day")


def _replaces(turn: Turn, earlier: Mention, mention: Mention, names: list[str]) -> bool:
    """Whether a second value of one type takes the place of the first."""
    between = set(turn.words[earlier.end : mention.start][-_REACH:])
    if "if" in between:
        return False
    if between & english.REPAIR or turn.leads(mention.end, english.PREFERRED):
        return True
    if len(names) > 1:
        return False
    if mention.type == "name":  # "Baker. Tom Baker."
        return set(str(earlier.value).split()) < set(str(mention.value).split())
    # "Thursday, er, Friday" is a change of mind, unless it is the start of a list.
    rest = {turn.free(i) for i in range(mention.end, len(turn)) if turn.free(i).isalpha()}
    bare = between and between <= {",", "."} and rest <= english.COURTESY
    cued = between & english.WISHES or turn.follows(mention.start, "so|said")
    return bool(cued or (bare and mention.type in ("date", "time", "number", "money")))


def _is_in_passing(turn: Turn, mention: Mention, names: list[str], setting: Setting) -> bool:
    """Whether it is like the day in "Ann Lee, I called on Monday", when a day is already held."""
    query = setting.query
    if query.confirming or any(name in query.asked or name not in query.values for name in names):
        return False
    if mention.type not in ("date", "time") or (english.REPAIR | english.FAULT) & set(turn.words):
        return False
    return bool(turn.follows(mention.start, english.TELLS_OF_THE_PAST))


def _negated(turn: Turn, mentions: list[Mention]) -> list[bool]:
    """Which mentions are ruled out. Words before or after a list apply to all of it."""
    gaps = [" ".join(turn.words[one.end : other.start]) for one, other in pairwise(mentions)]
    before = [_is_ruled_out_before(turn, mentions, i) for i in range(len(mentions))]
    after = [_is_ruled_out_after(turn, each) for each in mentions]
    for i, gap in enumerate(gaps):
        before[i + 1] |= before[i] and bool(re.fullmatch("n?or(?: the| an?| on| at)?", gap))
    for i, gap in reversed(list(enumerate(gaps))):
        plural = after[i + 1] and "is" not in turn.words[mentions[i + 1].end :][:1]
        after[i] |= plural and gap == "and" and mentions[i].type == mentions[i + 1].type
    return [one or other for one, other in zip(before, after, strict=True)]


def _is_ruled_out_before(turn: Turn, mentions: list[Mention], i: int) -> bool:
    mention = mentions[i]
    if mention.type in ("yes_no", "text"):
        return False
    cue = turn.follows(mention.start, rf"{english.RULES_OUT}(?: an?)?")
    if cue and not turn.follows(mention.start, "(?:why|if) not(?: on| at)?"):
        turn.claim(mention.start - cue, mention.start)
        return True
    if mention.type == "date" and turn.follows(mention.start, "(?<!or )(?<!not )(?:after|before)"):
        return True
    if i + 1 == len(mentions):
        return False
    # "No tyres, just a service"
    if mention.type == mentions[i + 1].type == "choice" and turn.word(mention.start - 1) == "no":
        return mention.start == 1 and mention.only == mentions[i + 1].only
    # "Change it from Monday to Tuesday"
    moved = turn.follows(mention.start, r"(?:change|move|switch)(?: \w+){0,3}(?<! to)")
    return bool(moved and turn.leads(mention.end, "to"))


def _is_ruled_out_after(turn: Turn, mention: Mention) -> bool:
    if mention.type in ("yes_no", "text"):
        return False
    if len(turn) - mention.end < 10 and turn.leads(mention.end, rf"{english.TAKEN_BACK}(?: \W)*$"):
        return True
    cue = turn.leads(mention.end, rf"(?:{english.RULED_OUT})(?: (?:work|do|good|possible|right))?")
    if cue and not turn.leads(mention.end, r"\w+ not (?:a problem|bad)"):
        turn.claim(mention.end, mention.end + cue)
        return True
    return False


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
