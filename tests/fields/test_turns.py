import random
import subprocess
import sys
import time

import pytest

from segue.agent.model import Agent
from segue.call.ports import FieldQuery
from segue.fields.answers import yes_or_no
from segue.fields.reader import Reader
from tests.fields.turns import BOOKING, HELD, turn

TUESDAY = {"day": "2027-03-09"}
EVERY_TYPE = {
    **{kind: kind for kind in ("date", "time", "number", "money", "phone", "email", "postcode")},
    **{kind: kind for kind in ("name", "address", "text", "yes_no")},
    "digits": {"type": "digits", "length": 4},
    "choice": {"type": "choice", "options": ["red", "dark blue"]},
}


@pytest.mark.parametrize(
    ("asked", "text", "values"),
    [
        ("day", "um, Tuesday would be great, thanks", TUESDAY),
        ("day", "could we do Tuesday at three?", {**TUESDAY, "time": "15:00"}),
        ("day", "Is Tuesday okay?", TUESDAY),
        ("day", "Do you have anything on Tuesday?", TUESDAY),
        ("day", "Tuesday, 2.30", {**TUESDAY, "time": "14:30"}),
        ("day", "March 9 at 10", {**TUESDAY, "time": "10:00"}),
        ("day", "can you book for two?", {"party": 2}),
        ("day", "Hi, Tuesday please", TUESDAY),
        ("time", "a table for four at five", {"party": 4, "time": "17:00"}),
        ("time", "3 pm for 2", {"party": 2, "time": "15:00"}),
        ("party", "just me", {"party": 1}),
        ("party", "there'll be four of us", {"party": 4}),
        ("name", "Dana Whitfield", {"name": "Dana Whitfield"}),
        ("name", "my name is dana whitfield", {"name": "Dana Whitfield"}),
        ("name", "Dana Whitfield, Tuesday", {"name": "Dana Whitfield", **TUESDAY}),
        ("day", "Tuesday, and it's under Lee", {"name": "Lee", **TUESDAY}),
    ],
)
def test_a_plain_turn_fills_every_field_it_names(asked, text, values):
    reading = turn(BOOKING, text, asked)
    assert (reading.values, reading.plain, reading.act) == (values, True, None)


@pytest.mark.parametrize("asked", ["name", "address", "date", "digits", "choice", "postcode"])
@pytest.mark.parametrize(
    "text",
    [
        "get me a person",
        "I smell gas",
        "Operator.",
        "cancel my booking",
        "Technical Support",
        "my boiler exploded",
        "I want to book",
        "no, I need someone",
        "can I speak to one of your managers?",
    ],
)
def test_a_request_is_no_value_and_not_plain(asked, text):
    fields = {name: EVERY_TYPE[name] for name in EVERY_TYPE if name != "number"}
    reading = turn(fields, text, asked)
    assert (reading.values, reading.rejected, reading.plain) == ({}, {}, False)


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        ("date", "Tuesday, and I want to complain"),
        ("date", "cancel my booking on Tuesday"),
        ("name", "Mortgages."),
        ("text", "a checkup"),
    ],
)
def test_the_routes_see_a_value_that_may_be_more(asked, text):
    reading = turn(EVERY_TYPE, text, asked)
    assert asked in reading.values
    assert not reading.plain


