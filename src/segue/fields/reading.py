"""Reads one spoken or typed turn, by running each type's reader and weighing what is left."""

import re

from segue.call.ports import FieldReading
from segue.fields import acts, choices, english, free_text, names, numbers, vocabulary
from segue.fields.answers import last_answer, take_answer, yes_or_no
from segue.fields.assignment import Assignment, assign
from segue.fields.corrections import find_corrections
from segue.fields.dates import find_dates
from segue.fields.digits import find_digits
from segue.fields.disputes import take_disputes
from segue.fields.emails import find_emails
from segue.fields.endings import ending
from segue.fields.hesitations import without_hesitations
from segue.fields.mention import Mention, Refused, Setting
from segue.fields.postcodes import find_postcodes
from segue.fields.text_answers import with_text
from segue.fields.times import find_times
from segue.fields.turn import Turn


def read_words(setting: Setting) -> FieldReading:
    text = setting.query.text
    text = without_hesitations(text) if setting.language == "en" else text
    turn = Turn(_lone_digit(text, setting) or text, setting.language)
    act = acts.take_act(turn)
    mentions = _mentions(turn, setting)
    questions = list(acts.side_questions(turn, mentions, vocabulary.of_stage(setting)))
    in_question = {i for start, end in questions for i in range(start, end)}
    mentions = [each for each in mentions if each.start not in in_question]
    if setting.asked("text") and (act in (None, "greeting") or turn.unexplained()):
        mentions = with_text(turn, mentions, in_question, setting)
    result = assign(turn, mentions, setting)
    disputed = [*result.disputed, *take_disputes(turn, setting)]
    result.disputed = [name for name in dict.fromkeys(disputed) if name not in result.outcomes]
    # "Can I change the time?" needs no model to answer it.
    questions = [each for each in questions if not result.disputed or turn.unexplained(*each)]
    take_answer(turn)
    answer = yes_or_no(text, setting.language)
    if answer and (act in ("wait", "repeat") or _is_qualified(turn, in_question, result, setting)):
        answer = None
    if (asked := setting.asked("yes_no")) and act != "skip" and not _corrects(result, setting):
        answer = answer if (last := last_answer(turn)) is None else last
        if answer is not None:
            result.outcomes[asked[0]] = answer
    if questions:
        act = "question"
    elif (act == "greeting" and answer is not None) or (
        result.outcomes and (act in ("greeting", "wait") or setting.asked("text"))
    ):
        act = None
    understood = bool(
        result.outcomes or result.disputed or result.ruled_out or act or answer is not None
    )
    return FieldReading(
        values={n: v for n, v in result.outcomes.items() if not isinstance(v, Refused)},
        rejected={n: v.reason for n, v in result.outcomes.items() if isinstance(v, Refused)},
        disputed=tuple(result.disputed),
        answer=answer,
        act=act,
        plain=not questions and _is_plain(turn, setting, result, understood),
        ending=ending(turn, setting, result),
    )


def _corrects(result: Assignment, setting: Setting) -> bool:
    """Whether the turn changes an earlier value, which is then what its "no" is about."""
    held = setting.query.values
    changed = any(held.get(name, new) != new for name, new in result.outcomes.items())
    return changed or bool(result.disputed)


def _is_qualified(turn: Turn, in_question: set[int], result: Assignment, setting: Setting) -> bool:
    """Whether a yes comes with something that may be a correction, even one not understood."""
    if result.disputed or any(isinstance(each, Refused) for each in result.outcomes.values()):
        return True
    if not setting.query.confirming:
        return False
    left = turn.left_over()
    if result.strays or english.CHANGES.intersection(left) or re.search(r"\d", "".join(left)):
        return True
    echoed = vocabulary.of_stage(setting) | vocabulary.concepts(setting.query.prompt)
    unknown = [
        i
        for i, word in enumerate(turn.words)
        if i not in in_question
        and turn.unexplained(i, i + 1)
        and word not in english.APPROVAL
        and vocabulary.concept(word) not in echoed
    ]
    # One rare word, as in "yes, smashing", is praise or was misheard. Not so "a sofa" or "bigger".
    return len(unknown) > 1 or any(
        turn.word(i) in english.NOT_NAMES
        or turn.word(i).endswith("er")
        or turn.follows(i, "an?|the|my|and|with")
        for i in unknown
    )


def _lone_digit(text: str, setting: Setting) -> str | None:
    """With nothing around it to go by, a recogniser writes "For." and "Too." for digits."""
    word = text.lower().strip(" .!").removesuffix(" please").strip(" .,")
    if word in english.ZEROS and any(
        setting.query.fields[n].length == 1 for n in setting.asked("digits")
    ):
        return "0"
    counts = setting.language == "en" and setting.asked("digits", "number", "time")
    return english.DIGIT_SOUNDS.get(word) if counts else None


def _mentions(turn: Turn, setting: Setting) -> list[Mention]:
    """The surer a form is, the sooner it may claim its tokens."""
    found = find_emails(turn, setting)
    found += find_corrections(turn, setting)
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
