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
