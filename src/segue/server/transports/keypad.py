"""Gathers key presses into a caller's turn.

To the engine they are a sound, so they interrupt, hold the floor and stay private as speech does.
"""

import asyncio

from segue.call import inputs
from segue.call.runner.runner import Runner

MAX_KEYS = 64


class Keypad:
    def __init__(self, runner: Runner, pause_s: float) -> None:
        self._runner, self._pause_s = runner, pause_s
        self._id = self._keys = ""
        self._started_ms = 0
        self._private: str | None = None
        self._timer: asyncio.TimerHandle | None = None

    def press(self, key: str) -> None:
        runner = self._runner
        self.stop()
        if not self._keys:
            self._id, self._started_ms = runner.call.new_id("item"), runner.listener.heard_ms
            runner.feed(inputs.SoundStarted(self._id, self._started_ms))
            runner.feed(inputs.SoundSustained(self._id))
        self._keys += key
        self._private = self._private or runner.call.active.privacy
        if key == "#" or len(self._keys) >= MAX_KEYS:
            self._enter()
        else:
            self._timer = asyncio.get_running_loop().call_later(self._pause_s, self._enter)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _enter(self) -> None:
        runner, now = self._runner, self._runner.listener.heard_ms
        text = f"[keypad] {self._keys.removesuffix('#') or '#'}"
        ended = inputs.SoundEnded(self._id, now, now - self._started_ms, private=self._private)
        self._keys, self._private = "", None
        # The words come first, or a model that hears would be asked about a turn with no audio.
        runner.feed(inputs.Transcribed(self._id, text))
        runner.feed(ended)
