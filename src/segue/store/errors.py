"""The errors of the store, and of the registry above it."""

from segue.errors import SegueError


class NotFound(SegueError):
    pass


class Conflict(SegueError):
    pass


class Stale(Conflict):
    """What was read has been changed since."""


class Unavailable(SegueError):
    """The database did not answer. The same work may succeed later."""
