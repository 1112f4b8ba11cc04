"""The event loop and the garbage collector of a process that serves calls."""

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
    """Call it once the models are loaded. A collection that walked them would stall every call."""
    gc.collect()
    gc.freeze()
