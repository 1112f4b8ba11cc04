"""Hesitations, second thoughts and half agreements, in a garage and at a removals firm."""

import pytest

from tests.fields.turns import answer, turn

DAY = {"type": "date", "min": "today"}
BIRTH = {"type": "date", "max": "today"}
EIGHT = {"type": "digits", "length": 8}
JOB = {"type": "choice", "options": ["MOT", "full service", "tyres"]}
PLATE = {"type": "text", "pattern": r"[A-Z]{2}\d\d[A-Z]{3}"}
GARAGE = {
    "plate": PLATE,
    "job": JOB,
    "day": DAY,
    "time": "time",
    "phone": "phone",
    "name": "name",
    "loan_car": "yes_no",
}
GARAGE_HELD = {
    "plate": "AB12CDE",
    "job": "MOT",
    "day": "2027-03-09",
    "time": "09:00",
    "phone": "+447700900123",
    "name": "Tom Baker",
    "loan_car": True,
}
REMOVAL = {"address": "address", "boxes": "number", "born": BIRTH, "pin": "digits"}
REMOVAL_HELD = {"address": "12 Elm Road", "boxes": 20, "born": "1985-06-03", "pin": "4417"}

HESITATIONS = [
    (DAY, "the 5th of, um, April", "2027-04-05"),
    (DAY, "Uh, um, the, uh, 12th.", "2027-03-12"),
    (BIRTH, "June third, um, nineteen eighty-five", "1985-06-03"),
    (BIRTH, "June 3rd, nineteen, uh, eighty-five", "1985-06-03"),
    ("time", "half past, um, two", "14:30"),
    ("time", "three, uh, thirty", "15:30"),
    ("number", "twenty, um, five", 25),
    ("money", "two hundred and, um, fifty", 250),
    ("digits", "44, er, 17", "4417"),
    ("phone", "07700, um, 900, er, 123", "+447700900123"),
    ("email", "jo at, um, example dot com", "jo@example.com"),
    ("email", "um, jo, uh, dot smith at example dot com", "jo.smith@example.com"),
    ("name", "Mary Ann, um, Price", "Mary Ann Price"),
    ("name", "Hmmm.", None),
    ("name", "[inaudible]", None),
    ("number", "two seconds", None),
]
NO_HESITATIONS = [
    ("yes_no", "uh huh", True),
    ("yes_no", "mm hmm", True),
    ("yes_no", "uh uh", False),
    ("email", "jo.um@example.com", "jo.um@example.com"),
    ("email", "hm at example dot com", "hm@example.com"),
    ("postcode", "sw1 4 uh", "SW1 4UH"),
    ("name", "Erma Hummel", "Erma Hummel"),
    ("text", "the ER, please", "the ER, please"),
]
SECOND_THOUGHTS = [
    (DAY, "Thursday, er, Friday", "2027-03-05"),
    (DAY, "Thursday, well, Friday would be better", "2027-03-05"),
    (DAY, "I'm working on Monday so Tuesday", "2027-03-09"),
    (DAY, "Friday, Monday I'm working", "2027-03-05"),
    (DAY, "Monday, Tuesday or Wednesday", "2027-03-08"),
    (DAY, "Monday, no, Friday", "2027-03-05"),
    (DAY, "next Monday, no, Friday", "2027-03-12"),
    (DAY, "the 5th of April, no, May", "2027-05-05"),
    (DAY, "Friday, no, hang on", None),
    (BIRTH, "June 3rd 1984, sorry, 1985", "1985-06-03"),
    (BIRTH, "June 3rd, no, 4th, 1985", "1985-06-04"),
    ("digits", "4 4 1 8, sorry, 7", "4417"),
    (EIGHT, "1234 5679, sorry, 5678", "12345678"),
    (EIGHT, "12345678, no, 12", "length"),
    ("phone", "07700 900 124, sorry, 123", "+447700900123"),
    ("name", "Tom Barker, sorry, Baker", "Tom Baker"),
    ("name", "Baker. Tom Baker.", "Tom Baker"),
    ("address", "12 Elm Road, sorry, 14 Elm Road", "14 Elm Road"),
    (PLATE, "AB12 CDF, sorry, AB12 CDE", "AB12CDE"),
    ("yes_no", "no, I mean yes", True),
    ("yes_no", "no, sorry, that's fine", None),
]
RULED_OUT = [
    (DAY, "neither Monday nor Tuesday", None),
    (DAY, "I don't think I can make Monday", None),
    (DAY, "Monday and Tuesday are no good", None),
    (DAY, "Monday is fine and Tuesday is no good", "2027-03-08"),
    (DAY, "after Friday", None),
    (DAY, "on or after Friday", "2027-03-05"),
    (DAY, "not tomorrow, Friday", "2027-03-05"),
    ("time", "not three, four", "16:00"),
    (JOB, "not the MOT or the tyres", None),
    (JOB, "no tyres, just the MOT", "MOT"),
    (EIGHT, "not 12345679, 12345678", "12345678"),
    (PLATE, "not AB12CDF, AB12CDE", "AB12CDE"),
    ("yes_no", "I'm okay thanks", None),
    ("yes_no", "I don't need one", False),
]
LONGER_FORMS = [
    (DAY, "the day after Monday", "2027-03-09"),
    (DAY, "two days before the 20th", "2027-03-18"),
    (DAY, "Tuesday week", "2027-03-16"),
    (DAY, "a week tomorrow", "2027-03-11"),
    (DAY, "the first Monday in April", "2027-04-05"),
    (DAY, "the last Friday of next month", "2027-04-30"),
    (DAY, "the fourth Monday in February", "2028-02-28"),
    (DAY, "in April, on the 5th", "2027-04-05"),
    (DAY, "next month on the 5th", "2027-04-05"),
    (DAY, "March 9th, Tuesday", "2027-03-09"),
    (DAY, "March 20th, Friday", "invalid"),
    (DAY, "the day after 9999-12-31", "invalid"),
    (BIRTH, "1985, June 3rd", "1985-06-03"),
    ("time", "in two hours", None),
    ("number", "two dozen", 24),
    ("money", "half a grand", 500),
    ("money", "two grand five hundred", 2500),
    ("money", "two thousand, five hundred", 2500),
    (EIGHT, "1234 and then 5678", "12345678"),
    ("phone", "07700 900", "invalid"),
    ("phone", "plus 49 30 901820", "+4930901820"),
    ("email", "jo smith, all one word, at example dot com", "josmith@example.com"),
    ("email", "will smith at example dot com", "willsmith@example.com"),
    ("name", "Ji-ho Park", "Ji-ho Park"),
]


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    HESITATIONS + NO_HESITATIONS + SECOND_THOUGHTS + RULED_OUT + LONGER_FORMS,
)
def test_an_answer_gives_the_value_that_was_meant(field, text, expected):
    assert answer(field, text, language="en-GB") == expected