@pytest.mark.parametrize(
    ("text", "values", "disputed", "said"),
    [
        ("yes", {}, (), True),
        ("that's wrong", {}, (), False),
        ("no, the 6th, not the 7th", {"day": "2027-04-06"}, (), False),
        ("no, Thursday", {"day": "2027-04-08"}, (), False),
        ("no, in May", {"day": "2027-05-07"}, (), False),
        ("yes but make it 4 pm", {"time": "16:00"}, (), None),
        ("no, four, not three", {"time": "16:00"}, (), False),
        ("no, 4.30", {"time": "16:30"}, (), False),
        ("no, three people", {"party": 3}, (), False),
        ("change it from Wednesday to Friday", {"day": "2027-04-09"}, (), None),
        ("no, it's Dana Whitfield", {"name": "Dana Whitfield"}, (), False),
        ("no, W-H-I-T-F-I-E-L-D", {"name": "Dana Whitfield"}, (), False),
        ("no, it's Whitfield", {"name": "Dana Whitfield"}, (), False),
        ("no, the last name is quarter spelled C-A-R-T-E-R", {"name": "Dana Carter"}, (), False),
        ("no, the first name is Karen spelled K-A-R-D-N", {"name": "Karen Whitfeld"}, (), False),
        ("no, the first name is David Selt A-V-I-D", {"name": "David Whitfeld"}, (), False),
        ("no, the surname is van der Berg", {"name": "Dana van der Berg"}, (), False),
        (
            "no, the first name is spelled for alpha, and for November, N4 November, a for Alpha",
            {"name": "Anna Whitfeld"},
            (),
            False,
        ),
        ("no, the last name is Brooke Selby R-O-O-K-S", {"name": "Dana Brooks"}, (), False),
        ("no, the first name is Kevin, spelled E-V-A-N", {"name": "Evan Whitfeld"}, (), False),
        ("no, the first name is Preer spelled PR-I-Y-A", {"name": "Priya Whitfeld"}, (), False),
        ("no, last name, so handsome November, be the uniform", {}, (), False),
        ("E-R-S-N-N.", {}, (), None),
        ("no, have passed two", {"time": "14:30"}, (), False),
        ("the day is wrong", {}, ("day",), False),
        ("the name is wrong", {}, ("name",), False),
        ("the time", {}, ("time",), None),
        ("not Wednesday", {}, ("day",), None),
        ("no, not at three", {}, ("time",), False),
        ("the day is right but the time is wrong", {}, ("time",), False),
        ("Yes, Smashing", {}, (), True),
        ("[keypad] 1", {}, (), True),
        ("[keypad] 2", {}, (), False),
    ],
)
def test_the_answer_to_a_read_back(text, values, disputed, said):
    reading = turn(BOOKING, text, values=HELD, confirming=True)
    assert (reading.values, reading.disputed, reading.answer) == (values, disputed, said)


@pytest.mark.parametrize(
    ("said", "texts"),
    [
        (True, "Yes.|yes, that's right, and that's all I need|no problem|that's fine|uh-huh|Okay."),
        (True, "Sounds good, thanks|Mm-hmm.|yes, no changes|Correct|sure, go ahead|That's the one"),
        (False, "I never said yes"),
        (
            False,
            "No.|nope|that's not right|no thanks|not quite|absolutely not|I don't think so",
        ),
        (None, "yes but...|yes, wait|I'm not sure|is it?|no, that's right|is that right?|yeah no"),
        (None, "okay, so how much is it?|yes, if it's free|yes, cancel it|Yes?"),
        (None, "there is no parking|right, I need a person|yes, hold on|good morning|okay, bye"),
        (None, "I can't confirm|before I say yes|yes to the day|yes, I don't want it|well"),
        (None, "I hope that's right|yes, and one more thing|I'll go ahead and call back"),
    ],
)
def test_yes_or_no(said, texts):
    assert {text: yes_or_no(text) for text in texts.split("|")} == dict.fromkeys(
        texts.split("|"), said
    )


@pytest.mark.parametrize(
    ("act", "texts"),
    [
        ("greeting", "hello?|Hi there|Good morning|are you there?"),
        ("repeat", "say that again|pardon?|what?|Sorry, could you repeat that please?|Sorry?"),
        ("wait", "hold on|just a second|one moment please|let me check my calendar"),
        ("skip", "skip|I don't have one|I'd rather not say"),
        ("question", "are you open on Sunday?|is there parking|how much is it for two people?"),
        ("question", "can I park there on Sunday?|what time do you close on Friday|why?"),
    ],
)
@pytest.mark.parametrize("asked", ["name", "date", "text"])
def test_an_act_fills_no_field(act, texts, asked):
    for text in texts.split("|"):
        reading = turn(EVERY_TYPE, text, asked)
        assert (text, reading.act, reading.values) == (text, act, {})
        assert reading.plain == (act != "question"), text


def test_a_question_may_stand_beside_a_value():
    for text in ("Tuesday. Is there parking?", "tuesday is there parking"):
        reading = turn(BOOKING, text, "day")
        assert (reading.values, reading.act, reading.plain) == (TUESDAY, "question", False)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("from the 28th to the 2nd", {"check_in": "2027-03-28", "check_out": "2027-04-02"}),
        ("the 5th to the 9th of May", {"check_in": "2027-05-05", "check_out": "2027-05-09"}),
        ("leaving Sunday, arriving Friday", {"check_in": "2027-03-05", "check_out": "2027-03-07"}),
        ("until Friday", {"check_out": "2027-03-05"}),
        ("2 rooms for 3 guests in a 4 star hotel", {"rooms": 2, "guests": 3}),
        ("with breakfast", {"breakfast": True}),
    ],
)
def test_fields_of_one_type_are_told_apart(text, values):
    fields = {"check_in": "date", "check_out": "date", "rooms": "number", "guests": "number"}
    assert turn({**fields, "breakfast": "yes_no"}, text, "check_in").values == values


