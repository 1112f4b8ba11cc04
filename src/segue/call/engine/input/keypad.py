"""Gathers key presses into a caller's turn.

They are reported as a sound, so they interrupt, hold the turn and stay private as speech does.
"""

from collections.abc import Callable

from segue.call import inputs
from segue.call.engine.context import EngineContext

MAX_KEYS = 64


class Keypad:
    """Holds the keys pressed so far. The terminator, a pause or a length makes them a turn."""

    def __init__(
        self,
        call: EngineContext,
        report: Callable[[inputs.Input], None],
        awaited_length: Callable[[], int | None],
    ) -> None:
        self._call, self._report, self._awaited_length = call, report, awaited_length
        self._id = self._keys = ""
        self._started_ms, self._entered_by_length = 0, False
        self._started_at = self._enter_at = 0.0

    def press(self, pressed: inputs.KeyPressed) -> None:
        call, terminator = self._call, self._call.active.agent.keypad.terminator
        if pressed.key == terminator and self._entered_by_length:
            self._entered_by_length = False  # It closes the answer that was already whole.
            return
        if not self._keys:
            self._id, self._started_ms, self._started_at = (
                call.new_id("item"),
                pressed.at_ms,
                call.now,
            )
            self._report(inputs.SoundStarted(self._id, self._started_ms))
            self._report(inputs.SoundSustained(self._id))
        self._keys += pressed.key
        last = pressed.key == terminator or len(self._keys) >= (self._awaited_length() or MAX_KEYS)
        self._entered_by_length = last and pressed.key != terminator
        self._enter_at = call.now + (0 if last else pressed.pause_ms)

    def advance(self) -> bool:
        if due := bool(self._keys) and self._call.reached(self._enter_at):
            self.enter()
        return due

    def enter(self) -> None:
        if not self._keys:
            return
        terminator = self._call.active.agent.keypad.terminator
        text, self._keys = f"[keypad] {self._keys.removesuffix(terminator) or terminator}", ""
        duration_ms = round(self._call.now - self._started_at)
        self._report(inputs.Transcribed(self._id, text))
        self._report(inputs.SoundEnded(self._id, self._started_ms + duration_ms, duration_ms))
