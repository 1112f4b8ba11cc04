import pytest

from segue.call import inputs
from tests.call.sim import Sim, desk


@pytest.mark.parametrize(("terminator", "said"), [("*", ["[keypad] 1#2"]), ("", [])])
def test_the_agent_chooses_the_key_that_ends_an_entry(terminator, said):
    sim = Sim(desk() | {"keypad": {"terminator": terminator}})
    for key in "1#2*":
        sim.feed(inputs.KeyPressed(key, 0, 2500))
    assert sim.said("user") == said
    sim.wait(3000)
    assert sim.said("user") == (said or ["[keypad] 1#2*"])
