"""Reads one spoken or typed turn, by running each type's reader and weighing what is left."""

from dataclasses import replace

from segue.call.ports import FieldReading
from segue.fields import acts, choices, english, free_text, names, numbers, vocabulary
from segue.fields.answers import take_answer, yes_or_no
from segue.fields.assignment import Assignment, assign
from segue.fields.dates import find_dates
from segue.fields.digits import find_digits
from segue.fields.disputes import take_disputes
from segue.fields.emails import find_emails
from segue.fields.endings import ending
from segue.fields.mention import Mention, Refused, Setting
from segue.fields.postcodes import find_postcodes
from segue.fields.times import find_times
from segue.fields.turn import Turn


def read_words(setting: Setting) -> FieldReading:
    query = setting.query
    turn = Turn(_lone_digit(setting) or query.text, setting.language)
    act = acts.take_act(turn)
    mentions = _mentions(turn, setting)
    questions = list(acts.side_questions(turn, mentions, vocabulary.of_stage(setting)))
    in_question = {i for start, end in questions for i in range(start, end)}
    mentions = [each for each in mentions if each.start not in in_question]
    if setting.asked("text") and (act in (None, "greeting") or _unexplained(turn)):
        mentions = _with_text(turn, mentions, in_question, setting)
    result = assign(turn, mentions, setting)
    disputed = [*result.disputed, *take_disputes(turn, setting)]
    disputed = [name for name in dict.fromkeys(disputed) if name not in result.outcomes]
    # "Can I change the time?" needs no model to answer it.
    questions = [each for each in questions if not disputed or _unexplained(turn, *each)]
    take_answer(turn)
    answer = yes_or_no(query.text)
    refused = any(isinstance(each, Refused) for each in result.outcomes.values())
    # A figure that was not understood may be a correction.
    unread = query.confirming and (
        result.strays or any(map(str.isdigit, "".join(turn.left_over())))
    )
    if answer and (disputed or refused or unread or act in ("wait", "repeat")):
        answer = None
    if answer is not None and act != "skip":
        for name in setting.asked("yes_no")[:1]:
            result.outcomes[name] = answer
    if questions:
        act = "question"
    elif (act == "greeting" and answer is not None) or (
        result.outcomes and (act in ("greeting", "wait") or setting.asked("text"))
    ):
        act = None
    understood = bool(result.outcomes or disputed or result.ruled_out or act or answer is not None)
    return FieldReading(
        values={n: v for n, v in result.outcomes.items() if not isinstance(v, Refused)},
        rejected={n: v.reason for n, v in result.outcomes.items() if isinstance(v, Refused)},
        disputed=tuple(disputed),
        answer=answer,
        act=act,
        plain=not questions and _is_plain(turn, setting, result, understood),
        ending=ending(turn, setting, result),
    )


def _lone_digit(setting: Setting) -> str | None:
    """With nothing around it to go by, a recogniser writes "For." and "Too." for digits."""
    word = setting.query.text.strip(" .!").lower()
    if word in english.ZEROS and any(
        setting.query.fields[n].length == 1 for n in setting.asked("digits")
    ):
        return "0"
    return english.DIGIT_SOUNDS.get(word) if setting.asked("digits", "number", "time") else None


def _mentions(turn: Turn, setting: Setting) -> list[Mention]:
    """The surer a form is, the sooner it may claim its tokens."""
    found = find_emails(turn, setting)
    cued = names.find_cued_names(turn, setting)
    found += free_text.find_cued_text(turn, setting)
    found += free_text.find_addresses(turn, setting)
    # In a spelling, "November" is no month and "K4 kilo" has no number.
    codes = [i for i, word in enumerate(turn.words) if word in english.ALPHABET]
    people: list[Mention] = []
    if len(codes) > 1 and setting.awaited("name"):
        people = names.find_names(turn, setting, cued)
        for i in codes if "name" in turn.words else ():
            if not any(word[:1].isdigit() for word in turn.words[max(0, i - 2) : i + 3]):
                turn.claim(i, i + 1)
    early = bool(setting.asked("digits", "phone", "postcode"))
    if setting.asked("postcode"):
        found += find_postcodes(turn, setting)
    options = choices.find_choices(turn, setting)
    if setting.asked("choice"):
        options += list(choices.find_near_choices(turn, setting, options))
    if early and not any(word.isalpha() and word not in english.CARRIERS for word in turn.words):
        found += find_digits(turn, setting)
    if setting.named("date") or not setting.asked("name"):
        found += find_dates(turn, setting)
    if not setting.asked("postcode"):
        found += find_postcodes(turn, setting)
    found += numbers.find_money(turn, setting)
    found += find_digits(turn, setting)
    found += find_times(turn, setting)
    found += numbers.find_numbers(turn, setting)
    if not setting.asked("choice"):
        options += list(choices.find_near_choices(turn, setting, options))
    found += choices.find_flags(turn, setting)
    return [*found, *options, *(people or names.find_names(turn, setting, cued))]


def _with_text(
    turn: Turn, mentions: list[Mention], in_question: set[int], setting: Setting
) -> list[Mention]:
    """Gives the asked text field every clause that is not just another field's value."""
    name = setting.asked("text")[0]
    kept: list[Mention] = []
    spans = []
    for start, end in turn.parts(",.?!;"):
        inside = [
            each for each in mentions if start <= each.start < end and setting.named(each.type)
        ]
        if inside and not _unexplained(turn, start, end):
            kept += inside
        elif end - 1 not in in_question and (
            inside
            or turn.left_over(start, end)
            or any(m.start in range(start, end) for m in mentions)
        ):
            spans.append((start, end))
    soft = english.FILLERS | (
        english.COURTESY | english.REPAIR | {"yes"} if kept or in_question else set()
    )
    spans = [
        span
        for span in spans
        if not all(w in soft or not w[0].isalnum() for w in turn.words[slice(*span)])
    ]
    if not spans:
        return kept
    start, end = spans[0][0], spans[-1][1]
    text = turn.said(start, end).strip(" ,;")
    patterned = setting.query.fields[name].pattern is not None
    mention = Mention("text", start, end, text, (name,), sure=False)
    if patterned:
        forms = free_text.text_forms(text, setting.language)
        matched = free_text.matching(setting.query.fields[name].pattern or "", forms)
        rest = [word for word in _unexplained(turn) if word.isalpha() and len(word) > 3]
        if matched and (
            not rest or matched in forms[:4] or all(w in english.ALPHABET for w in rest)
        ):
            turn.claim(start, end)
            mention = replace(mention, sure=True)
    return [*kept, mention]


def _unexplained(turn: Turn, start: int = 0, end: int | None = None) -> list[str]:
    return [word for word in turn.left_over(start, end) if word not in english.CARRIERS]


def _is_plain(turn: Turn, setting: Setting, result: Assignment, understood: bool) -> bool:
    if result.strays or not all(each.sure for each in result.sources.values()):
        return False
    if not understood:
        return all(word in english.FILLERS for word in turn.left_over())
    own: set[str] = set()
    for name in setting.query.fields:
        if name in result.outcomes or name in setting.query.asked:
            own |= vocabulary.concepts(name)
            own |= english.TYPE_WORDS.get(setting.query.fields[name].type, set())
    if result.outcomes or result.ruled_out:
        turn.take(english.CARRIER_PHRASES)
        own |= english.CARRIERS
    else:
        # With no value, "I want to book" or "I need something" is a request of its own.
        own |= english.FILLERS | english.GRAMMAR | english.COURTESY | {"spelled", "spelt"}
    return all({word, vocabulary.concept(word)} & own for word in turn.left_over())
