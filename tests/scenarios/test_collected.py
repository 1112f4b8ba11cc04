import asyncio
import json
import re
from pathlib import Path

import pytest

from segue.errors import SegueError
from segue.testing import FlowTester, ScriptedModel, load_scenarios
from tests.analytics.clinic import BOOKING, CLINIC, visit
from tests.analytics.shop import get
from tests.providers.fake_service import says

FIELDS = {
    "day": "date",
    "time": "time",
    "code": "digits",
    "price": "money",
    "member": "yes_no",
    "phone": "phone",
    "size": {"type": "choice", "options": ["small", "large"]},
}
ASKED = {
    name: {"ask": f"{name}?"} | (field if isinstance(field, dict) else {"type": field})
    for name, field in FIELDS.items()
}
SHOP = {"name": "shop", "timezone": "Asia/Tokyo", "stages": {"order": {"collect": ASKED}}}


def load(*turns, now="2027-03-08 23:30"):
    Path("shop.yaml").write_text(json.dumps(SHOP))
    head = f"agent: shop.yaml\nnow: {now}\nscenarios:\n- name: one\n  turns:\n"
    lines = (f"  - {{caller: {line}, collected: {{{held}}}}}\n" for line, held in turns)
    Path("shop.test.yaml").write_text(head + "".join(lines))
    return load_scenarios("shop.test.yaml")[0]


def run(scenario):
    with FlowTester() as tester:
        return tester.run(scenario, model=ScriptedModel(*["Okay."] * 5))


def test_values_are_written_as_a_person_would_write_yaml():
    scenario = load(
        ("Tomorrow.", "day: 2027-03-09, time: null"),
        ("9:30 am", r"time: 9:30, day: {matches: '2027-03-\d\d'}"),
        ("4417", "code: 4417, time: 09:30"),
        ("12 dollars", "price: 12.00, code: '4417'"),
        ("No.", "member: no, price: '12'"),
    )
    run(scenario).assert_passed()


@pytest.mark.parametrize(
    ("held", "failure"),
    [
        ("day: 2027-03-10", 'collected.day to be "2027-03-10", but it is "2027-03-09"'),
        ("day: null", 'collected.day to be empty, but it is "2027-03-09"'),
        ("day: {matches: '2027'}", 'collected.day to match 2027, but it is "2027-03-09"'),
        ("time: 14:30", 'collected.time to be "14:30", but it is empty'),
        ("member: false", "collected.member to be false, but it is empty"),
        ("code: {matches: '.*'}", "collected.code to match .*, but it is empty"),
    ],
)
def test_a_wrong_value_fails_with_its_line(held, failure):
    assert run(load(("Tomorrow.", held))).failures == [f"shop.test.yaml:6: expected {failure}"]


@pytest.mark.parametrize(
    ("held", "cause"),
    [
        ("dya: null", "no stage collects 'dya'"),
        ("day: tomorrow", "should be a date such as 2027-03-09"),
        ("time: 2:30 pm", "should be a time on the 24-hour clock"),
        ("code: 0042", "put quotes around it"),
        ("phone: +15550100123", "put quotes around it"),
        ("phone: 555 0100", "with its country code"),
        ("price: $12", "with no currency"),
        ("size: medium", "should be one of small, large"),
        ("day: {matches: '('}", "is not a valid regular expression"),
        ("day: {like: '2027'}", "{matches: 'a regular expression'}"),
        ("day: [2027-03-09]", "should be a value"),
    ],
)
def test_what_no_call_could_hold_is_refused_before_it(held, cause):
    with pytest.raises(SegueError, match=rf"shop.test.yaml:6: .*{re.escape(cause)}"):
        load(("Hello.", held))


@pytest.mark.parametrize("now", ["Monday", "2027", "0001-01-01"])
def test_a_start_that_is_no_time_is_refused(now):
    with pytest.raises(SegueError, match=r"shop.test.yaml:2: .*now: should be"):
        load(("Hello.", ""), now=now)


async def test_a_stored_call_becomes_a_scenario_that_passes_on_any_day(serve, fake):
    fake.defaults["chat"] = lambda _: says("Okay.")
    first = {"collect": BOOKING["collect"], "hooks": {"on_collected": [{"handoff": "second"}]}}
    second = {"collect": {"day": {"type": "date", "ask": "And the day of the second visit?"}}}
    agent = CLINIC | {"stages": {"first": first, "second": second}}
    server = await serve(agent)
    id = await visit(server, "Dana", "Tomorrow.", "9 March 2031")
    Path("clinic.yaml").write_text(json.dumps(agent))
    Path("call.yaml").write_text((await get(server, f"/studio/api/calls/{id}/scenario"))["text"])
    [scenario] = load_scenarios("call.yaml", ["clinic.yaml"])
    assert scenario.script.now
    # The second stage's own `day` hides the first's.
    expected = [{"name": "Dana"}, {}, {"day": "2031-03-09"}]
    assert [turn.collected for turn in scenario.script.turns] == expected
    (await asyncio.to_thread(run, scenario)).assert_passed()
