"""Side doors out of a private stage. `test_hostile_model` tries the front ones."""

import pytest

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


def test_a_private_answer_that_a_crash_cuts_off_does_not_leave_silence():
    sim = Sim(agent(front={"private": True}))
    sim.speak("It is VISA.")
    sim.model("A long answer, which is still being said.")
    sim.crash()
    (job,) = sim.open(effects.Generate)
    assert LOST in repr(job.view)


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


def entering_billing(**route):
    route = {"announce": "Please have your card ready.", **route}
    other = {"name": "billing", "stages": {"billing": {"private": True}}}
    sim = Sim(agent(route=route, billing={"private": True}), others=[other])
    sim.write("Pay.")
    sim.model(tool("handoff_to_billing"))
    assert sim.stage == "front"
    return sim


@pytest.mark.parametrize("how", ["spoken", "typed", "keyed"])
def test_words_over_the_announcement_belong_to_the_private_target(how):
    sim = entering_billing(delay_ms=5000)
    if how == "spoken":
        sim.speak("It is 4111.")
    elif how == "typed":
        sim.feed(inputs.AddMessage("user", "It is 4111."))
    else:
        for key in "4111#":
            sim.feed(inputs.KeyPressed(key, 0, 2500))
    assert sim.stage == "front"
    sim.wait(6000)
    assert "4111" not in repr(sim.stored())
    assert ["4111" in repr(view) for view in sim.views if "FRONT" in view.instructions] == [False]
    assert sim.stage == "billing" and "4111" in repr(sim.views[-1])


def test_they_stay_private_if_the_caller_then_hangs_up():
    sim = entering_billing(delay_ms=5000)
    sound = sim.sound()
    sim.feed(inputs.HangUp())
    sim.finish(sound, "It is 4111.")
    assert sim.state.ended and "4111" not in repr(sim.stored())


@pytest.mark.parametrize("crashes", [1, 2])
@pytest.mark.parametrize("dropped", [False, True])
@pytest.mark.parametrize("to", ["billing", "agent:billing"])
def test_they_stay_private_when_a_crash_or_a_dropped_line_aborts_the_handoff(crashes, dropped, to):
    sim = entering_billing(delay_ms=5000, to=to)
    if dropped:
        sim.hang_up()
    for _ in range(crashes):
        sim.crash()
    sim.speak("It is 4111.")
    assert sim.stage == "front" and "4111" not in repr([sim.stored(), sim.views])
    sim.model(tool("handoff_to_billing"))
    sim.wait(9000)
    assert sim.stage == "billing" and "4111" in repr(sim.views[-1])


def test_they_stay_private_when_the_guard_closes_until_the_agent_has_said_so():
    sim = entering_billing(delay_ms=5000, requires="not userdata.closed")
    sim.engine.call.record(log.UserdataSet({"closed": True}))
    sim.wait(4500)
    sound = sim.sound()
    sim.wait(1000)
    assert sim.facts(log.HandoffAborted)
    sim.finish(sound, "It is 4111.")
    assert "4111" not in repr([sim.stored(), sim.views])
    sim.model("Billing is closed.")
    sim.wait(5000)
    sim.speak("Then my address.")
    assert "Then my address." in repr(sim.stored())


@pytest.mark.parametrize("how", ["speak", "write"])
def test_words_that_call_the_handoff_off_are_for_the_stage_that_keeps_the_call(how):
    sim = entering_billing(cancel_on_interruption=True)
    getattr(sim, how)("No, my address first.")
    assert sim.stage == "front" and sim.views[-1].messages[-1].text == "No, my address first."
    assert "my address" in repr(sim.stored())
