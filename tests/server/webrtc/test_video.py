import asyncio
import statistics

import numpy as np
import pytest
from aiortc.codecs import vpx

from segue.avatar.embedded import EmbeddedFace
from segue.providers import AvatarFrame, Pcm
from tests.call.sim import desk
from tests.providers.fake_service import Answer, calls, says, tone
from tests.server.webrtc.caller import eventually

pytestmark = [pytest.mark.services, pytest.mark.timeout(120)]

LIP_LIMIT_S = 0.08


def mouth_is_open(frame):
    """The throat is darker than the lips, and the teeth are brighter than the skin."""
    luma = frame.to_ndarray()[280:318, 222:258]
    return np.count_nonzero((luma < 75) | (luma > 215)) > 40


def bursts(count):
    sound = tone(0.25).parts[0]
    return Answer([(sound + bytes(len(sound))) * count], content_type="audio/pcm")


def rises(series):
    pairs = zip(series[1:], series, strict=False)
    return [at for (at, now), (_, before) in pairs if now and not before]


async def shown_after(call, at):
    await eventually(lambda: sum(time > at for time, _ in call.pictures) > 5)
    return [seen for time, seen in call.pictures if time > at]


async def test_the_lips_keep_time_through_a_handoff_and_stop_when_interrupted(serve, fake, dial):
    call = await dial(await serve(desk(channel="video")), video=True, look=mouth_is_open)
    assert sorted(call.tracks) == ["audio", "video"]
    fake.chat += [calls("handoff_to_billing"), says("Which bill?"), says("Let me see.")]
    fake.speech += [bursts(4), tone(12)]
    await call.write("About my bill.")
    await call.until("output_audio_buffer.stopped")
    assert call.of("session.handoff.completed")
    await call.hears(0.2)
    sounding = [(at, level > 1000) for at, level in call.levels]
    for shown_at, is_open in call.pictures:
        if shown_at < sounding[-1][0]:
            assert is_open in [loud for at, loud in sounding if abs(at - shown_at) <= LIP_LIMIT_S]
    openings = rises(call.pictures)
    offsets = [min(abs(at - each) for each in openings) for at in rises(sounding)]
    assert len(offsets) >= 4
    assert statistics.median(offsets) <= LIP_LIMIT_S

    await call.write("The last one.")
    await eventually(lambda: call.pictures[-1][1] and call.loud()[-1] > sounding[-1][0])
    await call.send("response.cancel")
    await call.until("output_audio_buffer.cleared")
    await call.hears(0.4)
    assert not any(await shown_after(call, call.loud()[-1] + LIP_LIMIT_S))
    assert not call.of("warning")


async def test_a_video_agent_speaks_where_it_cannot_be_seen(serve, dial):
    server = await serve(desk(channel="video"))
    for call in (await server.call(), await dial(server)):
        await call.write("Hello.")
        assert await call.answer() == "Okay."
    await eventually(call.loud)
    assert call.tracks == ["audio"]


async def test_a_client_that_lost_the_picture_gets_a_whole_one(serve, dial, monkeypatch):
    keyframes, decode = [], vpx.Vp8Decoder.decode

    def noting(decoder, frame):
        keyframes.append(vpx.vp8_is_keyframe(frame.data))
        return decode(decoder, frame)

    monkeypatch.setattr(vpx.Vp8Decoder, "decode", noting)
    call = await dial(await serve(desk(channel="video")), video=True)
    await shown_after(call, 0)
    receiver, asked_at = call.peer.getReceivers()[1], len(keyframes)
    await receiver._send_rtcp_pli(receiver.getSynchronizationSources()[0].source)
    await eventually(lambda: any(keyframes[asked_at:]))
    assert keyframes.index(True, asked_at) < 150  # The next that comes unasked is later.


async def test_an_avatar_that_the_server_lacks_is_replaced(serve, dial):
    agent = desk(channel="video", avatar={"provider": "anam", "avatar_id": "a"})
    call = await dial(await serve(agent), video=True, look=lambda frame: frame.width)
    warning = (await call.until("warning"))["warning"]
    assert (warning["code"], "'anam'" in warning["message"]) == ("avatar_substituted", True)
    assert set(await shown_after(call, 0)) == {480}


class Distant:
    """Gives speech back a second late, at its own rate and a little short, in white frames."""

    made = None

    def __init__(self, keys, fails=None):
        Distant.made, self.keys, self.fails, self.closed = self, keys, fails, False
        self.pieces, self.count = [], 0

    def speak(self, speech):
        if self.fails == "speak":
            raise OSError("The service has gone.")
        samples = speech.at(16000).samples[:-1]
        due = self.count + 10
        self.pieces += [(due, samples[at : at + 1600]) for at in range(0, len(samples), 1600)]

    def clear(self):
        self.pieces = []

    def set_listening(self, listening):
        pass

    async def frames(self):
        try:
            while not (self.fails == "frames" and self.pieces):
                self.count += 1
                due = self.pieces and self.pieces[0][0] <= self.count
                speech = Pcm(self.pieces.pop(0)[1], 16000) if due else None
                yield AvatarFrame(np.full((64, 96, 3), 255 * bool(due), np.uint8), speech, 0.1)
            raise OSError("The service has gone.")
        finally:
            self.closed = True


async def hosted(serve, dial, **options):
    avatars = {"far": {"factory": f"{__name__}:Distant", "options": options}}
    agent = desk(channel="video", avatar={"provider": "far", "avatar_id": "a"})
    server = await serve(agent, avatars=avatars)
    return await dial(server, video=True, look=lambda frame: frame.to_ndarray()[0, 0] > 128)


async def test_a_hosted_avatars_delay_is_not_counted_as_heard(serve, fake, dial):
    call = await hosted(serve, dial)
    fake.speech.append(tone(12))
    await call.write("Count.")
    await eventually(call.loud)
    await call.send("response.cancel")
    cut = await call.until("conversation.item.truncated")
    await call.hears(0.4)
    assert len(call.loud()) * 20 == pytest.approx(cut["audio_end_ms"], abs=60)
    assert rises(call.pictures)[0] == pytest.approx(call.loud()[0], abs=LIP_LIMIT_S)
    assert Distant.made.keys == {"provider": "far", "avatar_id": "a"}
    await call.write("Again.")
    await call.until("output_audio_buffer.stopped")
    await call.aclose()
    await eventually(lambda: Distant.made.closed)


@pytest.mark.parametrize("method", ["frames", "speak"])
async def test_the_call_outlasts_its_avatar(serve, dial, method):
    call = await hosted(serve, dial, fails=method)
    await call.write("Hello.")
    await call.until("output_audio_buffer.stopped")
    assert [each["warning"]["code"] for each in call.of("warning")] == ["avatar_failed"]
    await eventually(lambda: len(call.loud()) >= 14)


async def test_the_embedded_face_blinks_and_listens():
    async def pictures(listening):
        face = EmbeddedFace()
        face.set_listening(listening)
        frames = face.frames()
        taken = [(await anext(frames)).pixels for _ in range(36)]
        await frames.aclose()
        return taken

    idle, listening = await asyncio.gather(pictures(False), pictures(True))
    whites = [np.count_nonzero(each[200:240, 175:305].min(axis=2) > 230) for each in idle]
    assert min(whites) == 0 < statistics.median(whites)
    assert np.abs(idle[20].astype(int) - listening[20]).mean() > 1
