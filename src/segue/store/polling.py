"""Error handling for the background loops that poll the store."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from segue.errors import SegueError


class FailureLog:
    """Remembers whether a loop's last attempt failed, so that an outage is logged only once."""

    def __init__(self, logger: logging.Logger, message: str) -> None:
        self._logger, self._message = logger, message
        self._failing = False

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Suppress any error, and log it unless the previous attempt failed too."""
        try:
            yield
        except Exception as error:
            if not self._failing:
                unexpected = not isinstance(error, SegueError)
                self._logger.error("%s: %s", self._message, error, exc_info=unexpected)
            self._failing = True
        else:
            self._failing = False
