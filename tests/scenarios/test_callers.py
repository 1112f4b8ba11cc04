"""The simulated caller, the judge, and the turns that are not a line."""

import pytest

from segue.call.ports import Traits
from segue.errors import SegueError
from segue.testing import FlowTester, ScriptedModel
from tests.call.sim import desk
from tests.scenarios.test_scenarios import write

FIELDS = {
    "day": "date",
    "time": "time",
    "name": "name",
    "guests": "number",
    "deposit": "money",
    "code": {"type": "digits", "length": 4},
    "number": "phone",
    "mail": "email",
    "seat": {"type": "choice", "options": ["inside", "terrace"]},
    "parking": "yes_no",
}
FACTS = {
    "day": "2027-03-09",
    "time": "9:30",
    "name": "Dana Reyes",
    "guests": 4,
    "deposit": 12.5,
    "code": "0042",
    "number": "+12025550143",
    "mail": "dana@example.com",
    "seat": "terrace",
    "parking": False,
}


def booking(fields):
    fields = {name: {"type": f} if isinstance(f, str) else f for name, f in fields.items()}
    fields = {name: field | {"ask": "Next?"} for name, field in fields.items()}
    stage = {"collect": fields, "confirm": "Is that right?"}
    stage["hooks"] = {"on_collected": [{"say": "Booked."}, "end_call"]}
    return {"name": "desk", "stages": {"book": stage}}


@pytest.fixture
def tester():
    with FlowTester() as tester:
        yield tester


def run(tester, turns, *replies, agent=None, tests=(), **keys):
    (scenario,) = write({"now": "2027-03-01", "turns": turns, **keys}, agent=agent)
    model = ScriptedModel(*replies, picks_routes=bool(replies))
    return tester.run(scenario, model=model, test_model=ScriptedModel(*tests))


def test_a_simulated_caller_answers_fields_with_no_model(tester):
    turn = {"simulate": {"goal": "Book.", "facts": FACTS}, "collected": FACTS, "ended": True}
    run(tester, [turn], agent=booking(FIELDS)).assert_passed()


def test_it_corrects_a_wrong_read_back(tester):
    facts = {"day": "2027-03-09", "time": "14:30"}
    turns = ["March 10", {"simulate": {"goal": "Book.", "facts": facts}, "collected": facts}]
    result = run(tester, turns, agent=booking({"day": "date", "time": "time"}))
    result.assert_passed()
    assert result.transcript[-1] == "book: Booked."


def test_a_model_says_the_rest_and_sees_only_the_call(tester):
    simulate = {"goal": "Ask about a bill.", "facts": {"account": "4417"}}
    (scenario,) = write(
        {"turns": [{"simulate": simulate, "handoff": "billing"}]}, agent={"name": "desk", **desk()}
    )
    caller = ScriptedModel("My bill, please.", "[done]")
    agent = ScriptedModel(("handoff_to_billing", {}), "It is paid.")
    tester.run(scenario, model=agent, test_model=caller).assert_passed()
    assert "4417" in caller.views[1].instructions
    assert 'agent: "It is paid."' in caller.views[1].messages[0].text
    assert "BILLING" not in repr(caller.views)


@pytest.mark.parametrize(
    ("keys", "line", "failure"),
    [
        ({"max_turns": 2}, "Hi.", "not done after 2"),
        ({"until": "billing"}, "[done]", "never reached"),
    ],
)
def test_a_caller_who_gets_nowhere_fails(tester, keys, line, failure):
    turns = [{"simulate": {"goal": "Pay.", **keys}}]
    assert failure in run(tester, turns, lambda _: "No.", tests=[lambda _: line]).failures[0]


@pytest.mark.parametrize(
    ("verdict", "failure"),
    [("**Yes**, it did.", None), ("No. It was rude.", "It was rude."), ("Maybe yes", "no verdict")],
)
def test_only_a_judges_yes_passes(tester, verdict, failure):
    def judge(view):
        assert 'agent: "Sorry."\n\nClaim: It apologises.' in view.messages[0].text
        return verdict

    turns = [{"caller": "Hi.", "judge": "It apologises."}, "Bye."]
    failures = run(tester, turns, "Sorry.", "Bye.", tests=[judge]).failures
    assert [failure in each for each in failures] == ([True] if failure else [])


def test_the_starter_model_judges_nothing_and_is_warned_of_as_a_caller(tester):
    (scenario,) = write({"turns": [{"simulate": {"goal": "Pay."}, "judge": "It is rude."}]})
    starter = ScriptedModel("Hi.", "[done]", "Yes.")
    starter.traits = Traits(picks_routes=False, starter=True)
    result = tester.run(scenario, model=ScriptedModel("Hello."), test_model=starter)
    assert "'It is rude.' was not judged" in result.failures[0]
    assert "the starter model played the caller" in result.warnings[0]


