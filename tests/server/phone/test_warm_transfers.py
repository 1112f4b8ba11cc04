import pytest

from segue.languages.stock import stock_lines
from tests.server.phone.carrier import PERSON
from tests.server.phone.helpers import at_rest, bank, in_billing, outcomes, transferred, turns

pytestmark = pytest.mark.timeout(180)

SECOND, THIRD = "+15550100124", "+15550100125"


def answer(carrier, *keys):
    carrier.outcomes.put_nowait("answered")
    for key in keys:
        carrier.keys.put_nowait(key)


async def test_the_numbers_ring_in_turn_until_a_person_accepts(exchange, ring, fake, receiver):
    transfer = {"to": [PERSON, SECOND, THIRD], "brief": "A <{{userdata.tier}}> one & more."}
    carrier = await in_billing(
        fake, ring(await exchange(bank(transfer | {"on_failure": "end_call"})))
    )
    await transferred(fake, carrier)
    carrier.outcomes.put_nowait("busy")
    answer(carrier, None, None)  # Voicemail presses nothing.
    answer(carrier, None, "1")
    assert (await receiver.event("call.ended"))["reason"] == "transferred"
    carrier.outcomes.put_nowait("completed")
    await carrier.task
    assert carrier.done == ["Connect", "Dial", "Dial", "Dial", "bridged", "Hangup"]
    assert carrier.briefs == [("A <gold> one & more. Press 1 to take the call.", None)] * 4
    assert await outcomes(carrier) == ["The line was busy.", "Nobody accepted the call.", None]
    assert [each.get("to") for each in receiver.news] == [PERSON, SECOND, THIRD, None]


async def test_a_refusal_comes_back_to_the_stage_with_one_note(exchange, ring, fake):
    carrier = await in_billing(fake, ring(await exchange(bank({"warm": True}, language="de"))))
    await transferred(fake, carrier)
    answer(carrier, "2")
    await carrier.connected(2)
    await at_rest(carrier, "Okay.")
    lines = stock_lines("de")
    assert carrier.briefs == [(f"{lines.caller_waiting} {lines.press_to_accept}", "de-DE")]
    [note] = await turns(carrier, "system")
    assert "could not be put through" in note and "Nobody accepted" in note


async def test_no_more_numbers_ring_for_a_caller_who_has_left(exchange, ring, fake, receiver):
    carrier = await in_billing(
        fake, ring(await exchange(bank({"to": [PERSON, SECOND], "warm": True})))
    )
    await transferred(fake, carrier)
    carrier.form["CallStatus"] = "completed"
    answer(carrier, None, None)
    assert (await receiver.event("call.ended"))["reason"] == "hung_up"
    assert len(carrier.dialled) == 1 and receiver.kinds == ["call.transferring", "call.ended"]
