import asyncio
import re
import sys

import psutil
import pytest
from aioice import stun
from aiortc.sdp import SessionDescription

from segue.errors import SegueError
from segue.server.transports.webrtc.offer import read_offer
from segue.settings import load_settings
from tests.call.sim import desk
from tests.server.webrtc.caller import PATH, SDP, eventually

pytestmark = pytest.mark.timeout(120)


def candidates(sdp):
    return {(c.ip, c.port) for m in SessionDescription.parse(sdp).media for c in m.ice_candidates}


def open_ports():
    return {each.laddr.port for each in psutil.Process().net_connections("udp")}


def post(server, offer, **options):
    return server.http("POST", f"{PATH}?model=desk", headers=SDP, content=offer, **options)


async def test_a_bad_offer_gets_its_cause_and_holds_nothing(serve, new_caller):
    server = await serve(desk())
    good = await (await new_caller()).offer()
    before = open_ports()

    def without(start):
        return re.sub(f"(?m)^{start}.*\n", "", good)

    for offer, cause in [
        ("", "empty"),
        ('{"sdp": "v=0"}', "v=0"),
        (b"\xff\xfe\x00", "v=0"),
        ("v=0\r\n", "no audio section"),
        ("v=0\r\nm=audio nine\r\n", "malformed"),
        (good + "a=x\r\n" * 20_000, "limit"),
        (good + good[good.index("m=audio") :], "one section each"),
        (good.replace("opus", "other"), "Opus"),
        (without("a=fingerprint"), "fingerprint"),
        (without("a=ice-pwd"), "password"),
        (without("a=rtcp-mux"), "RTCP mux"),
        (re.sub(r"max-message-size:\d+", "max-message-size:5", good), "max-message-size"),
    ]:
        reply = await post(server, offer)
        error = reply.json()["error"]
        assert (reply.status_code, error["code"]) == (400, "invalid_offer")
        assert cause in error["message"]
    for form, cause in [
        ({"session": "{}"}, "empty"),
        ({"sdp": good, "session": "{"}, "session is not valid JSON"),
        ({"sdp": good, "session": "[1]"}, "session"),
        ({"sdp": good, "session": '{"colour": 1}'}, "session.colour"),
        ({"sdp": good, "extra": "1"}, "extra"),
    ]:
        files = {name: (None, text) for name, text in form.items()}
        reply = await server.http("POST", f"{PATH}?model=desk", files=files)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (400, True)
    await eventually(lambda: not server.hosted.runtime.calls.admission.taken)
    assert open_ports() <= before
    saved = "\ufeff" + good.replace("\r\n", "\n").strip()
    assert (await post(server, saved)).status_code == 201


async def test_no_missing_line_is_a_server_error(serve, new_caller):
    server = await serve(desk(channel="video"), webrtc={"connect_s": 0.01})
    lines = (await (await new_caller(video=True)).offer()).splitlines(keepends=True)
    for kind in {re.split("[: ]", line)[0] for line in lines}:
        offer = "".join(line for line in lines if re.split("[: ]", line)[0] != kind)
        assert (await post(server, offer)).status_code in (201, 400), kind


async def test_an_abandoned_offer_frees_its_port_and_leaves_its_token(serve, new_caller):
    server = await serve(desk(), webrtc={"connect_s": 0.3}, limits={"max_calls": 1})
    made = await server.api("POST", "/v1/calls/token", {"agent_id": "desk"})
    token, caller = made["participant_token"], await new_caller()
    offer = await caller.offer()
    await caller.aclose()
    ((address, port),) = candidates((await post(server, offer, key=token)).text)
    assert address == "127.0.0.1"
    await eventually(lambda: not server.hosted.runtime.calls.admission.taken)
    assert port not in open_ports()
    assert (await server.api("GET", "/v1/calls"))["items"] == []
    assert (await server.call(key=token)).events[0]["session"]["id"] == made["session_id"]


async def test_a_waiting_offer_counts_as_a_call_until_the_next_replaces_it(serve, new_caller):
    server = await serve(desk(), webrtc={"connect_s": 100}, limits={"max_calls": 1})
    token = (await server.api("POST", "/v1/calls/token", {"agent_id": "desk"}))["participant_token"]
    offer = await (await new_caller()).offer()
    ((_, port),) = candidates((await post(server, offer, key=token)).text)
    assert (await post(server, offer)).json()["error"]["code"] == "worker_full"
    await (await new_caller()).dial(server, "", key=token)
    await eventually(lambda: port not in open_ports())


async def test_only_addresses_that_are_safe_to_contact_are_kept(new_caller):
    """The offer is only read here, so nothing is sent to any of them."""
    hosts = ["10.0.0.5", "169.254.0.9", "::ffff:10.0.0.5", "224.0.0.251", "a.local", "8.8.4.4"]
    added = "".join(f"a=candidate:1 1 udp 1 {host} 9 typ host\r\n" for host in hosts)
    offer = (await (await new_caller()).offer()).replace("a=end-of", added + "a=end-of")
    for loopback, kept in [(True, "127.0.0.1"), (False, "8.8.4.4")]:
        assert {ip for ip, _ in candidates(read_offer(offer, loopback=loopback).sdp)} == {kept}


async def test_the_operators_stun_and_turn_servers_are_asked(serve, new_caller):
    asked = []

    class Refuser(asyncio.DatagramProtocol):
        def datagram_received(self, data, address):
            request = stun.parse_message(data)
            asked.append(request.message_method)
            reply = stun.Message(request.message_method, stun.Class.ERROR, request.transaction_id)
            reply.attributes["ERROR-CODE"] = (403, "Forbidden")
            listening.sendto(bytes(reply), address)

    loop = asyncio.get_running_loop()
    listening, _ = await loop.create_datagram_endpoint(Refuser, ("127.0.0.1", 0))
    at = f"127.0.0.1:{listening.get_extra_info('sockname')[1]}"
    servers = {"stun_url": f"stun:{at}", "turn_url": f"turn:{at}"}
    server = await serve(desk(), webrtc=servers | {"turn_username": "u", "turn_password": "p"})
    await (await new_caller()).dial(server, "model=desk")
    listening.close()
    assert set(asked) == {stun.Method.BINDING, stun.Method.ALLOCATE}


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("STUN_URL", "http://a", "webrtc.stun_url"), ("TURN_URL", "turn:a", "turn_password")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"SEGUE_WEBRTC_{name}", value)
    with pytest.raises(SegueError, match=cause):
        load_settings()


async def test_without_the_extra_an_offer_says_what_to_install(serve, monkeypatch):
    server = await serve(desk())
    for name in ("connection", "peer"):
        monkeypatch.delitem(sys.modules, f"segue.server.transports.webrtc.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "aiortc", None)
    reply = await post(server, "v=0")
    assert (reply.status_code, "'.[webrtc]'" in reply.text) == (501, True)
