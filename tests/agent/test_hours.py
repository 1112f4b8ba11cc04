from datetime import datetime

import pytest

from segue.agent.expressions import holds
from segue.agent.hours import Hours, hours_scope
from segue.agent.model import Agent
from segue.agent.rules import check
from segue.call import log
from segue.call.log.state import CallState
from segue.call.ports import Traits
from segue.call.prompt.variables import scope_of, worded_scope
from segue.call.stage import ActiveStage

ZONE = "America/New_York"
OFFICE = {
    "weekly": {"mon-fri": "08:00-12:00, 13:00-17:30"},
    "holidays": {"12-25": "closed", "2026-12-24": "08:00-10:00"},
}
NIGHTS = {"weekly": {"fri-sun": "22:00-06:00"}, "holidays": ["2027-01-09"]}


def read(hours, at, elapsed_ms=0):
    return hours_scope({"h": Hours.model_validate(hours)}, ZONE, at, elapsed_ms)["h"]


@pytest.mark.parametrize(
    ("hours", "at", "is_open", "opens", "closes"),
    [
        (OFFICE, "2027-01-04T07:59", False, "2027-01-04T08:00", "2027-01-04T12:00"),
        (OFFICE, "2027-01-04T08:00", True, "2027-01-04T13:00", "2027-01-04T12:00"),
        (OFFICE, "2027-01-08T17:30", False, "2027-01-11T08:00", "2027-01-11T12:00"),
        (OFFICE, "2027-01-04T13:00Z", True, "2027-01-04T13:00", "2027-01-04T12:00"),
        (OFFICE, "2026-12-24T11:00", False, "2026-12-28T08:00", "2026-12-28T12:00"),
        (NIGHTS, "2027-01-04T05:59", True, "2027-01-08T22:00", "2027-01-04T06:00"),
        (NIGHTS, "2027-01-09T00:00", True, "2027-01-10T22:00", "2027-01-09T06:00"),
        (NIGHTS, "2027-01-10T01:00", False, "2027-01-10T22:00", "2027-01-11T06:00"),
    ],
)
def test_hours_say_whether_they_are_open_and_when_that_changes(hours, at, is_open, opens, closes):
    status = read(hours, at)
    assert (status["open"], status["closed"]) == (is_open, not is_open)
    assert (status["opens_at"], status["closes_at"]) == (f"{opens}-05:00", f"{closes}-05:00")


def test_hours_that_never_change_have_no_next_change():
    always = read({"weekly": {"mon-sun": "00:00-24:00"}}, "2027-01-04T00:00")
    assert (always["open"], always["opens_at"], always["closes_at"]) == (True, None, None)


def test_a_night_is_an_hour_shorter_or_longer_when_the_clocks_change():
    hour = 3_600_000
    assert [read(NIGHTS, "2027-03-13T22:00", n * hour)["open"] for n in (6, 7)] == [True, False]
    assert [read(NIGHTS, "2027-11-06T22:00", n * hour)["open"] for n in (8, 9)] == [True, False]


def test_an_opening_in_the_skipped_or_the_repeated_hour_is_a_real_moment_to_come():
    skipped, repeated = ({"weekly": {"sun": f"{hour}:30-04:00"}} for hour in ("02", "01"))
    assert read(skipped, "2027-03-14T01:00")["opens_at"] == "2027-03-14T03:00-04:00"
    assert read(repeated, "2027-11-07T01:10-04:00")["opens_at"] == "2027-11-07T01:30-04:00"
    assert read(repeated, "2027-11-07T01:10-05:00")["opens_at"] == "2027-11-07T01:30-05:00"


def test_an_agent_is_dialled_for_only_in_its_calling_hours():
    free = Agent(name="a", timezone=ZONE, hours={"office": OFFICE})
    bound = Agent.model_validate({**free.document(), "calling_hours": "office"})
    night, day = (datetime.fromisoformat(f"2027-01-04T{hour}:00Z") for hour in ("12", "13"))
    assert [free.may_dial(night), bound.may_dial(night), bound.may_dial(day)] == [True, False, True]


@pytest.mark.parametrize(
    ("hours", "cause"),
    [
        ({"weekly": {"mon": "9-5"}}, "24-hour clock"),
        ({"weekly": {"mon": "09:00-24:30"}}, "24-hour clock"),
        ({"weekly": {"mon": "09:00-09:00"}}, "a whole day"),
        ({"weekly": {"workdays": "09:00-17:00"}}, "should name days"),
        ({"weekly": {"mon-fri": "09:00-17:00", "Friday": "closed"}}, "Friday twice"),
        ({"holidays": ["25-12"]}, "should be a date"),
    ],
)
def test_bad_hours_are_refused_with_the_cause(hours, cause):
    with pytest.raises(ValueError, match=cause):
        Hours.model_validate(hours)


def test_whatever_reads_hours_must_name_them_and_what_it_reads():
    agent = Agent(
        name="a",
        timezone=ZONE,
        hours={"office": OFFICE},
        calling_hours="ofice",
        greeting="Until {{hours.shop.closes_at}}.",
        tools={"book": {"description": "Book.", "requires": "hours.office"}},
        hooks={"on_enter": [{"if": "hours.office.opened", "then": [{"say": "Hello."}]}]},
    )
    assert {problem.place for problem in check(agent)} == {
        ("calling_hours",),
        ("greeting", "text"),
        ("tools", "book", "requires"),
        ("hooks", "on_enter", 0, "if"),
    }


def test_a_guard_closes_on_the_second_in_a_call_that_outlasts_the_hours():
    agent = Agent(name="a", timezone=ZONE, hours={"office": OFFICE})
    position, state = log.Position("a", 1, "main"), CallState()
    active = ActiveStage(position, agent, Traits())
    started = log.CallStarted(position, system_vars={"now": "2027-01-04T17:29-05:00"}, second=50)
    seen = []
    for seq, (at_ms, fact) in enumerate(
        [(0, started), (9_999, log.HookRan("a")), (10_000, log.TurnAdded("t", "user", "Hi"))], 1
    ):
        state.apply(log.Entry(seq, at_ms, fact))
        seen.append(holds("hours.office.open", scope_of(state, active)))
    assert seen == [True, True, False]
    assert (
        worded_scope(state, active)["hours"]["office"]["opens_at"] == "Tuesday, January 5 at 8 AM"
    )
