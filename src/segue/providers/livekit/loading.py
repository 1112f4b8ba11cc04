"""Imports the plugin that a service names."""

from typing import Any

from segue.errors import SegueError
from segue.providers.selection.targets import Target


def load_plugin(target: Target) -> Any:
    raise SegueError("plugins are not supported yet")
