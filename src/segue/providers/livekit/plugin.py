"""Makes a plugin's objects, from Segue's settings and a stage's language, voice and keywords."""

import asyncio
import dataclasses
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import aiohttp
from babel.core import get_global
from livekit.agents import APIConnectOptions, APIError, APIStatusError

from segue.errors import ProviderError, SegueError
from segue.providers.buffered_turn import primary_language
from segue.providers.credentials import is_loopback, key_of
from segue.providers.guarded.errors import RequestRefused
from segue.settings import Service

CONNECT_S = 3.0
MAX_DETAIL = 300

_NAMES = {
    "key": ("api_key", "speech_key"),
    "url": ("base_url", "speech_endpoint"),
    "model": ("model", "model_name"),
    "voice": ("voice", "voice_id", "voice_name", "speaker", "model"),
    "language": ("language", "languages", "language_codes", "language_code"),
    "speed": ("speed", "speaking_rate"),
    "session": ("http_session",),
}
"""What the plugins call each thing. Deepgram's voices are models."""
_NEED_REGION = ("azure", "google")
_TAKE_NO_REGION = ("cartesia", "elevenlabs")
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}")


class Plugin:
    """Holds a plugin's class and the HTTP session that all its objects share."""

    def __init__(self, module: Any, kind: Any, service: Service) -> None:
        self.name: str = module.__name__.rpartition(".")[2]
        self.service, self._module, self._kind = service, module, kind
        self.parameters = inspect.signature(kind).parameters
        self._session: aiohttp.ClientSession | None = None
        if unknown := sorted(service.options.keys() - self.parameters.keys()):
            known = ", ".join(self.parameters)
            raise SegueError(f"the plugin has no option '{unknown[0]}'. Its options: {known}")
        given = {"key": key_of(service), "url": service.url, "model": service.model}
        for setting in ("query", "headers", *(key for key in given if given[key])):
            if (given.get(setting) or getattr(service, setting)) and not self._name_of(setting):
                raise SegueError(f"the plugin takes no {setting}: use its own options")
        self.options = {**service.options, **self.named(**given)}

    def _name_of(self, thing: str) -> str | None:
        return next((name for name in _NAMES.get(thing, ()) if name in self.parameters), None)

    def named(self, **things: Any) -> dict[str, Any]:
        """Those of `things` that are set and that the plugin takes, under its names for them."""
        names = {thing: self._name_of(thing) for thing, value in things.items() if value}
        return {name: things[thing] for thing, name in names.items() if name}

    def takes(self, name: str, kind: str = "") -> bool:
        return name in self.parameters and kind in str(self.parameters[name].annotation)

    def language(self, tag: str | None) -> str | None:
        tag = (tag or "").replace("_", "-")
        if not _LANGUAGE.fullmatch(tag):  # Such as `auto`, which leaves it to the options.
            return None
        if self.name in _TAKE_NO_REGION:
            return primary_language(tag)
        if self.name in _NEED_REGION and (likely := get_global("likely_subtags").get(tag)):
            return f"{tag}-{likely.rpartition('_')[2]}"
        return tag

    def build(self, arguments: Mapping[str, Any]) -> Any:
        """This blocks, since some plugins read certificates or credentials."""
        try:
            merged = {**self.options, **arguments}
            return self._kind(**{name: self._typed(name, each) for name, each in merged.items()})
        except (TypeError, ValueError) as error:
            raise RequestRefused(f"the plugin refuses its settings: {_short(error)}") from None

    async def make(self, arguments: Mapping[str, Any]) -> Any:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                trust_env=not is_loopback(self.service.url or ""),
            )
        arguments = {**arguments, **self.named(session=self._session)}
        return await asyncio.to_thread(self.build, arguments)

    def _typed(self, name: str, value: Any) -> Any:
        """A table in the settings becomes the dataclass that the plugin wants there."""
        if isinstance(value, dict):
            home = inspect.getmodule(self._kind)
            for word in re.findall(r"\w+", str(self.parameters[name].annotation)):
                kind = getattr(home, word, None)
                if isinstance(kind, type) and dataclasses.is_dataclass(kind):
                    return kind(**value)
        return value

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


def one_try(timeout_s: float) -> Any:
    """A plugin's own retry would lose the audio that it had sent, or say words twice."""
    return APIConnectOptions(max_retry=0, timeout=timeout_s)


@contextmanager
def plugin_errors() -> Iterator[None]:
    try:
        yield
    except APIStatusError as error:
        status = error.status_code
        if status in (401, 403):
            raise ProviderError(f"HTTP {status}: check the key and what it may use") from None
        kind = RequestRefused if status in (400, 413, 422) else ProviderError
        prefix = f"HTTP {status}: " if 400 <= status < 600 else ""
        raise kind(prefix + _short(error.message)) from None
    except APIError as error:
        # One message goes on to quote the text.
        raise ProviderError(_short(error.message.partition(" for text:")[0])) from None


def _short(cause: object) -> str:
    return " ".join(str(cause).split())[:MAX_DETAIL]
