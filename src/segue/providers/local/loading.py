"""Turns an embedded model's name into a provider that has already run once."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segue.errors import SegueError
from segue.providers.guarded.errors import LOCAL_TIMEOUT_S
from segue.providers.local import sources
from segue.providers.local.priority import Priority
from segue.providers.local.worker import Worker
from segue.providers.selection.targets import Target
from segue.providers.threads import in_background

if TYPE_CHECKING:
    from segue.providers.local.llama import Llama


async def load(target: Target, models_dir: Path, speech_worker: Worker, priority: Priority) -> Any:
    name = target.name or sources.DEFAULTS[target.role]
    path = await in_background(lambda: sources.pull(models_dir, target.role, name))
    model = await in_background(lambda: _open(target, path, speech_worker, priority))
    if target.role == "llm":
        await _start(model)
    elif target.role == "tts":
        await model.try_out()
    return model


def _open(target: Target, path: Path, speech_worker: Worker, priority: Priority) -> Any:
    """The imports are here because they are slow, and come from an extra."""
    service = target.service
    try:
        if target.role == "llm":
            from segue.providers.local.llama import Llama

            return Llama(path, service, priority, starter=target.name in sources.STARTERS)
        if target.role == "tts":
            from segue.providers.local.piper import Piper

            return Piper(path, speech_worker, service.threads, priority)
        from segue.providers.local.whisper import Whisper

        # Short windows are on only for the model on which they were measured.
        whisper = Whisper(
            path, service.threads, priority, short_window=target.name == sources.WHISPERS[0]
        )
        whisper.warm()
        return whisper
    except SegueError:
        raise
    except Exception as error:  # The runtimes' errors share no base class.
        raise SegueError(f"it cannot be loaded: {error}") from None


async def _start(llama: "Llama") -> None:
    await llama.start()
    try:
        async with asyncio.timeout(LOCAL_TIMEOUT_S):
            await llama.try_out()
    except BaseException:
        await llama.aclose()
        raise
