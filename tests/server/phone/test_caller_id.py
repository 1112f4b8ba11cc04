import pytest

from segue.server.transports.phone import caller_id
from segue.settings.phone import Phone
from tests.server.phone.carrier import PERSON
from tests.server.phone.helpers import bank, in_billing, transferred

LINE, OFFICE = "+15550100001", "+15550100002"


@pytest.mark.parametrize(
    ("direction", "human", "agent", "setting", "shown"),
    [
        ("inbound", "+447700900123", LINE, OFFICE, None),
        ("inbound", "Anonymous", LINE, None, LINE),
        ("inbound", "+266696687", LINE, None, LINE),
        ("inbound", "", LINE, OFFICE, OFFICE),
        ("inbound", "client:ada", "", OFFICE, OFFICE),
        ("inbound", "sip:ada@example.com", "sip:desk@example.com", None, None),
        ("outbound", "+447700900123", LINE, None, LINE),
    ],
)
def test_a_transfer_names_a_number_only_if_the_callers_will_not_do(
    direction, human, agent, setting, shown
):
    facts = {"direction": direction, "human_phone_number": human, "agent_phone_number": agent}
    assert caller_id.for_transfer(Phone(caller_id=setting), facts) == shown


async def test_a_withheld_caller_is_transferred_from_the_line_that_they_rang(exchange, ring, fake):
    carrier = await in_billing(fake, ring(await exchange(bank()), From="Anonymous", To=LINE))
    await transferred(fake, carrier)
    assert carrier.caller_ids == [LINE]


async def test_so_is_one_whom_no_worker_can_take(exchange, ring):
    hooks = {"on_failure": {"steps": [{"transfer": {"to": PERSON}}]}}
    server = await exchange(bank(hooks=hooks), phone={"caller_id": OFFICE})
    server.hosted.runtime.calls.admission.draining = True
    carrier = ring(server, From="client:ada")
    await carrier.until(lambda: carrier.dialled)
    assert carrier.caller_ids == [OFFICE]
