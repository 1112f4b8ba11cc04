"""Conditions that the router cannot read: it abstains, a guard decides, and `check` warns."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from segue.call.ports import RouteQuery
from segue.cli.main import app
from segue.routing.conditions import read_condition
from segue.routing.decision import decide
from tests.routing.conftest import desk

PAID = "The customer says the bill has already been paid."


@pytest.mark.parametrize(
    "when",
    [
        "The agent has said goodbye.",
        "After the greeting",
        "All details have been collected.",
        "Question answered",
        "The lookup fails.",
        "Identity verified and the caller wants to file a claim",
        "A voicemail greeting is playing.",
        "Someone else has answered.",
        "The caller is over 18.",
        "The caller has insurance.",
        "The caller sounds confused.",
        "The caller has given a valid account number.",
        "The caller wants to go back.",
        PAID,
    ],
)
def test_a_fact_is_not_read_as_a_topic(when):
    condition = read_condition(when)
    assert condition.unread and not condition.readable


@pytest.mark.parametrize(
    "when",
    [
        "Lost, stolen or damaged cards",
        "Handles failed payments and declined cards",
        "Questions about orders that have been delayed",
        "The caller's card was stolen.",
        "The caller says their bill is wrong.",
        "The caller was charged twice.",
        "The boiler is not working.",
        "The caller asks where the order is, or when it will arrive.",
        "The question is about shipping.",
    ],
)
def test_a_topic_is_not_taken_for_a_fact(when):
    condition = read_condition(when)
    assert condition.topic and not condition.unread


def test_an_unreadable_route_is_not_taken_and_its_turns_go_to_no_other(choose):
    agent = desk(settled=PAID, pay="The caller wants to pay.", fault="The caller has a wifi fault.")
    assert choose(agent, "That bill has already been paid.").route is None
    assert choose(agent, "My wifi keeps dropping.").route == "fault"


def test_a_prediction_may_guess(choose):
    agent = desk(settled={"when": PAID, "decide": "model"})
    assert choose(agent, "That bill has already been paid.").route == "settled"


def test_beside_an_unreadable_route_only_a_plain_no_declines(choose):
    agent, offer = desk(settled=PAID, no="The caller declines."), "Would you like to pay now?"
    assert choose(agent, offer, "No thanks.").route == "no"
    assert choose(agent, offer, "No, I sent a cheque.").route is None


@pytest.mark.parametrize(
    ("prompt", "text", "to"),
    [
        ("Are you a new patient?", "Yes, I am.", "new"),
        ("Are you a new patient?", "No.", "known"),
        ("Are you an existing patient?", "Yes.", None),
        ("Would you like to be a new patient?", "Yes.", None),
        ("Are you a new patient?", "Yes, well, my son would be.", None),
    ],
)
def test_a_fact_that_is_asked_outright_is_read_from_a_plain_answer(choose, prompt, text, to):
    agent = desk(new="The caller is a new patient.", known="The caller is not a new patient.")
    assert choose(agent, prompt, text).route == to


def test_a_guard_is_trusted_to_cover_the_unreadable_half(choose):
    when, text = "Identity is verified and the caller wants a refund.", "I'd like a refund."
    assert choose(desk(refunds=when), text).route is None
    assert choose(desk(refunds={"when": when, "requires": "userdata.ok"}), text).route == "refunds"


@pytest.mark.parametrize(
    ("when", "requires", "text", "to"),
    [
        ("The caller is an adult.", "collected.age >= 18", "Forty.", "next"),
        ("The caller has given their age.", "collected.age", "Hmm.", "next"),
        ("The caller is an adult.", "collected.age >= 18", "Forty. Get me a human.", "staff"),
        ("The caller is an adult.", "userdata.age >= 18", "Forty.", None),
        ("The caller wants a refund.", "collected.age", "Forty.", None),
    ],
)
def test_an_open_guard_on_a_field_takes_an_unreadable_route(encoder, when, requires, text, to):
    agent = desk(next={"when": when, "requires": requires}, staff="The caller asks for a human.")
    query = RouteQuery(agent, "desk", agent.stage("desk").routes, (), text)
    assert decide(encoder, query).route == to


AGENT = """\
stages:
  desk:
    collect: {age: number}
    routes:
      - {to: a, when: The caller is over 18., requires: collected.age > 18}
      - {to: b, when: The lookup failed.}
      - {to: c, when: A voicemail greeting is playing., decide: router}
      - {to: d, when: The caller is silent., decide: model}
      - {to: e, when: The caller wants a refund or is under 18.}
      - {to: f, when: The caller asks about parking.}
      - {to: g, when: The caller is angry.}
  a: {}
  b: {}
  c: {}
  d: {}
  e: {}
  f: {}
  g: {}
"""


@pytest.mark.parametrize(("url", "lines"), [(None, [6, 7, 9, 11]), ("http://127.0.0.1:1/v1", [7])])
def test_check_names_each_unreadable_route_that_the_router_must_decide(url, lines):
    Path("a.yaml").write_text(AGENT)
    result = CliRunner().invoke(app, ["check", "a.yaml"], env={"SEGUE_LLM_URL": url})
    warned = [line for line in result.output.splitlines() if "cannot read" in line]
    assert result.exit_code == 0
    assert [int(line.split(":")[1]) for line in warned] == lines
    assert all("requires: collected." in line and "capable model" in line for line in warned)


def test_route_says_which_routes_words_do_not_decide():
    Path("a.yaml").write_text(AGENT)
    output = CliRunner().invoke(app, ["route", "a.yaml", "Hello"]).output
    assert "desk: stay" in output
    assert "a: taken as soon as its guard holds" in output
    assert "b: the router cannot read this condition" in output
