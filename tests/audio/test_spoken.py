import random
import subprocess
import sys
import time

import pytest

from segue.audio.speakable import speakable
from segue.audio.spoken.language import tag_for

ENGLISH = {
    "$75": "seventy-five dollars",
    "$1.00": "one dollar",
    "$0.99": "ninety-nine cents",
    "£4.50": "four pounds and fifty pence",
    "$1.2 million": "one point two million dollars",
    "$20/month": "twenty dollars per month",
    "9:00": "nine o'clock",
    "14:30": "two thirty PM",
    "2:05 PM": "two oh five PM",
    "8am-6pm": "eight AM to six PM",
    "Until 5 p.m.": "Until five PM.",
    "2027-03-09": "March ninth, twenty twenty-seven",
    "03/09/2027": "March ninth, twenty twenty-seven",
    "Tuesday, March 9": "Tuesday, March ninth",
    "Tuesday 9 March": "Tuesday the ninth of March",
    "March 9, 1985": "March ninth, nineteen eighty-five",
    "Mon-Fri": "Monday to Friday",
    "Those 2 may be late": "Those two may be late",
    "1990-1995": "nineteen ninety to nineteen ninety-five",
    "the 1980s": "the nineteen eighties",
    "21st": "twenty-first",
    "10-15%": "ten to fifteen percent",
    "3.14": "three point one four",
    "1,250": "one thousand two hundred and fifty",
    "-5°C": "minus five degrees Celsius",
    "1 kg": "one kilogram",
    "(415) 555-0132": "four one five, five five five, zero one three two",
    "020 7946 0958": "zero two zero, seven nine four six, zero nine five eight",
    "+442079460958": "plus four four, two zero, seven nine four six, zero nine five eight",
    "4 4 1 7": "four four one seven",
    "ending in 4417": "ending in four four one seven",
    "PIN 0042": "PIN zero zero four two",
    "order 100 boxes": "order one hundred boxes",
    "AB12CD": "A-B one two C D",
    "SW1A 1AA": "S W one A, one A-A",
    "S W 1 A, 1 A A": "S W one A, one A-A",
    "K1A 0B1": "K one A, zero B one",
    "Seat 4A is free": "Seat four A- is free",
    "a grade of A-.": "a grade of A-.",
    "CA 94100": "CA nine four one zero zero",
    "dana.w@example.com": "dana dot W at example dot com",
    "https://example.com/help.": "example dot com slash help.",
    "12 Maple St.": "twelve Maple Street.",
    "221B": "two twenty-one B",
    "1600 N. Main Ave., Apt 4": "sixteen hundred North Main Avenue, Apartment four",
    "Los Angeles, $5": "Los Angeles, five dollars",
    "See Dr. Smith in St. Louis": "See Dr. Smith in St. Louis",
}


@pytest.mark.parametrize(("written", "spoken"), ENGLISH.items())
def test_values_are_said_as_people_say_them(written, spoken):
    assert speakable(written) == spoken


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("en-GB", "03/09/2027 #", "the third of September, twenty twenty-seven hash"),
        ("de", "4,50 € um 14:30 Uhr", "vier Euro fünfzig um vierzehn Uhr dreißig"),
        ("de", "1.200 km * a@b.com", "eintausendzweihundert Kilometer * A at B Punkt com"),
        ("fr", "le 1er mars à 14h30", "le premier mars à quatorze heures trente"),
        ("es-MX", "$75", "setenta y cinco pesos mexicanos"),
        ("es", "2027-03-09", "nueve de marzo de dos mil veintisiete"),
        ("xx", "**$75** at 9:00 → *", "$75 at 9:00 → *"),
        (None, "Cuesta $75 a las 14:30.", "Cuesta $75 a las 14:30."),
    ],
)
def test_each_language_gets_only_its_own_words(language, written, spoken):
    assert speakable(written, language) == spoken


def test_a_voice_names_the_language_when_nothing_else_does():
    assert [tag_for(tag, "en_GB-alba-medium") for tag in (None, "en", "de")] == [
        "en_GB",
        "en_GB",
        "de",
    ]


PARTS = [*"0123456789 .,:/-+$€%#*()@AT٣²İſ\0", "March", " pm", " St", "2027", "th", "00", "Mon"]


@pytest.mark.parametrize("language", [None, "en-GB", "de", "fr", "ja", "ar", "ru", "tr", "no-such"])
def test_any_text_can_be_prepared(language):
    pick = random.Random(0)
    for _ in range(500):
        assert isinstance(speakable("".join(pick.choices(PARTS, k=12)), language), str)


@pytest.mark.parametrize("unit", ["1", "1 ", "1-", "a.", "A ", "*", "[", " ", "_", "a@"])
def test_a_long_text_takes_no_more_than_its_share(unit):
    speakable("1")
    start = time.process_time()
    speakable("x1" + unit * 50_000 + "x")
    assert time.process_time() - start < 3


def test_no_language_data_is_imported_until_it_is_needed():
    code = "import sys, segue.call.runner.start; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"babel", "num2words", "phonenumbers"} & set(done.stdout.split())
