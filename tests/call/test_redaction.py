"""What the mask finds in a text. `tests/server/test_redact.py` follows it through a call."""

import json
import random

import pytest

from segue.call.redaction.mask import REDACTED, Mask

VISA = "4539148803436467"
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def cards(*languages):
    mask = Mask()
    mask.card_numbers, mask.languages = True, frozenset(languages)
    return mask


@pytest.mark.parametrize(
    "number",
    [
        VISA,
        "4539 1488 0343 6467",
        "4539-1488-0343-6467",
        "4,539,148,803,436,467",
        "4539. 1488. 0343. 6467",
        "4539, um, 1488 and then 0343... 6467",
        "4539\u00a01488\n0343 6467",
        "٤٥٣٩ ١٤٨٨ ٠٣٤٣ ٦٤٦٧",
        "3782 822463 10005",
        "four five three nine one four double eight oh three four three six four six seven",
        "Forty-five thirty nine, fourteen eighty-eight, zero three 43, sixty-four sixty-seven",
        "cuarenta y cinco treinta y nueve catorce ochenta y ocho cero tres cuarenta y tres 6467",
        "4539 1488 0343 6467, 12 28, 123",
        "45391488034364671228",
        "4539 1488 0343 6467123",
        "3782822463100051228",
        "4539*1488*0343*6467",
        "4539/1488/0343/6467",
    ],
)
def test_a_card_is_found_however_it_is_said(number):
    assert cards("es").text(f"My card: {number}. Thanks!") == f"My card: {REDACTED}. Thanks!"


def test_a_number_before_the_card_stays():
    assert cards().text("Pay 25 on 4539 1488 0343 6467") == f"Pay 25 on {REDACTED}"


@pytest.mark.parametrize(
    "text",
    [
        "Order 4539 1488 0343 6468 is late.",
        "Call +1 202 555 0100 at 14:30 on 2027-03-09.",
        "It was 1767225600002 ms.",
        "Two adults and one child for three nights.",
    ],
)
def test_other_numbers_stay(text):
    assert cards().text(text) == text


def test_any_card_in_any_grouping_is_found():
    chance = random.Random(1)
    for _ in range(300):
        body = chance.choice("3456") + "".join(chance.choices("0123456789", k=14))
        doubled = "".join(str(int(d) * (2 - n % 2)) for n, d in enumerate(body))
        digits = body + str(-sum(map(int, doubled)) % 10)
        said = "".join(chance.choice([d, f"{d} ", f"{d}-", f" {WORDS[int(d)]}, "]) for d in digits)
        assert cards().text(f"Take: {said}").strip(" ,-").split() == ["Take:", REDACTED], said


@pytest.mark.parametrize(
    ("turns", "stored"),
    [
        (["4539 1488", "0343 6467"], ["4539 1488", REDACTED]),
        (["4539", "1488", "0343", "6467"], ["4539", "1488", REDACTED, REDACTED]),
        (["It's 4539 1488 0343", "and 6467"], [f"It's {REDACTED}", f"and {REDACTED}"]),
        (["4417", "Thanks", "4417 4417"], ["4417", "Thanks", "4417 4417"]),
        (["45391488", "03436467"], ["45391488", REDACTED]),
        (["45391488", "0343", "6467"], ["45391488", REDACTED, REDACTED]),
        (["3782", "822463", "10005"], ["3782", REDACTED, REDACTED]),
        (["453 914 88", "Oh, hang on", "0343 6467"], ["453 914 88", "Oh, hang on", REDACTED]),
        (["453 914", "880 343 6467"], ["453 914", REDACTED]),
        (["4539 1488, and the rest is 0343 6467"], [f"4539 1488, and the rest is {REDACTED}"]),
        (["Order 453914880343", "415 555 0100"], ["Order 453914880343", "415 555 0100"]),
    ],
)
def test_a_card_said_over_several_turns_leaves_its_first_eight_digits_at_most(turns, stored):
    mask, groups, found = cards(), [], []
    for turn in turns:
        text, groups = mask.spoken(turn, groups)
        found.append(text)
    assert found == stored


def test_part_of_a_known_card_is_masked_but_not_its_last_four_digits():
    mask = cards()
    mask.text(VISA)
    assert mask.text("That is 4539 1488 03") == f"That is {REDACTED}"
    assert mask.text("It ends in 6467.") == "It ends in 6467."


def test_json_stays_json():
    mask = cards()
    mask.names = {"pin"}
    given = {"card": int(VISA), "notes": [f"Use {VISA}."], "by": {"pin": 7}, "sum": 25}
    assert json.loads(mask.json_text(json.dumps(given))) == {
        "card": REDACTED,
        "notes": [f"Use {REDACTED}."],
        "by": {"pin": REDACTED},
        "sum": 25,
    }
    assert mask.json_text(f'{{"card": "{VISA}') == f'{{"card": "{REDACTED}'


def test_a_known_value_is_masked_in_any_case_and_spacing():
    mask = Mask()
    for form in ("SW1A 1AA", "4417", "a.*"):
        mask.learn(form)
    text = "sw1a-1aa, four four one seven; not 44170."
    assert mask.text(text) == f"{REDACTED}, {REDACTED}; not 44170."
