"""What a video call asks of an avatar."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from segue.audio.pcm import Pcm


@dataclass(frozen=True, slots=True, eq=False)
class AvatarFrame:
    """A picture, and the speech that begins when it is shown."""

    pixels: NDArray[np.uint8]
    """RGB, with the shape (height, width, 3)."""
    speech: Pcm | None = None
    """The next part of what `speak` was given. Silence that the avatar adds is left out."""
    seconds: float = 0.04
    """How long it is shown, unless its speech is longer."""


class Avatar(Protocol):
    """One call's face. Only `frames` may wait for anything."""

    def frames(self) -> AsyncGenerator[AvatarFrame, None]:
        """Runs for the whole call, speaking or not. Each is asked for just before its time."""

    def speak(self, speech: Pcm) -> None:
        """Take more of the agent's speech, which arrives at about the pace at which it is heard."""

    def clear(self) -> None:
        """The agent was interrupted. No later frame may hold speech that was given before now."""

    def set_listening(self, listening: bool) -> None:
        """The caller has begun or stopped speaking."""
