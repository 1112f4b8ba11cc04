"""Every model and voice that the settings name, whether or not an agent uses it."""

import re
from collections.abc import Iterator

from segue.providers.local.sources import Role
from segue.providers.selection.targets import Target, TargetResolver, plugin_roles
from segue.settings import Service, Settings

_TRANSCRIBER = r"whisper|transcri|azure-speech|\b(asr|stt)\b"
_SPEAKER = r"tts|speech|kokoro|piper|gpt-realtime"


def configured(settings: Settings, resolver: TargetResolver) -> list[tuple[Target, ...]]:
    """The role defaults, their fallbacks, the aliases' targets and the other named providers.

    A named provider does not state its role. Where nothing shows it, the entry has a target for
    each role that it may serve. Every other entry has one target.
    """
    roles: tuple[Role, ...] = ("llm", "stt", "tts")
    firsts = [resolver.resolve(role, None) for role in roles]
    firsts += filter(None, [resolver.realtime(None)])
    firsts += [resolver.resolve("tts", alias) for alias in settings.aliases.voices]
    entries: list[tuple[Target, ...]] = [(target,) for target in firsts]
    entries += [_alias(resolver, *each) for each in settings.aliases.models.items()]
    entries = list(_with_fallbacks(resolver, entries))
    for name, service in settings.providers.items():
        if all(target.provider != name for entry in entries for target in entry):
            guesses = tuple(resolver.resolve(role, f"{name}/") for role in _roles(service))
            entries += _with_fallbacks(resolver, [guesses])
    return list(dict.fromkeys(entries))


def _alias(resolver: TargetResolver, alias: str, value: str) -> tuple[Target, ...]:
    """One table serves chat, transcription and speech-to-speech, so the names must tell."""
    chat, heard = resolver.resolve("llm", alias), resolver.resolve("stt", alias)
    if "realtime" in f"{alias} {value}" and (realtime := resolver.realtime(alias)):
        return (realtime,)
    names = f"{alias} {value} {chat.name}".lower()
    if chat.plugin or re.search(_TRANSCRIBER, names):
        return (heard,)
    return (chat, heard) if heard.plugin or chat.service.factory else (chat,)


def _roles(service: Service) -> tuple[Role, ...]:
    if service.voices or service.speech_api:
        return ("tts",)
    if service.plugin:
        return plugin_roles(service)
    if service.factory:
        return ("llm", "stt", "tts")
    model = (service.model or "").lower()
    if re.search(_TRANSCRIBER, model):
        return ("stt",)
    return ("tts",) if re.search(_SPEAKER, model) else ("llm",)


def _with_fallbacks(
    resolver: TargetResolver, entries: list[tuple[Target, ...]]
) -> Iterator[tuple[Target, ...]]:
    for entry in entries:
        yield entry
        if len(entry) == 1:
            yield from ((target,) for target in resolver.chain(entry[0])[1:])
