import json
import re
import shutil
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from segue.call import effects, log
from segue.cli.init import EXAMPLES
from segue.errors import SegueError
from segue.scenarios.expectations import Happened, misses
from segue.scenarios.from_call import scenario_from
from segue.scenarios.schema import Turn
from segue.testing import FlowTester, ScriptedModel, load_scenarios
from tests.call.sim import Sim, desk, tool
from tests.cli.helpers import on, segue
from tests.providers.fake_service import calls_each, says


def guarded():
    document = desk({"requires": "userdata.verified"})
    document["tools"]["lookup"] = {
        "http": {"url": "https://crm.example", "save": {"userdata.verified": "ok"}}
    }
    return {"name": "desk", **document}


def write(*scenarios, agent=None):
    Path("desk.yaml").write_text(json.dumps(agent or guarded()))
    file = {"agent": "desk.yaml", "scenarios": [{"name": "one", **each} for each in scenarios]}
    Path("desk.test.yaml").write_text(json.dumps(file, indent=1))
    return load_scenarios("desk.test.yaml")


@pytest.fixture
def tester():
    with FlowTester() as tester:
        yield tester


def test_a_stub_opens_a_guard_and_answers_a_client_tool(tester):
    turn = {
        "caller": "Pay bill 42.",
        "tool": [{"name": "lookup", "args": {"n": "42"}}, "charge"],
        "handoff": "billing",
        "says": "is paid|was paid",
        "never_says": "aid",
        "userdata": {"verified": True},
        "ended": False,
    }
    stubs = {"lookup": {"returns": {"ok": True}}, "charge": {"returns": "RECEIPT"}}
    (scenario,) = write({"stubs": stubs, "turns": [turn]})
    model = ScriptedModel(
        ("lookup", {"n": 42}), ("handoff_to_billing", {}), ("charge", {}), "It is paid!"
    )
    tester.run(scenario, model=model).assert_passed()
    assert model.views[-1].messages[-1].text == "RECEIPT"


@pytest.mark.parametrize(
    ("expected", "failure"),
    [
        ({"stage": "billing"}, "expected to be in 'billing', but the call is in 'front'"),
        ({"handoff": "billing"}, "but there was no handoff"),
        ({"tool": "lookup"}, "the calls were: none"),
        ({"says": "goodbye"}, "expected to hear 'goodbye' in: Hello."),
        ({"never_says": "hello"}, "expected not to hear"),
        ({"userdata": {"verified": True}}, "to be true, not null"),
        ({"ended": True}, "expected the call to end"),
    ],
)
def test_each_expectation_can_fail(tester, expected, failure):
    (scenario,) = write({"turns": [{"caller": "Hi.", **expected}]})
    (found,) = tester.run(scenario, model=ScriptedModel("Hello.")).failures
    assert found.startswith("desk.test.yaml:7: ")
    assert failure in found


def test_a_tool_with_no_stub_is_not_run(tester):
    (scenario,) = write({"turns": ["Hi."]})
    result = tester.run(scenario, model=ScriptedModel(("lookup", {}), "Sorry."))
    assert "'lookup' was called, and has no stub" in result.failures[0]


def test_one_stage_is_tested_alone(tester):
    agent = guarded() | {"instructions": "For {{userdata.name}}.", "greeting": "Hello."}
    start = {"stage": "billing", "userdata": {"name": "Ada"}}
    (scenario,) = write({**start, "turns": [{"caller": "Hi.", "stage": "billing"}]}, agent=agent)
    tester.run(scenario, model=(model := ScriptedModel("Yes?"))).assert_passed()
    assert (model.views[0].instructions, len(model.views[0].messages)) == ("For Ada.\n\nBILLING", 1)


def test_mistakes_in_a_file_are_reported_with_their_lines():
    with pytest.raises(
        SegueError, match=r"test.yaml:\d+: .*no stage or agent 'biling'; did you mean"
    ):
        write({"turns": [{"caller": "Hi.", "handoff": "biling"}]})
    with pytest.raises(SegueError, match="unknown key; did you mean 'says'"):
        write({"turns": [{"caller": "Hi.", "say": "x"}]})


def test_a_stored_call_becomes_a_scenario_that_passes(tester):
    sim = Sim(guarded() | {"channel": "text"})
    sim.write("Bill: 42, yes")
    sim.model(tool("lookup", n=42))
    sim.returns({"ok": True})
    sim.model(tool("handoff_to_billing"))
    sim.model("Here.")
    assert not sim.open(effects.Generate)
    write({"turns": ["x"]})
    Path("made.yaml").write_text(scenario_from(sim.stored(), "from a call"))
    (scenario,) = load_scenarios("made.yaml", ["desk.yaml"])
    same = ScriptedModel(("lookup", {"n": 42}), ("handoff_to_billing", {}), "Here.")
    assert tester.run(scenario, model=same).passed
    assert not tester.run(scenario, model=ScriptedModel("No.")).passed


