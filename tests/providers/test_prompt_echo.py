import numpy as np
import pytest

from segue.providers import Hints
from segue.providers.prompt_echo import is_echo
from tests.providers.fake_service import hears

PROMPT = "A call to a bank. I would like to check my balance."
HINTS = Hints(prompt=PROMPT, keywords=("Northside Bank", "savings", "savings account", "overdraft"))


@pytest.mark.parametrize(
    "transcript",
    [
        f"{PROMPT} Northside Bank, savings, savings account, overdraft.",
        PROMPT.upper(),
        f"context: ### {PROMPT} ###",
        f"{PROMPT} {PROMPT} A call to a",
        "Northside Bank, savings, savings account, overdraft.",
        "savings account, overdraft, Northside Bank, savings",
    ],
)
def test_an_echo(transcript):
    assert is_echo(transcript, HINTS)


@pytest.mark.parametrize(
    "transcript",
    [
        "",
        "Overdraft.",
        "Savings account.",
        "Overdraft! Overdraft! Overdraft!",
        "Savings account overdraft.",
        "I would like to check my balance.",
        "Does Northside Bank give a savings account an overdraft?",
    ],
)
def test_a_callers_words(transcript):
    assert not is_echo(transcript, HINTS)


def test_a_caller_may_say_all_of_a_short_hint():
    name = "First National Bank of Ohio"
    assert not is_echo(name, Hints(keywords=(name,)))
    assert not is_echo("Northside Bank", Hints(prompt="Northside Bank"))


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([PROMPT], ""),
        (["Segue."], "Segue."),
        (["Segue, Northside.", "Thank you."], ""),
        (["Segue, Northside.", "Segway north side"], "Segue, Northside."),
        (["I would like to check my", ""], ""),
        (["Check my balance.", "check my balance"], "Check my balance."),
    ],
)
async def test_a_doubtful_transcript_is_asked_for_again_without_hints(
    fake, hosted, answers, expected
):
    fake.transcriptions.extend(map(hears, answers))
    turn = hosted().listen(Hints(prompt=PROMPT, keywords=("Segue", "Northside")))
    turn.push(np.ones(8000, np.int16))
    assert await turn.transcript() == expected
    assert ["prompt" in each.body for each in fake.requests] == [True, False][: len(answers)]