@pytest.mark.parametrize(
    ("asked", "text", "ending"),
    [
        ("digits", "4 4 1 7", "complete"),
        ("digits", "4 4", "unfinished"),
        ("digits", "4 4 1 7 9", None),
        ("phone", "415 555", "unfinished"),
        ("phone", "415 555 0132", None),
        ("postcode", "9 4 1", "unfinished"),
        ("email", "dana dot", "unfinished"),
        ("email", "dana at example", "unfinished"),
        ("email", "dana at example dot com", None),
        ("name", "my name is", "unfinished"),
        ("name", "S-M-I", "unfinished"),
        ("name", "Dana Whitfield", None),
        ("date", "the twenty", "unfinished"),
        ("date", "Tuesday", None),
        ("time", "half past", "unfinished"),
    ],
)
def test_ending(asked, text, ending):
    assert turn(EVERY_TYPE, text, asked).ending == ending


def test_a_proposal_passes_the_same_checks():
    proposed = {"name": "Dana Lee", "day": "next Tuesday", "time": "03:00", "party": 2.0, "x": 1}
    reading = turn(BOOKING, "", proposed=proposed)
    assert reading.values == {"name": "Dana Lee", **TUESDAY, "party": 2}
    assert reading.rejected == {"time": "below_min"}
    reading = turn(BOOKING, "", proposed={"name": None, "day": "2027-02-30", "party": [2]})
    assert (reading.values, reading.rejected) == ({}, {"day": "invalid", "party": "invalid"})


@pytest.mark.parametrize("text", ["9" * 1_000_000, "下周二"], ids=["long", "script"])
def test_an_absurd_answer_is_refused(text):
    reading = turn(BOOKING, text, "day")
    assert (reading.rejected, reading.plain) == ({"day": "invalid"}, True)


def test_a_pattern_cannot_hang_the_reader():
    fields = {"code": {"type": "text", "pattern": "(a|aa)+(a|aa)+b"}}
    assert turn(fields, "a" * 1500 + "c", "code").rejected == {"code": "invalid"}


@pytest.mark.parametrize(
    "piece",
    ["1 ", "a ", "a-", "at ", "monday ", "3 pm ", "no ", "Al, ", "a@", "red ", "1a ", "um, "],
)
def test_a_long_turn_is_read_quickly(piece):
    for asked in EVERY_TYPE:
        turn(EVERY_TYPE, piece, asked)
        started = time.process_time()
        turn(EVERY_TYPE, piece * (2000 // len(piece)), asked, language="en-GB")
        assert time.process_time() - started < 1, asked


def test_no_mixture_of_words_raises():
    words = """not the 31st 0 00 99 2.30 1,000 1.2.3 12:75 9999 half past at to of may monday next a
    double oh b for , . ? - / @ $ + ' my name is no pm dot million in weeks red ² İ ß 王 twenty
    first point it's I'll Dana street and 31/02 hundred zero um er sorry after before week last
    following ends 1985 9999-12-31 grand then""".split()  # noqa: SIM905
    chance = random.Random(1)
    held = {"date": "2027-03-31", "time": "09:00", "name": "Dana Lee"}
    for _ in range(3000):
        text = chance.choice((" ", " ", "")).join(chance.choices(words, k=chance.randint(0, 8)))
        asked, language = chance.choice(["", *EVERY_TYPE]), chance.choice(["en", "en-GB", "fr"])
        turn(EVERY_TYPE, text, asked, values=held, confirming=not asked, language=language)


async def test_the_reader_warms_and_reads():
    agent = Agent.model_validate({"name": "a", "stages": {"book": {"collect": BOOKING}}})
    reader = Reader()
    await reader.warm([agent])
    reading = await reader.read(FieldQuery(agent.stage("book").collect, "for two people"))
    reader.close()
    assert reading.values == {"party": 2}


def test_importing_the_reader_loads_no_library():
    code = "import sys, segue.fields.reader; assert 'dateparser' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", f"{code} and 'segue.fields.dates' not in sys.modules"], check=True
    )


async def test_each_type_is_warmed_once_for_each_language(monkeypatch):
    queries = []
    monkeypatch.setattr("segue.fields.reader.read", queries.append)
    dates = {"collect": {"start": "date", "end": "date"}}
    stages = {"a": dates, "b": dates, "c": {**dates, "language": "fr"}}
    agent = Agent.model_validate({"name": "a", "language": "en", "stages": stages})
    reader = Reader()
    await reader.warm([agent])
    await reader.warm([agent])
    reader.close()
    assert [query.language for query in queries] == ["en", "en", "fr", "fr"]