def to_the_garage(text):
    prompt = "Shall I keep that bay?"
    return turn(GARAGE, text, values=GARAGE_HELD, confirming=True, language="en-GB", prompt=prompt)


@pytest.mark.parametrize(
    "text",
    [
        "Yes, that's all correct, thank you so much for your help",
        "yeah, that sounds awesome",
        "Yes, go ahead and make the booking",
        "Yes, keep that bay",
        "Yes, that's better",
        "Yes, I'm good with that",
        "Yes. How much is the deposit?",
    ],
)
def test_a_yes_may_come_with_thanks_or_a_question(text):
    assert to_the_garage(text).answer is True


@pytest.mark.parametrize(
    "text",
    [
        "yes, next week",
        "yeah, earlier please",
        "yes, can I have another day?",
        "yes, use my other number",
        "yes, get me a person",
        "yeah, forget it",
        "yes, I can hear you",
        "yes, I need to check with my wife",
        "yes, and a wash",
        "yes, cheaper",
        "correct the time",
        "please confirm the price",
    ],
)
def test_a_yes_with_a_request_is_no_yes(text):
    reading = to_the_garage(text)
    assert (reading.answer, reading.values) == (None, {})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("no, the number ends in 124", {"phone": "+447700900124"}),
        ("no, 124 not 123", {"phone": "+447700900124"}),
        ("no, AB12CDF", {"plate": "AB12CDF"}),
        ("no, the following Tuesday", {"day": "2027-03-16"}),
        ("no, it's Jim, not Tom", {"name": "Jim Baker"}),
        ("no, it's Baker", {"name": "Tom Baker"}),
        ("Did you say 4 pm?", {}),
        ("no, 14, not 12", {"address": "14 Elm Road"}),
        ("no, Elm Street", {"address": "12 Elm Street"}),
        ("no, 1986", {"born": "1986-06-03"}),
        ("no, 30, not 20", {"boxes": 30}),
    ],
)
def test_a_correction_changes_only_the_part_that_it_is_about(text, values):
    if values.keys() <= GARAGE.keys():
        assert to_the_garage(text).values == values
    else:
        assert turn(REMOVAL, text, values=REMOVAL_HELD, confirming=True).values == values


def test_a_no_that_corrects_another_field_answers_no_question():
    reading = turn(GARAGE, "No, sorry, I meant Thursday.", "loan_car", values={"day": "2027-03-05"})
    assert reading.values == {"day": "2027-03-04"}


def test_a_day_in_a_story_leaves_the_one_that_is_held():
    reading = turn(GARAGE, "Tom Baker, I called yesterday", "name", values={"day": "2027-03-05"})
    assert (reading.values, reading.rejected) == ({"name": "Tom Baker"}, {})


def test_a_length_of_time_does_not_move_the_first_day():
    reading = turn({"start": DAY, "days": "number"}, "for three days from Monday", "start")
    assert reading.values == {"start": "2027-03-08", "days": 3}


def test_a_phone_number_that_was_not_asked_for_can_be_corrected_too():
    reading = turn(GARAGE, "Friday, on 07700 900124, sorry, 123", "day", language="en-GB")
    assert reading.values == {"day": "2027-03-05", "phone": "+447700900123"}


def test_only_a_question_about_what_was_said_asks_for_a_repeat():
    assert to_the_garage("Sorry, did you say 4 pm?").act == "repeat"
    assert to_the_garage("Who did you say was calling?").act == "question"
