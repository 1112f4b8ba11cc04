"""Checks a client's SDP offer, and takes out the addresses that the server must not contact."""

import ipaddress
from collections import Counter
from dataclasses import dataclass

from aiortc.sdp import MediaDescription, SessionDescription

from segue.server.errors import ApiError
from segue.server.transports.webrtc.events import DEFAULT_MESSAGE_BYTES

MAX_OFFER_CHARACTERS = 65536
MAX_CANDIDATES = 32
MIN_MESSAGE_BYTES, MAX_MESSAGE_BYTES = 1024, 262144


@dataclass(frozen=True)
class Offer:
    sdp: str
    takes_video: bool
    has_channel: bool
    message_bytes: int


def bad_offer(cause: str) -> ApiError:
    return ApiError(400, f"The SDP offer cannot be used: {cause}.", "invalid_offer")


def read_offer(text: str, *, loopback: bool) -> Offer:
    if len(text) > MAX_OFFER_CHARACTERS:
        raise bad_offer(f"it is longer than the limit of {MAX_OFFER_CHARACTERS:,} characters")
    if not text.lstrip().startswith("v=0"):
        raise bad_offer("it should begin with v=0" if text.strip() else "it is empty")
    sdp = _without_unsafe_candidates(text.strip(), loopback)
    try:
        description = SessionDescription.parse(sdp)
    except Exception as error:  # The parser fails in many ways on text that is not SDP.
        raise bad_offer(f"a line is malformed ({str(error)[:200] or 'in an m= section'})") from None
    media = description.media
    for kind, count in Counter(each.kind for each in media).items():
        if kind not in ("audio", "video", "application") or count > 1:
            raise bad_offer("it may have one section each for audio, video and a data channel")
    sections = {each.kind: each for each in media if each.port or each.bundle_only}
    if "audio" not in sections:
        raise bad_offer("it has no audio section")
    mids = {each.rtp.muxId for each in media if each.rtp.muxId}
    if len(mids) < len(media) or any(set(group.items) - mids for group in description.group):
        raise bad_offer("each section needs its own a=mid, and a=group may name only those")
    for kind, section in sections.items():
        if not (section.dtls and section.dtls.fingerprints):
            raise bad_offer(f"its {kind} section lacks a=fingerprint or a=setup")
    if not _has_codec(sections["audio"], "audio/opus"):
        raise bad_offer("its audio section does not offer Opus")
    video, channel = sections.get("video"), sections.get("application")
    size = DEFAULT_MESSAGE_BYTES
    if channel and channel.sctpCapabilities:
        size = min(channel.sctpCapabilities.maxMessageSize or MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES)
    if size < MIN_MESSAGE_BYTES:
        raise bad_offer(f"its max-message-size is under {MIN_MESSAGE_BYTES}")
    receives = video and video.direction not in ("sendonly", "inactive")
    takes_video = bool(video and receives and _has_codec(video, "video/vp8"))
    return Offer(sdp, takes_video, channel is not None, size)


def _has_codec(section: MediaDescription, mime_type: str) -> bool:
    return any(each.mimeType.lower() == mime_type for each in section.rtp.codecs)


def _without_unsafe_candidates(text: str, loopback: bool) -> str:
    """The server sends checks to each candidate, so an offer could aim it at a private network.

    A client on such a network is still found, when its own checks arrive. For that, the list of
    candidates is left open.
    """
    lines, kept = [], 0
    for line in text.splitlines():
        if line.startswith("m="):
            kept = 0
        if line.startswith("a=candidate"):
            if kept == MAX_CANDIDATES or not _may_contact("".join(line.split()[4:5]), loopback):
                continue
            kept += 1
        if not line.startswith("a=end-of-candidates"):
            lines.append(line)
    return "\r\n".join([*lines, ""])


def _may_contact(host: str, loopback: bool) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:  # A name would be looked up by multicast.
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback if loopback else address.is_global and not address.is_multicast
