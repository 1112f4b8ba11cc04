"""Which addresses a request from an agent's definition may reach."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from segue.errors import SegueError
from segue.settings.tools import Allowance, Tools

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Awaitable[Sequence[str]]]

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Python calls some of these global: protocol assignments, 6to4 and Teredo, and Azure's host agent.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "2002::/16", "2001::/32", "168.63.129.16")))


class Refused(SegueError):
    """The operator's settings do not allow the address."""


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(each[4][0]) for each in found]


class AddressGuard:
    def __init__(self, settings: Tools, resolver: Resolver = system_resolver) -> None:
        self._allowed = [Allowance.read(entry) for entry in settings.allow]
        self._public = settings.public
        self._resolver = resolver

    async def addresses(self, host: str, port: int) -> list[str]:
        """The host's allowed addresses. Connect to these: a second lookup may give others."""
        places = [each.place for each in self._allowed if each.port in (None, port)]
        networks = [place for place in places if not isinstance(place, str)]
        named = any(_matches(host, place) for place in places if isinstance(place, str))
        # Skip a lookup that cannot succeed: a DNS query can itself leak data.
        found = await self._find(host) if self._public or named or networks else []
        allowed = [
            str(address)
            for address in found
            if any(address in network for network in networks)
            or (named and not address.is_link_local)
            or (self._public and _is_public(address))
        ]
        if not allowed:
            raise Refused(
                f"The address {host}:{port} is not allowed. The operator can add it to "
                "`allow` under [tools] in the settings."
            )
        return list(dict.fromkeys(allowed))

    async def _find(self, host: str) -> list[Address]:
        try:
            found = [ip_address(host)]
        except ValueError:
            try:
                found = [ip_address(each) for each in await self._resolver(host)]
            except (OSError, ValueError):
                raise SegueError(f"The host {host} was not found.") from None
        return [getattr(address, "ipv4_mapped", None) or address for address in found]


def _matches(host: str, pattern: str) -> bool:
    host = host.lower().rstrip(".")
    return host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern


def _is_public(address: Address) -> bool:
    if address in _NAT64:
        address = IPv4Address(address.packed[-4:])
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    special = any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not address.is_multicast and not special
