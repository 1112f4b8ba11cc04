import json

import pytest
from websockets.exceptions import InvalidStatus

from segue.server.transports.phone import carrier as shared
from tests.server.phone.carrier import PUBLIC, VOICE, Carrier, sign
from tests.server.phone.helpers import at_rest


async def offer(carrier):
    """The address and the parameters of the stream that a new call is offered."""
    noun = (await carrier.fetch(VOICE))[0].find("Stream")
    return noun.get("url"), {each.get("name"): each.get("value") for each in noun}


async def refused(stream):
    await stream.run()
    return (stream.socket.close_code, stream.audio) == (1008, b"")


async def test_only_the_carriers_signature_is_taken(exchange):
    carrier = Carrier(server := await exchange({}))
    form = carrier.form
    for name in ("voice", "next?call=x", "answered?call=x&transfer=1", "status"):
        url = f"{PUBLIC}/phone/twilio/{name}"
        for headers in (
            {},
            {"Authorization": "Bearer test-key"},
            {"X-Twilio-Signature": "é".encode()},
            sign(url, form, "another token"),
            sign(url, form | {"From": "+15550100009"}),
            sign(url + "&agent=other", form),
            sign(carrier.local(url), form),
        ):
            assert (await carrier.post(url, headers)).status_code == 403
    assert (await carrier.post(VOICE, Padding="x" * 70_000)).status_code == 413
    assert (await carrier.post(VOICE, CallSid="")).status_code == 400
    assert not await server.hosted.runtime.store.calls.page(1)

    with_port = sign(VOICE.replace(".com", ".com:443"), form)
    assert (await carrier.post(VOICE, with_port)).status_code == 200
    assert (await carrier.fetch(VOICE + "?agent=d%65sk&x=a+b", CallerName="Zoë & +")).pop().text
    assert len(await server.hosted.runtime.store.calls.page(9)) == 1, "a repeat is the same call"


async def test_without_a_token_nothing_is_signed(exchange):
    carrier = Carrier(await exchange({}, phone={"auth_token": None}))
    reply = await carrier.post(VOICE, sign(VOICE, carrier.form, ""))
    assert (reply.status_code, "phone.auth_token" in reply.text) == (403, True)


async def test_without_a_public_url_the_requests_own_is_signed(exchange):
    server = await exchange({}, public_url=None)
    form, path = {"CallSid": "CA1"}, "/phone/twilio/voice"
    reply = await server.http("POST", path, None, sign(server.url + path, form), data=form)
    assert f'url="{server.url.replace("http", "ws")}/phone/twilio/stream/' in reply.text


async def test_a_stream_needs_the_signature_and_its_own_ticket_once(exchange, monkeypatch):
    server = await exchange({"greeting": "Hi."})
    carrier, other = Carrier(server), Carrier(server)
    (url, ticket), (other_url, other_ticket) = await offer(carrier), await offer(other)
    for headers in ({}, sign(other_url)):
        with pytest.raises(InvalidStatus, match="403"):
            await carrier.open(url, ticket, headers)
    for wrong in ({}, other_ticket, {"ticket": "9" * 5000}, {"ticket": "².é"}):
        assert await refused(await carrier.open(url, wrong))
    assert await refused(await other.open(url, ticket))
    linear = {"encoding": "audio/l16", "sampleRate": 16000}
    assert await refused(await carrier.open(url, ticket, mediaFormat=linear))

    stream = await carrier.open(url, ticket, sign(url + "/"))
    assert json.loads(await stream.socket.recv())["event"] == "media"
    [line] = server.hosted.runtime.calls.live.values()
    assert await refused(await carrier.open(url, ticket))
    assert not line.closed.is_set(), "a refused stream leaves the live one alone"
    stream.drop()

    monkeypatch.setattr(shared, "TICKET_S", -1)
    late = Carrier(server)
    assert await refused(await late.open(*await offer(late)))


async def test_a_bad_message_costs_the_stream_but_not_the_call(exchange, ring):
    carrier = ring(await exchange({"greeting": "Hi."}))
    bad = [
        "[" * 5000,
        b"\0",
        json.dumps({"event": "media", "media": {"payload": "a"}}),
        " " * 70_000,
    ]
    for number, message in enumerate(bad, 1):
        await carrier.connected(number)
        await at_rest(carrier, "Hi.")
        await carrier.stream.send("something_new")
        await carrier.stream.send("mark", name="never sent")
        await carrier.stream.socket.send(message)
    await carrier.connected(5)
    await at_rest(carrier, "Hi.")


async def test_a_socket_cannot_take_a_phone_call(exchange, ring):
    carrier = ring(await exchange({"greeting": "Hi."}))
    await at_rest(carrier, "Hi.")
    with pytest.raises(InvalidStatus, match="409"):
        await carrier.server.call(extra_query={"agent_session_id": carrier.id})


async def test_a_flood_of_messages_closes_the_stream(exchange, ring, caplog):
    carrier = ring(await exchange({}, limits={"events_per_s": 1}))
    stream = await carrier.connected()
    for _ in range(200):
        await stream.send("mark", name="never sent")
    await carrier.connected(2)
    assert "limits.events_per_s" in caplog.text