async def test_the_command_reports_rates_coverage_and_junit(fake, monkeypatch):
    for role in ("LLM", "STT", "TTS"):
        monkeypatch.setenv(f"SEGUE_{role}_URL", fake.url)
    write({"name": "a <b> & \x1b", "turns": [{"caller": "Hi.", "says": "yes"}]})
    fake.chat += [says("Yes."), says("No."), says("Yes."), says("Yes.")]
    code, output = await segue("test", "--repeat", "4", "--junit", "out/junit.xml")
    assert code == 1
    assert "(3 of 4 runs, 75%)" in output
    assert "desk: 1 of 2 stages covered; not billing" in output
    assert "desk: 0 of 2 routes covered; not front -> billing, billing -> front" in output
    (case,) = ElementTree.parse("out/junit.xml").iter("testcase")
    assert case.get("name").startswith("a <b> &")
    assert "expected to hear 'yes'" in case.find("failure").get("message")


def verifies_if_it_can(view):
    numbers = re.findall(r"\d{4}", view.messages[-1].text)
    if view.messages[-1].role == "user" and len(numbers) == 2:
        return "verify_caller", dict(zip(("account", "pin"), numbers, strict=True))
    return "Certainly."


@pytest.mark.parametrize(
    ("agent", "right", "wrong"),
    [
        ("clinic.yaml", "handoff: goodbye", "handoff: reception"),
        ("bank.yaml", "cannot sign in, or wants to reset a password", "wants a mortgage"),
        ("orders/agent.yaml", "needs nothing else and is ready to finish", "wants a mortgage"),
        ("northside/agent.yaml", "needs nothing else and is ready to finish", "wants a mortgage"),
    ],
)
def test_an_examples_scenarios_pass_until_a_route_is_broken(agent, right, wrong, monkeypatch):
    path = Path(shutil.copytree(EXAMPLES, "examples"), agent).absolute()
    monkeypatch.chdir(path.parent)

    def failures():
        scenarios = load_scenarios(path.with_suffix(".test.yaml"))
        model = partial(ScriptedModel, verifies_if_it_can, picks_routes=False)
        return [line for each in scenarios for line in tester.run(each, model=model()).failures]

    with FlowTester() as tester:
        assert failures() == []
        path.write_text(path.read_text().replace(right, wrong))
        assert "expected a handoff to" in failures()[0]


@pytest.mark.parametrize("file", ["agent.test.yaml", "reminder.test.yaml"])
def test_the_heating_line_needs_no_model_call(file, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(EXAMPLES, "heating"), "heating"))
    with FlowTester() as tester:
        for scenario in load_scenarios(file):
            model = ScriptedModel(picks_routes=False)
            assert (tester.run(scenario, model=model).failures, model.views) == ([], [])


@pytest.mark.models
def test_the_restaurants_callers_are_served_in_their_language_with_no_model_call():
    with FlowTester() as tester:
        for scenario in load_scenarios(Path(EXAMPLES, "restaurant.test.yaml")):
            model = ScriptedModel(picks_routes=False)
            assert (tester.run(scenario, model=model).failures, model.views) == ([], [])


@pytest.mark.models
async def test_the_examples_pass_on_the_embedded_models():
    files = [str(EXAMPLES / f"{name}.test.yaml") for name in ("clinic", "bank")]
    for arguments in (files, [files[0], "--audio", "-k", "books"]):
        code, output = await segue("test", *arguments)
        assert code == 0, output


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ("{caller: 0042}", "0042 would be read as another number"),
        ("{caller: Hi, userdata: {phone: +15550100123}}", "put quotes around it"),
        ("{caller: Hi, handoff: }", "handoff: has no value"),
        ("{caller: Hi, handoff: BILLING}", "did you mean 'billing'"),
    ],
)
def test_a_turn_that_would_be_misread_is_refused(turn, message):
    write({"turns": ["Hi"]})
    text = f"agent: desk.yaml\nscenarios:\n  - name: one\n    turns: [{turn}]\n"
    Path("desk.test.yaml").write_text(text)
    with pytest.raises(SegueError, match=f"desk.test.yaml:4: .*{message}"):
        load_scenarios("desk.test.yaml")


@pytest.mark.parametrize(
    ("phrase", "said"),
    [("$", "It is $40."), ("退款", "我们会退款给您。"), ("cafe\u0301", "At the caf\xe9.")],
)
def test_a_phrase_is_noticed_however_it_is_written(phrase, said):
    at = log.Position("desk", 1, "front")
    assert list(misses(Turn(never_says=phrase), Happened(said=[said]), at, {}, False))
    assert not list(misses(Turn(never_says=phrase), Happened(said=["No."]), at, {}, False))


async def test_a_client_tool_beside_end_call_ends_the_call(fake):
    agent = {"name": "desk", "tools": {"locate": {}, "bye": {"steps": ["end_call"]}}}
    turn = {"caller": "Bye.", "tool": ["locate", "bye"], "ended": True}
    write({"stubs": {"locate": {"returns": "Here."}}, "turns": [turn]}, agent=agent)
    fake.chat.append(calls_each("locate", "bye"))
    status, output = await segue("test", "desk.test.yaml", **on(fake, "LLM"))
    assert status == 0, output
