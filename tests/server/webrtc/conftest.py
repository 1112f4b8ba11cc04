import ipaddress
from contextlib import AsyncExitStack, aclosing

import pytest
from aioice import ice

from tests.server.webrtc.caller import Caller


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Holds back any datagram or mDNS query that would leave loopback, and fails the test."""
    strays = []

    def is_loopback(address):
        if not (inside := ipaddress.ip_address(address[0]).is_loopback):
            strays.append(address)
        return inside

    send_stun, send_data = ice.StunProtocol.send_stun, ice.StunProtocol.send_data

    def stun(self, message, address):
        if is_loopback(address):
            send_stun(self, message, address)

    async def data(self, payload, address):
        if is_loopback(address):
            await send_data(self, payload, address)

    async def mdns(_):
        strays.append("mDNS")
        raise OSError("No multicast in tests.")

    monkeypatch.setattr(ice.StunProtocol, "send_stun", stun)
    monkeypatch.setattr(ice.StunProtocol, "send_data", data)
    monkeypatch.setattr(ice, "get_or_create_mdns_protocol", mdns)
    yield
    assert strays == []


@pytest.fixture
async def new_caller(serve):
    """Makes peers, which hang up before the servers stop."""
    async with AsyncExitStack() as stack:

        async def make(**options):
            return await stack.enter_async_context(aclosing(Caller(**options)))

        yield make


@pytest.fixture
def dial(new_caller):
    async def connect(server, query="model=desk", key=None, **options):
        caller = await new_caller(**options)
        await caller.dial(server, query, **({"key": key} if key else {}))
        return caller

    return connect
