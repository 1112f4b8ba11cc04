from urllib.parse import urlencode

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from websockets.exceptions import ConnectionClosed

from tests.providers.fake_service import hears
from tests.server.phone.carrier import ACCOUNT, CALLER, PERSON
from tests.server.phone.helpers import at_rest, bank, in_billing, transferred
from tests.server.phone.telnyx_carrier import API_KEY, PUBLIC_KEY, SETTINGS, Telnyx, sign

pytestmark = pytest.mark.timeout(180)


async def test_a_call_goes_through_a_handoff_to_a_warm_transfer(exchange, ring, fake, receiver):
    server = await exchange(bank({"brief": "A {{userdata.tier}} customer."}), phone=SETTINGS)
    carrier = await in_billing(fake, ring(server, kind=Telnyx))
    await transferred(fake, carrier)
    carrier.outcomes.put_nowait("answered")
    carrier.keys.put_nowait("1")
    ended = await receiver.event("call.ended")
    assert (ended["reason"], ended["contact_key"]) == ("transferred", CALLER)
    assert carrier.dialled == [(PERSON, 20)]
    assert carrier.briefs == [("A gold customer. Press 1 to take the call.", None)]


async def test_it_places_a_call_that_waits_for_the_callee(exchange, ring, fake, api, receiver):
    server = await exchange(bank(greeting="Hi {{vars.who}}."), phone=api.settings | SETTINGS)
    await server.api("POST", "/v1/calls", {"agent_id": "desk", "to": CALLER, "vars": {"who": "Al"}})
    carrier = ring(server, api.requests[0]["Url"], kind=Telnyx, **api.form())
    fake.transcriptions.append(hears("Hello?"))
    await (await carrier.connected()).speak()
    await at_rest(carrier, "Hi Al.")
    await carrier.hang_up()
    assert (await receiver.event("call.ended"))["reason"] == "hung_up"


async def test_only_signed_requests_and_ticketed_streams_get_in(exchange):
    carrier = Telnyx(await exchange(bank(), phone=SETTINGS))
    form = carrier.form
    for headers in (
        {},
        sign(form, age_s=400),
        sign(form | {"From": PERSON}),
        sign(form, key=Ed25519PrivateKey.from_private_bytes(bytes(32))),
        sign(form) | {"telnyx-signature-ed25519": "?a"},
    ):
        assert (await carrier.post(carrier.voice, headers)).status_code == 403
    connect, redirect = await carrier.fetch(carrier.voice)
    for url in (redirect.text.replace("legs=1", "legs=0"), redirect.text.partition("&sig")[0]):
        assert (await carrier.post(url)).status_code == 403
    stream = await carrier.open(connect[0].get("url"), {"ticket": "9999999999.guess"})
    with pytest.raises(ConnectionClosed, match="1008"):
        await stream.socket.recv()


@pytest.mark.services
async def test_the_simulator_and_the_request_agree_with_telnyxs_library(exchange, api):
    from telnyx import AsyncTelnyx
    from telnyx._utils import async_maybe_transform
    from telnyx.lib.webhook_verification import verify_webhook_signature
    from telnyx.types.texml.accounts.call_calls_params import BodyWithURL

    form = {"CallSid": "v3:1", "From": CALLER}
    verify_webhook_signature(urlencode(form), sign(form), PUBLIC_KEY)
    server = await exchange(bank(), phone=api.settings | SETTINGS)
    await server.api("POST", "/v1/calls", {"agent_id": "desk", "to": CALLER})
    own = api.requests[0]
    async with AsyncTelnyx(api_key=API_KEY, base_url=api.url, max_retries=0) as library:
        body = BodyWithURL(
            application_sid=own["ApplicationSid"],
            to=CALLER,
            from_=own["From"],
            url=own["Url"],
            url_method="POST",
            status_callback=own["StatusCallback"],
            status_callback_method="POST",
            timeout=30,
            machine_detection="Disable",
        )
        body = await async_maybe_transform(body, BodyWithURL)  # Its names, as they are sent.
        await library.texml.accounts.calls.calls(ACCOUNT, body=body)
    assert api.requests[1] == own
