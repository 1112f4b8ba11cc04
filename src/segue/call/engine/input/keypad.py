"""Gathers key presses into a caller's turn.

They are reported as a sound, so they interrupt, hold the turn and stay private as speech does.
"""

from collections.abc import Callable

from segue.call import inputs
from segue.call.engine.context import EngineContext

MAX_KEYS = 64


class Keypad:
    """Holds the keys pressed so far. `#`, a pause or the limit makes them a turn."""

    def __init__(self, call: EngineContext, report: Callable[[inputs.Input], None]) -> None:
        self._call, self._report = call, report
        self._id = self._keys = ""
        self._started_ms = 0
        self._started_at = self._enter_at = 0.0

    def press(self, pressed: inputs.KeyPressed) -> None:
        call = self._call
        if not self._keys:
            self._id, self._started_ms, self._started_at = (
                call.new_id("item"),
                pressed.at_ms,
                call.now,
            )
            self._report(inputs.SoundStarted(self._id, self._started_ms))
            self._report(inputs.SoundSustained(self._id))
        self._keys += pressed.key
        last = pressed.key == "#" or len(self._keys) >= MAX_KEYS
        self._enter_at = call.now + (0 if last else pressed.pause_ms)

    def advance(self) -> bool:
        if due := bool(self._keys) and self._call.reached(self._enter_at):
            self.enter()
        return due

    def enter(self) -> None:
        if not self._keys:
            return
        text, self._keys = f"[keypad] {self._keys.removesuffix('#') or '#'}", ""
        duration_ms = round(self._call.now - self._started_at)
        self._report(inputs.Transcribed(self._id, text))
        self._report(inputs.SoundEnded(self._id, self._started_ms + duration_ms, duration_ms))
