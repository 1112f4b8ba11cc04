"""Client tools on each kind of transport, and commands that are refused."""

import pytest

from segue.call import effects, events, inputs, log
from segue.call.engine.tools.client import UNAVAILABLE
from segue.call.ports import ToolCall
from tests.call.sim import Sim, desk, tool
from tests.call.step_agents import URL


def both(server_tool, **options):
    """One reply calls the client's `lookup` and the server's `charge`."""
    document = desk()
    document["tools"]["charge"] = server_tool
    document["stages"]["front"]["tools"] = ["lookup", "charge"]
    sim = Sim(document, **options)
    sim.write("Please.")
    sim.model(lookup := tool("lookup"), tool("charge"))
    return sim, lookup


@pytest.mark.parametrize("silent", [True, False])
def test_with_no_client_to_run_a_tool_the_model_is_told_and_answers_once(silent):
    sim, _ = both({"http": URL, "silent": silent}, client_runs_tools=False)
    assert not sim.of(events.ClientCalled) and not sim.open(effects.Generate)
    sim.returns("Paid.")
    assert [message.text for message in sim.views[-1].messages[-2:]] == [UNAVAILABLE, "Paid."]
    sim.model("All done.")
    sim.wait(2000)
    assert (sim.said(), sim.engine.idle, len(sim.views)) == (["All done."], True, 2)


@pytest.mark.parametrize("runs_tools", [True, False])
def test_a_client_tool_beside_end_call_lets_the_call_end(runs_tools):
    sim, lookup = both({"steps": ["end_call"]}, client_runs_tools=runs_tools)
    if runs_tools:
        sim.result(lookup)
        sim.feed(inputs.CreateResponse())
    sim.model("Goodbye.")
    sim.wait(2000)
    assert sim.state.ended == "ended"


def test_no_two_items_share_an_id():
    sim = Sim(desk())
    sim.feed(inputs.AddMessage("user", "Hello.", "message"))
    for name in ("one", "two"):
        sim.feed(inputs.AddToolCall(ToolCall(name, "lookup", "{}"), f"call_{name}"))
    sim.feed(inputs.AddToolResult("one", "Found.", "result"))
    for taken in ("message", "call_two", "result", sim.sound(), log.START):
        for command in (
            inputs.AddToolResult("two", "Found.", taken),
            inputs.AddMessage("user", "Again.", taken),
            inputs.AddToolCall(ToolCall("three", "lookup", "{}"), taken),
        ):
            with pytest.raises(events.Refusal, match="is in use"):
                sim.feed(command)
    sim.feed(inputs.DeleteItem("result"))
    sim.feed(inputs.AddToolResult("two", "Found.", "result"))
    assert sim.engine.call.find("result").call_id == "two"


def test_a_refused_request_leaves_the_next_one_waiting_for_the_servers_tool():
    sim, lookup = both({"http": URL, "silent": True, "interim": ""})
    sim.write("Hello?")
    sim.result(lookup)
    with pytest.raises(events.Refusal, match="in progress"):
        sim.feed(inputs.CreateResponse())
    sim.model("Yes?")
    sim.wait(1000)
    sim.feed(inputs.CreateResponse())
    assert not sim.open(effects.Generate)
    sim.returns("Paid.")
    assert sim.views[-1].messages[2].text == "done"
