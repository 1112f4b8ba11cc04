"""Runs a call's avatar, and keeps its pictures in step with its speech."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import aclosing

import numpy as np
from numpy.typing import NDArray

from segue.audio.pcm import Resampler
from segue.avatar.choice import make_avatar, substitution
from segue.avatar.protocol import Avatar, AvatarFrame
from segue.call import events
from segue.server.transports.webrtc.playout import RATE, Playout
from segue.server.transports.webrtc.tracks import PACKET, VideoTrack
from segue.settings import Settings

logger = logging.getLogger(__name__)

LEAD = 2 * PACKET
"""A frame is asked for this many samples before its time, so that drawing it leaves no gap."""
SHORTEST_FRAME = RATE // 60
FIRST_FRAME_S, NEXT_FRAME_S = 20, 5


class Video:
    """Holds the pictures that wait for the audio to reach them. `advance` follows each packet."""

    def __init__(
        self,
        track: VideoTrack,
        playout: Playout,
        settings: Settings,
        warn: Callable[[str, str], None],
    ) -> None:
        self.begun = asyncio.Event()
        """Set with the first picture, so that both tracks start at the same moment."""
        self._track, self._playout, self._warn = track, playout, warn
        self._services = settings.avatars
        self._keys: asyncio.Future[Mapping[str, str]] = asyncio.Future()
        self._avatar: Avatar | None = None
        self._pictures: deque[tuple[int, NDArray[np.uint8]]] = deque()
        self._next_at = 0
        self._wanted = asyncio.Event()
        self._resampler = Resampler(RATE)
        self._deadline = asyncio.timeout(None)

    def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.CallOpened):
            self._keys.set_result(event.session.active.agent.avatar or {})
        elif isinstance(event, events.SpeechStarted | events.SpeechStopped):
            self._tell(lambda avatar: avatar.set_listening(isinstance(event, events.SpeechStarted)))

    def clear(self) -> None:
        self._tell(lambda avatar: avatar.clear())
        self._pictures.clear()
        self._resampler.flush()
        self._next_at = self._playout.position

    def advance(self) -> None:
        position = self._playout.position
        while self._pictures and self._pictures[0][0] < position:
            at, pixels = self._pictures.popleft()
            self._track.send(pixels, at)
        if self._next_at - position <= LEAD:
            self._wanted.set()

    async def run(self) -> None:
        keys = await self._keys
        if notice := substitution(keys, self._services):
            logger.info("%s", notice)
            self._warn("avatar_substituted", notice)
        try:
            async with self._deadline:
                self._allow(FIRST_FRAME_S)
                self._avatar = avatar = await asyncio.to_thread(make_avatar, keys, self._services)
                self._playout.use_avatar(lambda speech: self._tell(lambda each: each.speak(speech)))
                async with aclosing(avatar.frames()) as frames:
                    async for frame in frames:
                        await self._show(frame)
        except TimeoutError:
            logger.warning("The avatar has stopped sending frames")
        except Exception:
            logger.exception("The avatar failed")
        finally:
            self._avatar = None
        self._playout.use_avatar(None)
        self._warn("avatar_failed", "The avatar has stopped. The call goes on without video.")
        self.begun.set()

    async def _show(self, frame: AvatarFrame) -> None:
        """Return when the next frame is wanted."""
        if frame.pixels.dtype != np.uint8 or frame.pixels.shape[2:] != (3,):
            raise ValueError("A frame's pixels should be uint8, as (height, width, 3).")
        resampler, playout = self._resampler, self._playout
        given = frame.speech
        speech = resampler.push(given) if given and given.seconds else resampler.flush()
        at = max(self._next_at, playout.position)
        playout.place(speech, at)
        self._pictures.append((at, frame.pixels))
        length = max(round(frame.seconds * RATE), len(speech), SHORTEST_FRAME)
        self._next_at = at + length
        if self._avatar:
            self._allow(length / RATE + NEXT_FRAME_S)
        self.begun.set()
        if self._next_at - playout.position > LEAD:
            self._wanted.clear()
            await self._wanted.wait()

    def _tell(self, message: Callable[[Avatar], None]) -> None:
        """This runs inside the engine's step, where an error would end the call."""
        try:
            if self._avatar:
                message(self._avatar)
        except Exception:
            logger.exception("The avatar failed")
            self._avatar = None
            self._allow(0)

    def _allow(self, seconds: float) -> None:
        if not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + seconds)
