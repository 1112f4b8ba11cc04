"""Imports the plugin that a service names, and wraps it as a provider."""

import importlib
import logging
import threading
from typing import Any
from unittest.mock import patch

from segue.errors import SegueError
from segue.providers.selection.targets import Target

_importing = threading.Lock()


def load_plugin(target: Target) -> Any:
    """This blocks for a few seconds, so it is called on a thread."""
    name, _, kind = (target.service.plugin or "").partition(":")
    module, kind = _import(name), kind or target.role.upper()

    from livekit.agents import stt, tts

    from segue.providers.livekit import recognition, synthesis
    from segue.providers.livekit.plugin import Plugin

    base = stt.STT if target.role == "stt" else tts.TTS
    found = getattr(module, kind, None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise SegueError(f"the plugin '{name}' has no {base.__name__} class named {kind}")
    plugin = Plugin(module, found, target.service)
    return (recognition if target.role == "stt" else synthesis).provider(plugin)


def _import(name: str) -> Any:
    package = f"livekit-plugins-{name.replace('_', '-')}"
    # The plugins log what was said, and their failures reach Segue's own log anyway.
    logging.getLogger("livekit").setLevel(logging.CRITICAL + 1)
    try:
        from livekit.agents import Plugin

        # A plugin registers itself for LiveKit's command line, which only the main thread may do.
        with _importing, patch.object(Plugin, "register_plugin"):
            return importlib.import_module(f"livekit.plugins.{name}")
    except ImportError as error:
        missing = isinstance(error, ModuleNotFoundError) and str(error.name).startswith("livekit")
        cause = "is not installed" if missing else f"cannot be imported ({error})"
        raise SegueError(f"the package {package} {cause}: pip install {package}") from None
