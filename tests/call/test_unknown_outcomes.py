"""A tool that may have acted is not run again until the caller has asked for that."""

import pytest

from segue.call import effects, inputs
from tests.call.sim import tool
from tests.call.step_agents import URL, agent, called, last_result

PAY = {"http": {"url": URL, "method": "POST"}}


def breaks_off(sim):
    (job,) = sim.open(effects.Invoke)
    sim.answer(job, inputs.Failed(job.id, "It broke off.", unknown=True))


def is_repeated(sim):
    sim.model(tool("lookup"))
    return bool(sim.open(effects.Invoke))


@pytest.mark.parametrize("on_error", ["abort", "continue"])
def test_a_request_that_broke_off_waits_for_the_callers_word(on_error):
    sim = called(agent({"steps": [{**PAY, "on_error": on_error}]}, channel="text"))
    breaks_off(sim)
    assert last_result(sim).status == "unknown"
    assert not is_repeated(sim)
    sim.model("Shall I try again?")
    sim.write("Yes.")
    assert is_repeated(sim)


def test_a_later_failure_does_not_make_it_known():
    sim = called(agent({"steps": [{**PAY, "on_error": "continue"}, {"http": URL}]}))
    breaks_off(sim)
    sim.fail(effects.Invoke)
    assert last_result(sim).status == "unknown"


def test_words_said_while_it_ran_are_not_that_word():
    sim = called(agent({**PAY, "timeout_s": 9}, channel="text"))
    sim.write("Is it done yet?")
    sim.model("Not yet.")
    sim.wait(9000)
    assert not is_repeated(sim)


def test_nor_is_a_cough():
    sim = called(agent({**PAY, "timeout_s": 1}))
    sim.wait(1000)
    sim.feed(inputs.SoundSustained(noise := sim.sound()))
    sim.finish(noise, "")
    assert not is_repeated(sim)