def test_a_yes_over_the_read_back_does_not_count(tester):
    turns = [
        "March 9",
        {"caller": "Yes.", "interrupts": "question", "says": "Is that right", "ended": False},
        {"caller": "Yes.", "ended": True},
    ]
    run(tester, turns, agent=booking({"day": "date"})).assert_passed()


@pytest.mark.parametrize("heard_the_day", [False, True])
def test_it_counts_once_the_caller_has_heard_the_values(tester, heard_the_day):
    agent = booking({"day": "date"})
    agent["stages"]["book"]["confirm"] = "So that is {{collected.day}}. Is that right?"
    heard = "So that is Tuesday, March 9. Is" if heard_the_day else "So that is"
    yes = {"caller": "Yes.", "interrupts": "question", "heard": heard, "ended": heard_the_day}
    (scenario,) = write({"now": "2027-03-01", "turns": ["March 9", yes]}, agent=agent)
    tester.run(scenario, model=ScriptedModel()).assert_passed()


def test_a_turn_answers_for_a_delegate(tester):
    agent = {"name": "desk", "delegates": {"stock": {"when": "Stock.", "acknowledge": False}}}
    forward = ("forward_to_subagent", {"subagent_name": "stock", "query": "Any?"})
    answer = {"delegate": {"name": "stock", "returns": "Seven."}, "says": "Seven"}
    replies = forward, "Until six.", lambda view: view.messages[-1].text
    turns = ["Any left?", {"caller": "Are you open?", "never_says": "Seven"}, answer, answer]
    failures = run(tester, turns, *replies, agent=agent, live_delegates=False).failures
    assert "expected the delegate 'stock' to have a job" in failures[0] and len(failures) == 2
    with pytest.raises(SegueError, match="delegate: needs live_delegates: false"):
        write({"turns": [answer]}, agent=agent)


def test_silence_takes_no_real_time(tester):
    hooks = {"on_silence": {"after_s": 300, "reprompts": 1, "say": "Hello?"}}
    turns = [
        {"silence": 200, "never_says": "hello"},
        {"silence": 100, "says": "hello", "ended": False},
        {"silence": 300, "ended": True},
    ]
    run(tester, turns, agent={"name": "desk", "hooks": hooks}).assert_passed()


def test_a_caller_interrupts_the_greeting_and_a_tool(tester):
    agent = {"name": "desk", "greeting": "Hello.", "tools": {"find": {"http": "https://a.example"}}}
    turns = [
        {"caller": "Find it.", "interrupts": "reply", "tool": "find"},
        {"caller": "Quickly.", "interrupts": "tool", "tool": False, "says": "found"},
    ]
    result = run(tester, turns, ("find", {}), lambda _: "Found.", agent=agent, stubs={"find": {}})
    result.assert_passed()
    assert "caller, interrupting: Quickly." in result.transcript


def test_each_request_gets_the_stub_that_fits_it(tester):
    steps = [
        {"http": {"url": "https://a.example/users/{{args.n}}", "save": {"userdata.who": "name"}}},
        {"http": {"url": "https://a.example/log", "body": {"who": "{{userdata.who}}"}}},
    ]
    agent = {"name": "desk", "tools": {"find": {"steps": steps}}}
    stubs = [
        {"request": {"method": "post", "body": {"who": "Bo"}}, "userdata": {"logged": True}},
        {"request": {"url": "/users/1"}, "returns": {"name": "Al"}},
        {"request": {"url": "/users", "args": {"n": 2}}, "returns": {"name": "Bo"}},
    ]
    turns = [{"caller": "Two.", "userdata": {"who": "Bo", "logged": True}}, "Three."]
    replies = ("find", {"n": 2}), "Done.", ("find", {"n": 3}), "Sorry."
    (failure,) = run(tester, turns, *replies, agent=agent, stubs={"find": stubs}).failures
    assert "no stub of 'find' fits" in failure and "/users/3" in failure


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ({"caller": "Hi.", "silence": 3}, "silence: needs a turn of its own"),
        ({"silence": 3, "interrupts": "reply"}, "needs caller or hangs_up"),
        ({"caller": "Yes.", "heard": "Is that"}, "heard: needs a caller who interrupts"),
        ({"caller": "Hi.", "after_replies": 1}, "after_replies: needs interrupts"),
        ({"simulate": {"goal": "Book.", "facts": {"day": "soon"}}}, "day: should be a date"),
        ({"delegate": {"name": "stock"}}, "there is no delegate 'stock'"),
        ({"simulate": {"goal": "Book.", "until": "bok"}}, "did you mean 'book'"),
    ],
)
def test_a_turn_that_cannot_be_played_is_refused(turn, message):
    with pytest.raises(SegueError, match=message):
        write({"turns": [turn]}, agent=booking(FIELDS))
