"""The server's end of a peer connection: its addresses, its tracks and its answer."""

import asyncio
import ipaddress
import socket
from typing import Any

from aiortc import (
    MediaStreamTrack,
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpCodecCapability,
    RTCRtpSender,
    RTCSessionDescription,
)
from aiortc.jitterbuffer import JitterBuffer

from segue.server.errors import ApiError
from segue.server.transports.webrtc.events import EventSocket
from segue.server.transports.webrtc.offer import bad_offer, read_offer
from segue.server.transports.webrtc.tracks import AudioTrack, VideoTrack
from segue.settings import Settings
from segue.settings.webrtc import WebRtc

REORDER_PACKETS = 8

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Peer:
    """Holds the connection and its tracks. It tells `events` of the data channel, and of a drop."""

    def __init__(self, settings: Settings, events: EventSocket) -> None:
        self.events, self.audio = events, AudioTrack()
        self.video: VideoTrack | None = None
        self.microphone: MediaStreamTrack | None = None
        self._settings = settings
        # Given no list at all, aiortc would use a public STUN server.
        self._connection = RTCPeerConnection(RTCConfiguration(_ice_servers(settings.webrtc)))
        self._connection.on("datachannel", events.attach)
        self._connection.on("track", self._on_track)
        self._connection.on("connectionstatechange", self._on_state)

    async def answer(self, sdp: str, *, video: bool) -> str:
        connection, events = self._connection, self.events
        address = await _media_address(self._settings)
        offer = await asyncio.to_thread(read_offer, sdp, loopback=address.is_loopback)
        events.message_bytes, events.expects_channel = offer.message_bytes, offer.has_channel
        audio = connection.addTransceiver(self.audio)
        audio.setCodecPreferences(_codecs("audio", "opus"))
        # aiortc's own buffer delays every packet by 60 ms more, to smooth a playback that Segue
        # does not do. This one waits only for a packet that is out of order.
        vars(audio.receiver)["_RTCRtpReceiver__jitter_buffer"] = JitterBuffer(REORDER_PACKETS)
        if video and offer.takes_video:
            self.video = VideoTrack()
            sending = connection.addTransceiver(self.video, "sendonly")
            sending.setCodecPreferences(_codecs("video", "VP8", "rtx"))
            # aiortc tells only its own encoder when a client has lost the picture.
            vars(sending.sender)["_send_keyframe"] = self.video.request_keyframe
        try:
            await connection.setRemoteDescription(RTCSessionDescription(offer.sdp, "offer"))
            for transceiver in connection.getTransceivers():
                if transceiver.sender.track is None and not transceiver.stopped:
                    transceiver.direction = "inactive"  # A caller's camera is not decoded.
            answer = await connection.createAnswer()
        except Exception as error:  # aiortc has no one error for an offer that it cannot take.
            raise bad_offer(str(error)[:200] or "a section is incomplete") from None
        if not address.is_unspecified:
            gather_only_on(connection, address)
        await connection.setLocalDescription(answer)
        if "a=candidate:" not in connection.localDescription.sdp:
            raise ApiError(500, f"No UDP port could be opened on {address}. See webrtc.host.")
        return connection.localDescription.sdp

    async def connected(self) -> bool:
        """Wait for the client, and for its data channel if it offered one."""
        events = self.events
        waits = [asyncio.create_task(each.wait()) for each in (events.opened, events.ended)]
        try:
            limit = self._settings.webrtc.connect_s
            await asyncio.wait(waits, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        return events.opened.is_set() and not events.ended.is_set()

    async def aclose(self) -> None:
        await self._connection.close()

    def _on_track(self, track: MediaStreamTrack) -> None:
        if track.kind == "audio":
            self.microphone = track

    def _on_state(self) -> None:
        state = self._connection.connectionState
        if state in ("failed", "closed"):
            self.events.disconnect()
        elif state == "connected" and not self.events.expects_channel:
            self.events.opened.set()


def gather_only_on(connection: RTCPeerConnection, address: Address) -> None:
    """aioice has no setting for this: it takes every interface but loopback."""
    transports = [each.sender.transport for each in connection.getTransceivers()]
    if connection.sctp:
        transports.append(connection.sctp.transport)
    for transport in set(transports):
        _restrict(transport.transport._connection, address)


def _restrict(ice: Any, address: Address) -> None:
    gather = ice.get_component_candidates

    async def gather_here(component: int, addresses: list[str]) -> list[Any]:
        found = await gather(component, [str(address)])
        if address.is_loopback:
            return [each for each in found if ipaddress.ip_address(each.host).is_loopback]
        return list(found)

    ice.get_component_candidates = gather_here


async def _media_address(settings: Settings) -> Address:
    host = settings.webrtc.host or settings.host or "0.0.0.0"
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, 0, family=family)
    except OSError:
        raise ApiError(500, f"webrtc.host: '{host}' has no address.") from None
    return ipaddress.ip_address(found[0][4][0])


def _codecs(kind: str, *names: str) -> list[RTCRtpCodecCapability]:
    return [each for each in RTCRtpSender.getCapabilities(kind).codecs if each.name in names]


def _ice_servers(settings: WebRtc) -> list[RTCIceServer]:
    servers = [RTCIceServer(settings.stun_url)] if settings.stun_url else []
    if settings.turn_url and settings.turn_password:
        password = settings.turn_password.get_secret_value()
        servers.append(RTCIceServer(settings.turn_url, settings.turn_username, password))
    return servers
