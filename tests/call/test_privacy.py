"""Side doors out of a private stage. `test_hostile_model` tries the front ones."""

from segue.call import effects, inputs, log
from segue.call.engine.resume import LOST
from segue.call.ports import Traits
from tests.call.sim import Sim, tool
from tests.call.step_agents import URL, agent

KEEP = {"set_variable": {"userdata.card": "VISA"}}
PRIVATE = {"private": True, "hooks": {"on_enter": [KEEP]}}


def test_an_interim_line_is_not_said_outside_its_stage():
    sim = Sim(agent({"interim": "Charging {{userdata.card}}."}, front=PRIVATE))
    sim.wait(300)
    sim.write("Pay.")
    sim.model(tool("lookup"), tool("handoff_to_billing"))
    sim.wait(5000)
    assert sim.stage == "billing"
    assert "VISA" not in repr(sim.stored())


def test_a_made_up_tools_name_is_not_stored():
    sim = Sim(agent(front={"private": True}))
    sim.write("It is VISA.")
    sim.model(tool("charge_VISA"))
    assert "VISA" not in repr(sim.stored())


def test_the_agents_own_hooks_do_not_read_private_userdata():
    post = [{"http": URL}]
    hooks = {"on_exit": post, "on_silence": {"reprompts": 0, "steps": post}}
    sim = Sim(agent(front=PRIVATE, hooks={**hooks, "on_failure": {"steps": post}}))
    sim.wait(11_000)
    scopes = [sim.returns(None).scope]
    sim.write("Hello.")
    sim.fail(effects.Generate)
    scopes.append(sim.returns(None).scope)
    sim.feed(inputs.HangUp())
    scopes.append(sim.returns(None).scope)
    assert [scope["userdata"] for scope in scopes] == [{}] * 3


def test_what_the_agents_on_enter_writes_is_not_lost_in_a_private_first_stage():
    sim = Sim(agent(front=PRIVATE, hooks={"on_enter": [{"set_variable": {"userdata.tier": 1}}]}))
    assert sim.state.userdata == {"tier": 1}
    assert sim.engine.call.scope()["userdata"] == {"tier": 1, "card": "VISA"}


def test_the_agents_hook_can_still_take_the_call_out_of_one():
    sim = Sim(agent(front=PRIVATE, hooks={"on_enter": [{"handoff": "billing"}]}))
    assert (sim.stage, sim.state.private_userdata) == ("billing", {})


def test_an_old_private_value_does_not_hide_a_newer_shared_one():
    front = {"private": True, "tools": ["lookup"]}
    billing = {
        "hooks": {"on_enter": [{"set_variable": {"userdata.ok": False}}, {"handoff": "front"}]}
    }
    grant = {"steps": [{"set_variable": {"userdata.ok": True}}, {"handoff": "billing"}]}
    sim = Sim(agent(grant, front=front, billing=billing))
    sim.write("Go.")
    sim.model(tool("lookup"))
    assert (sim.stage, sim.engine.call.scope()["userdata"]) == ("front", {"ok": False})


def test_after_a_crash_the_next_stage_does_not_ask_for_private_words_again():
    sim = Sim(agent(front={"private": True}))
    sim.speak("It is VISA.")
    sim.model(tool("handoff_to_billing"))
    sim.crash()
    (job,) = sim.open(effects.Generate)
    assert (sim.stage, LOST in repr(job.view)) == ("billing", False)


def test_a_sound_that_passes_through_a_private_stage_is_private():
    billing = {
        "private": True,
        "hooks": {"on_enter": [{"handoff": {"to": "front", "delay_ms": 99}}]},
    }
    sim = Sim(agent(route={"delay_ms": 500}, billing=billing), Traits())
    sim.speak("My bill.")
    sim.model(tool("handoff_to_billing"))
    sim.feed(inputs.SoundSustained(sound := sim.sound()))
    sim.wait(1000)
    sim.feed(inputs.InterimTranscript(sound, "It is VISA."))
    assert len(sim.facts(log.HandoffCompleted)) == 2
    assert "VISA" not in repr(sim.views)
