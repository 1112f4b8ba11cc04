import pytest

from segue.audio.turn_endings import ending_of


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("I want to pay my bill.", "finished"),
        ("What is it for?", "finished"),
        ("Yes, it is.", "finished"),
        ("Table for two.", "finished"),
        ("I want to pay my", "unfinished"),
        ("My account number is.", "unfinished"),
        ("It was Tuesday and, um...", "unfinished"),
        ("It's 415 55.", "number"),
        ("four one five", "number"),
    ],
)
def test_an_ending_is_told_from_a_pause(text, ending):
    assert ending_of(text) == ending


@pytest.mark.parametrize(
    "text",
    [
        *("S, M, I", "S-M-I-T.", "It's s m", "S.M.T.", "B for Bob.", "That's K as in kite"),
        *("Sierra, Mike.", "H, double L", "S W 1", "N 1 B", "dana at", "Dana at.", "dana@"),
        *("dana at example dot", "dana@example", "Dana@example.", "dana underscore"),
        *("My email is dana at example.", "dana dot lee at example", "dana at gmail"),
        "dana at example dot co",
    ],
)
def test_spelling_and_half_an_email_address_hold_the_turn(text):
    assert ending_of(text) != "finished"


@pytest.mark.parametrize(
    "text",
    [
        *("dana@example.com", "Dana at example dot com.", "dana at example dot co dot uk"),
        *("It's dana@example.in", "dana at example.org", "I'm at home.", "Tuesday at noon."),
        *("That's what I'm looking at.", "At 3 p.m.", "ten a m", "I live in the U.S."),
        *("Let's go with plan B.", "I need a hotel.", "This is Mike.", "It's a table for two."),
        *("I'll read the email at work.", "I got a B.", "I want a hotel", "It's a golf"),
    ],
)
def test_a_whole_address_or_an_ordinary_sentence_does_not(text):
    assert ending_of(text) == "finished"
