"""Work is neither repeated nor dropped in silence, whatever happens to the call."""

import pytest

from segue.call import effects, inputs, log
from segue.call.engine.tools.delegates import MAY_HAVE_RUN
from segue.languages.stock import stock_lines
from tests.call.sim import Sim, tool
from tests.call.step_agents import URL, agent, called, last_result
from tests.call.test_delegates import forward, forwarded

POST = {"http": {"url": URL, "body": {}}}


def acting():
    sim = forwarded(acknowledge=False, timeout_s=20)
    (job,) = sim.open(effects.RunDelegate)
    sim.feed(inputs.DelegateActing(job.id))
    return sim, job


def jobs(sim):
    return sum(isinstance(job, effects.RunDelegate) for job in sim.started)


@pytest.mark.parametrize("fault", ["crash", "timeout", "failure"])
def test_a_delegate_that_may_have_acted_is_not_asked_again_until_the_caller_speaks(fault):
    sim, job = acting()
    if fault == "crash":
        sim.crash()
    elif fault == "timeout":
        sim.wait(20_000)
    else:
        sim.answer(job, inputs.Failed(job.id, "down"))
    sim.model(forward("Open one, again."))
    assert (last_result(sim).output, jobs(sim)) == (MAY_HAVE_RUN, 1)
    sim.model("Shall I try again?")
    sim.wait(2000)
    sim.speak("Yes.")
    sim.model(forward("Open one."))
    assert jobs(sim) == 2


def test_a_delegate_that_finished_or_never_acted_may_be_asked_again():
    sim, job = acting()
    sim.answer(job, inputs.DelegateReported(job.id, "Case 7.", "completed"))
    sim.model(forward("Now close it."))
    sim.crash()
    sim.model(forward("Now close it."))
    assert jobs(sim) == 3


def test_every_step_runs_though_the_caller_hangs_up_during_the_first():
    sim = called(agent({"steps": [POST, POST], "timeout_s": 30}))
    sim.feed(inputs.HangUp())
    sim.wait(13_000)
    sim.returns("charged")
    sim.wait(13_000)
    sim.returns("booked")
    assert (last_result(sim).status, sim.state.ended) == ("ok", "hung_up")


def test_a_step_that_never_answers_holds_the_end_only_for_its_timeout():
    sim = called(agent({"steps": [POST], "timeout_s": 30}))
    sim.feed(inputs.HangUp())
    sim.wait(30_000)
    assert (last_result(sim).status, sim.state.ended) == ("unknown", "hung_up")


def test_on_exit_has_the_same_keys_when_a_resumed_call_ends_again():
    hooks = {"on_exit": [POST]}
    sim = Sim(agent(front={"hooks": hooks}, billing={"hooks": hooks}, hooks=hooks))

    def keys_at_hang_up():
        sim.feed(inputs.HangUp())
        keys = [sim.returns(None).key, sim.returns(None).key]
        sim.crash()
        return keys

    front, whole = keys_at_hang_up()
    assert keys_at_hang_up() == [front, whole] and front != whole
    sim.write("My bill.")
    sim.model(tool("handoff_to_billing"))
    assert sim.returns(None).key == front
    billing, again = keys_at_hang_up()
    assert again == whole and billing not in (front, whole)


def test_the_caller_and_the_model_are_told_when_a_hooks_transfer_fails():
    steps = [{"say": "Putting you through."}, {"transfer": "+15550100123"}]
    sim = Sim(agent(front={"hooks": {"on_user_turn_completed": steps}}))
    sim.speak("I can smell gas.")
    sim.wait(3000)
    sim.fail(effects.Dial, "Only a phone call can be transferred.")
    sim.wait(3000)
    assert sim.said() == ["Putting you through.", stock_lines("en").not_put_through]
    assert "could not be put through" in repr(sim.open(effects.Generate)[0].view)
    assert [fact.name for fact in sim.facts(log.HookRan)] == ["on_user_turn_completed"]
