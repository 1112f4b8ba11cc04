"""Sets up a process of its own for serving calls."""

import asyncio
import gc
import sys
from collections.abc import Coroutine
from typing import Any

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop


def run(work: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(work)


def settle() -> None:
    """Call once warm. A collection that walked all that is loaded would be heard on every call."""
    gc.collect()
    gc.freeze()
