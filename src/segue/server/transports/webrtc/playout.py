"""Lays the agent's speech on the audio track's timeline, and knows how much of it was played."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from segue.audio.codec import Decoder
from segue.audio.pcm import Pcm, Samples
from segue.call import events
from segue.call.inputs import Truncate

RATE = 24_000
ROUNDING = RATE // 200
"""An avatar that resamples the speech may give back this many samples fewer."""

_NONE: Samples = np.empty(0, np.int16)


@dataclass(slots=True)
class _Message:
    response_id: str
    item_id: str
    given: int = 0
    played: int = 0


class Playout:
    """Holds the speech that is not yet played. It reads no clock: `read` moves it on.

    In a video call, speech goes to the avatar first, and is placed as the avatar gives it back.
    """

    def __init__(self, announce: Callable[[str, str], None], *, with_avatar: bool) -> None:
        """`announce` gets `started` or `stopped`, and a response's id."""
        self.position = 0
        """How many samples have been read, silence included."""
        self._announce, self._with_avatar = announce, with_avatar
        self._to_avatar: Callable[[Pcm], None] | None = None
        self._at_avatar = _NONE
        self._placed: deque[tuple[int, Samples]] = deque()
        self._unplayed: deque[_Message] = deque()
        self._message = _Message("", "")
        self._decoder = Decoder("pcm", RATE, RATE)
        self._responding: str | None = None
        self._playing: str | None = None

    @property
    def drained(self) -> bool:
        return not self._unplayed

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.ResponseStarted(id=id, format=form):
                self._responding = id
                if form:
                    self._decoder = Decoder(form.encoding, form.rate, RATE)
            case events.MessageStarted():
                self._message = _Message(self._responding or "", event.turn.id)
            case events.AudioSent():
                self._give(self._decoder.push(event.audio))
            case events.MessageEnded():
                self._give(self._decoder.flush())
            case events.ResponseEnded():
                self._responding = None

    def use_avatar(self, speak: Callable[[Pcm], None] | None) -> None:
        """With None, speech is played directly from now on, with what the avatar still had."""
        self._to_avatar, self._with_avatar = speak, speak is not None
        if speak is None:
            self.place(self._at_avatar, self.position)
        elif len(self._at_avatar):
            speak(Pcm(self._at_avatar, RATE))

    def place(self, speech: Samples, at: int) -> None:
        if not len(speech) and len(self._at_avatar) <= ROUNDING:
            speech = np.zeros_like(self._at_avatar)
        self._at_avatar = self._at_avatar[len(speech) :]
        if self._placed:
            start, last = self._placed[-1]
            at = max(at, start + len(last))
        if len(speech):
            self._placed.append((at, speech))

    def read(self, count: int) -> Samples:
        samples, end = np.zeros(count, np.int16), self.position + count
        while self._placed and self._placed[0][0] < end:
            start, speech = self._placed.popleft()
            now, later = speech[: end - start], speech[end - start :]
            samples[start - self.position :][: len(now)] = now
            if len(later):
                self._placed.appendleft((end, later))
            self._count(len(now))
        self.position = end
        if self.drained and self._playing != self._responding:
            self._now_playing(None)
        return samples

    def clear(self) -> tuple[str | None, list[Truncate]]:
        """Drop what is unplayed. Gives the response that was cut, and the history's corrections."""
        cut = self._playing or (self._unplayed[0].response_id if self._unplayed else None)
        heard = [Truncate(each.item_id, each.played * 1000 // RATE) for each in self._unplayed]
        self._playing, self._at_avatar = None, _NONE
        self._unplayed.clear()
        self._placed.clear()
        self._decoder.flush()
        return cut, heard

    def _give(self, speech: Samples) -> None:
        if not len(speech):
            return
        if not self._unplayed or self._unplayed[-1] is not self._message:
            self._unplayed.append(self._message)
        self._message.given += len(speech)
        if not self._with_avatar:
            self.place(speech, self.position)
            return
        self._at_avatar = np.concatenate([self._at_avatar, speech])
        if self._to_avatar:
            self._to_avatar(Pcm(speech, RATE))

    def _count(self, played: int) -> None:
        while played and self._unplayed:
            message = self._unplayed[0]
            self._now_playing(message.response_id)
            step = min(played, message.given - message.played)
            message.played, played = message.played + step, played - step
            if message.played == message.given:
                self._unplayed.popleft()

    def _now_playing(self, response_id: str | None) -> None:
        before, self._playing = self._playing, response_id
        if before and before != response_id:
            self._announce("stopped", before)
        if response_id and before != response_id:
            self._announce("started", response_id)
