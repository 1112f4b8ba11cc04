"""A saved call passes on the agent that took it."""

import json
from pathlib import Path

import pytest

from segue.call import inputs
from segue.call.log.end_reasons import EndReason
from segue.errors import SegueError
from segue.scenarios import saved_turns
from segue.scenarios.from_call import scenario_from
from segue.testing import FlowTester, ScriptedModel, load_scenarios
from tests.call.sim import Sim, tool

NUMBERED = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
FETCH = {"url": "https://crm.example", "save": {"userdata.verified": "ok"}}
SLOW = {"announce": "One moment, while I put you through to them."}
SHOP = {
    "name": "shop",
    "greeting": "Hello, this is the shop.",
    "tools": {
        "lookup": {"parameters": NUMBERED, "http": FETCH, "interim": ""},
        "locate": {},
        "bye": {"steps": [{"say": "Goodbye."}, "end_call"]},
    },
    "stages": {
        "front": {
            "tools": ["lookup", "locate"],
            "hooks": {
                "on_silence": {"after_s": 20, "reprompts": 1, "steps": [{"handoff": "help"}]}
            },
            "routes": [
                {"to": "billing", "when": "Bills.", "cancel_on_interruption": True, **SLOW},
                {"to": "help", "when": "Help.", "cancel_on_interruption": False, **SLOW},
                {"to": "vault", "when": "Savings.", "requires": "userdata.verified"},
                {"to": "agent:other", "when": "Complaints."},
            ],
        },
        "billing": {
            "tools": ["lookup", "bye"],
            "hooks": {"on_enter": [{"http": FETCH}]},
            "routes": [{"to": "front", "when": "Anything else."}],
        },
        "help": {
            "hooks": {
                "on_enter": [{"say": "This is the help desk."}],
                "on_silence": {"after_s": 20, "reprompts": 1, "say": "Are you there?"},
            },
            "routes": [{"to": "front", "when": "Anything else."}],
        },
        "vault": {"routes": [{"to": "front", "when": "Anything else."}]},
    },
}
OTHER = {"name": "other", "instructions": "Take complaints."}
WORDS = "Certainly, I can tell you all about that right now."


@pytest.fixture
def tester():
    with FlowTester() as tester:
        yield tester


def saved(sim, *agents):
    files = [Path(f"{agent['name']}.json") for agent in agents or (SHOP, OTHER)]
    for file, agent in zip(files, agents or (SHOP, OTHER), strict=True):
        file.write_text(json.dumps(agent))
    Path("made.yaml").write_text(scenario_from(sim.stored(), "a call"))
    return load_scenarios("made.yaml", files)[0]


def greeted(agent=SHOP, other=OTHER):
    sim = Sim(agent, others=[other])
    sim.wait(3000)
    return sim


def barge_in(sim, words):
    sim.feed(inputs.SoundSustained(sound := sim.sound()))
    sim.wait(200)
    sim.finish(sound, words)


def answered(sim, *replies):
    for reply in replies:
        sim.model(reply)
        sim.wait(4000)


def test_a_pause_in_mid_request(tester):
    sim = greeted()
    sim.speak("I would like to")
    barge_in(sim, "pay my bill.")
    answered(sim, tool("handoff_to_billing"))
    sim.returns({"ok": True})
    answered(sim, WORDS)
    model = ScriptedModel(("handoff_to_billing", {}), WORDS)
    tester.run(saved(sim), model=model).assert_passed()


def test_an_interrupted_handoff(tester):
    sim = greeted()
    sim.speak("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.wait(300)
    barge_in(sim, "No, wait, never mind.")
    answered(sim, WORDS)
    result = tester.run(saved(sim), model=ScriptedModel(("handoff_to_billing", {}), WORDS))
    result.assert_passed()
    assert "  handoff to billing aborted: user_interruption" in result.transcript


@pytest.mark.parametrize("replies", [0, 1])
def test_a_hang_up_before_the_answer(tester, replies):
    sim = greeted()
    sim.speak("My bill.")
    if replies:
        sim.model(tool("handoff_to_billing"))
        sim.wait(300)
    sim.hang_up()
    tester.run(saved(sim), model=ScriptedModel(("handoff_to_billing", {}))).assert_passed()


def test_a_refused_tool_call_leaves_no_stub(tester):
    sim = greeted()
    sim.speak("It is 7.")
    answered(sim, tool("lookup"), tool("lookup", n=7))
    sim.returns({"ok": True})
    answered(sim, tool("handoff_to_vault"), WORDS)
    model = ScriptedModel(("lookup", {}), ("lookup", {"n": 7}), ("handoff_to_vault", {}), WORDS)
    tester.run(saved(sim), model=model).assert_passed()


def test_a_handoff_on_silence(tester):
    sim = greeted()
    sim.speak("Hello there.")
    answered(sim, WORDS)
    sim.wait(20_000)
    answered(sim, "Still there?")
    sim.wait(22_000)
    answered(sim, WORDS)
    scenario = saved(sim)
    tester.run(scenario, model=ScriptedModel(WORDS, "Still there?", WORDS)).assert_passed()
    assert [turn.handoff for turn in scenario.script.turns] == [None, None, ("help",)]


def test_a_chat_that_went_idle_starts_afresh(tester):
    chat = SHOP | {"channel": "text"}
    sim = greeted(chat)
    sim.write("Help.")
    answered(sim, tool("handoff_to_help"), WORDS)
    sim.feed(inputs.HangUp(EndReason.IDLE))
    sim.crash(afresh=True)
    sim.write("Hello again.")
    answered(sim, WORDS)
    scenario = saved(sim, chat)
    assert scenario.script.turns[-1].stage == sim.stage == "front"
    model = ScriptedModel(("handoff_to_help", {}), WORDS, WORDS)
    tester.run(scenario, model=model).assert_passed()
    assert model.views[-1].messages[1].text == "Help."


def test_a_second_agent_is_named_in_the_file_and_in_the_failure(tester):
    sim = greeted()
    sim.speak("A complaint.")
    answered(sim, tool("handoff_to_other"), WORDS)
    replies = ("handoff_to_other", {}), WORDS
    tester.run(saved(sim), model=ScriptedModel(*replies)).assert_passed()
    assert "--agent shop.yaml --agent other.yaml\n" in Path("made.yaml").read_text()
    with pytest.raises(SegueError, match=r"no stage or agent 'other'.*another --agent"):
        saved(sim, SHOP)


def test_a_private_or_redacted_turn_is_said_to_be_lacking(tester):
    stages = SHOP["stages"] | {"help": {"private": True}}
    sim = greeted(private := SHOP | {"stages": stages})
    sim.speak("Help me.")
    answered(sim, tool("handoff_to_help"), WORDS)
    sim.speak("It is 4417.")
    scenario = saved(sim, private)
    assert scenario.script.lacks == (saved_turns.PRIVATE,)
    tester.run(scenario, model=ScriptedModel(("handoff_to_help", {}), WORDS)).assert_passed()

    sim = greeted()
    sim.speak("Look me up.")
    answered(sim, tool("lookup", n=7, card="[redacted]"))
    sim.returns({"ok": True})
    answered(sim, WORDS)
    sim.speak("My card is [redacted].")
    scenario = saved(sim)
    assert scenario.script.lacks == (saved_turns.MASKED_VALUE, saved_turns.MASKED_TURN)
    tester.run(scenario, model=ScriptedModel(("lookup", {"n": 7}), WORDS)).assert_passed()
