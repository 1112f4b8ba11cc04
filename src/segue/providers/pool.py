"""The providers that are loaded, shared by all calls."""

import asyncio
import inspect
import pkgutil
from functools import partial
from pathlib import Path
from typing import Any

from segue.errors import ProviderError, SegueError
from segue.providers.guarded.errors import close_quietly, provider_errors
from segue.providers.livekit.loading import load_plugin
from segue.providers.local import loading
from segue.providers.local.priority import Priority
from segue.providers.local.worker import Worker
from segue.providers.realtime.socket import Connector
from segue.providers.realtime.speaker import RealtimeSpeaker
from segue.providers.selection.openai_models import speaks_over_realtime
from segue.providers.selection.targets import Target
from segue.providers.threads import in_background
from segue.settings import Service

_METHODS = {
    "llm": ("generate",),
    "stt": ("listen", "open_recognition"),
    "tts": ("speak", "open_synthesis"),
    "realtime": ("connect",),
}

MAX_PROVIDERS = 512
"""Agents can name speech models and embedded voices, and each one takes a provider."""

Key = tuple[str | None, ...]


class Pool:
    """Holds one loading task for each provider. `get` starts it; a failed load is forgotten."""

    def __init__(self, models_dir: Path) -> None:
        self._models_dir = models_dir
        self._speech_worker = Worker("piper")
        self.priority = Priority()
        self._loads: dict[Key, tuple[Target, asyncio.Task[Any]]] = {}
        self._closed = False

    def peek(self, target: Target) -> Any | None:
        """The provider, if it is ready."""
        _, load = self._loads.get(_key(target), (None, None))
        return load.result() if load and _succeeded(load) else None

    async def get(self, target: Target) -> Any:
        """The provider, loaded if need be. A load outlives a waiter that is cancelled."""
        if self._closed:
            raise ProviderError(f"{target.label} is closed: the server is shutting down")
        if target.service.plugin and target.role not in ("stt", "tts"):
            raise ProviderError(f"{target.label} is a plugin, which serves only stt and tts")
        key = _key(target)
        if key not in self._loads:
            if len(self._loads) >= MAX_PROVIDERS:
                raise ProviderError(f"{target.label} was not loaded: too many models are in use")
            load = asyncio.create_task(self._load(target))
            load.add_done_callback(partial(self._forget_failure, key))
            self._loads[key] = target, load
        _, load = self._loads[key]
        if not load.done():
            await asyncio.wait([load])
        if load.cancelled():
            raise ProviderError(f"{target.label} was not loaded: the server is shutting down")
        provider = load.result()
        if not any(hasattr(provider, method) for method in _METHODS[target.role]):
            raise ProviderError(f"{target.label} has no `{_METHODS[target.role][0]}` method")
        return provider

    async def _load(self, target: Target) -> Any:
        with provider_errors(target):
            if target.local:
                return await loading.load(
                    target, self._models_dir, self._speech_worker, self.priority
                )
            if target.service.factory:
                return await make_own(target.service)
            return await in_background(partial(_adapter, target))

    def _forget_failure(self, key: Key, load: asyncio.Task[Any]) -> None:
        if not _succeeded(load):
            self._loads.pop(key, None)  # The next request tries again.

    async def aclose(self) -> None:
        self._closed = True
        loads, self._loads = list(self._loads.values()), {}
        for _, load in loads:
            load.cancel()
        for target, load in loads:
            await asyncio.wait([load])
            if _succeeded(load):
                await close_quietly(target, load.result())
        self._speech_worker.close()


def _key(target: Target) -> Key:
    if target.service.factory:
        return (target.provider,)  # One object may serve several roles.
    return target.provider, target.role, target.name if target.local else target.speech_model


def _succeeded(load: asyncio.Task[Any]) -> bool:
    return load.done() and not load.cancelled() and load.exception() is None


def _adapter(target: Target) -> Any:
    if target.service.plugin:
        return load_plugin(target)
    if target.role == "realtime":
        return Connector(target.service)
    if target.role == "tts" and speaks_over_realtime(target.service):
        return RealtimeSpeaker(target)
    # Imported late: the `openai` package takes a while, and many commands never need it.
    from segue.providers.openai_compat import chat, speech, transcription

    kinds = {"llm": chat.Chat, "stt": transcription.Transcriber, "tts": speech.Speaker}
    return kinds[target.role](target.service)


MAKE_S = 600


async def make_own(service: Service) -> Any:
    try:
        async with asyncio.timeout(MAKE_S):
            made = await in_background(lambda: _call(service))
            return await made if inspect.isawaitable(made) else made
    except TimeoutError:
        raise SegueError(f"{service.factory} timed out") from None


def _call(service: Service) -> Any:
    try:
        factory = pkgutil.resolve_name(service.factory or "")
    except (ImportError, AttributeError) as error:
        raise SegueError(f"cannot import {service.factory}: {error}") from None
    try:
        inspect.signature(factory).bind(**service.options)
    except TypeError as error:
        raise SegueError(f"the options do not fit {service.factory}: {error}") from None
    return factory(**service.options)
