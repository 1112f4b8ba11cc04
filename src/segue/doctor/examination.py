"""Loads the providers, and runs all their checks at once."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from segue.agent.model import Agent
from segue.doctor.advice import failure
from segue.doctor.conversation import ConversationCheck
from segue.doctor.findings import Finding, Subject
from segue.doctor.speech import SpeechCheck
from segue.doctor.subjects import subjects_of
from segue.errors import SegueError
from segue.providers.catalog import Catalog
from segue.providers.local import sources
from segue.providers.selection.shutdowns import shutdown_notices
from segue.server.calls.shared_services import SharedServices
from segue.settings import Settings

TIMEOUT_S = 8.0
"""For a service with no `timeout_s`. It is under a call's, so that the report comes soon."""
LOAD_S = 60
CHECK_S = 120
"""A limit on the whole check of a hosted model, which could otherwise stream for ever."""


@dataclass(frozen=True, slots=True)
class Report:
    subjects: list[Subject]
    notes: list[str]
    """The warnings that a call to one of the agents would get."""


async def examine(settings: Settings, agents: Sequence[Agent], *, embedded: bool = False) -> Report:
    """With `embedded`, embedded models are fetched if need be, and the chat model is tried too."""
    notes: dict[str, None] = {}
    groups = subjects_of(settings, agents, lambda _, message: notes.setdefault(message))
    subjects = [subject for group in groups for subject in group]
    async with aclosing(SharedServices(settings)) as shared:
        # Loading comes first, so that it adds to no provider's delay.
        ready = [each for each in subjects if _should_try(each, settings, embedded=embedded)]
        await asyncio.gather(*(_load(shared.catalog, s) for s in ready if not s.target.local))
        for subject in ready:
            if subject.target.local:  # One by one, so that progress bars do not collide.
                await _load(shared.catalog, subject)
        ready = [each for each in ready if not each.failed]
        models = [each for each in ready if each.target.role in ("llm", "realtime")]
        await asyncio.gather(
            *(_limited(each, ConversationCheck(shared, each).run()) for each in models),
            SpeechCheck(shared.catalog, ready).run(),
        )
    kept = [subject for group in groups for subject in _likely_roles(group)]
    for subject in kept:
        for notice in shutdown_notices(subject.target):
            subject.warn("model_shutdown", notice)
    return Report(kept, list(notes))


def _should_try(subject: Subject, settings: Settings, *, embedded: bool) -> bool:
    target = subject.target
    if not target.local:
        service = target.service.model_copy(
            update={"timeout_s": target.service.timeout_s or TIMEOUT_S}
        )
        subject.target = replace(target, service=service)
        return True
    try:
        sources.require_extra(target.role)
    except SegueError as error:
        subject.findings.append(failure(target, "load", error))
        return False
    name = target.name or ""
    path = sources.locate(settings.models_dir, target.role, name)
    # A path of the operator's own is never fetched, so loading it says at once that it is missing.
    if embedded or not (path.exists() or path.is_relative_to(settings.models_dir)):
        return True
    if path.exists() and target.role != "llm":
        return True
    why = "It is slow to load." if path.exists() else "It has not been downloaded."
    advice = f"--embedded {'tries' if path.exists() else 'fetches and tries'} it."
    subject.findings.append(Finding("load", "skipped", why, advice))
    return False


async def _load(catalog: Catalog, subject: Subject) -> None:
    try:
        async with asyncio.timeout(None if subject.target.local else LOAD_S):
            await catalog.load(subject.target)
    except SegueError as error:
        subject.findings.append(failure(subject.target, "load", error))
    except TimeoutError:
        subject.findings.append(Finding("load", "failed", f"It was not ready after {LOAD_S} s."))


async def _limited(subject: Subject, check: Awaitable[None]) -> None:
    timeout_s = subject.target.service.timeout_s
    limit = None if subject.target.local else max(CHECK_S, 5 * (timeout_s or 0))
    try:
        async with asyncio.timeout(limit):
            await check
    except TimeoutError:
        subject.findings.append(failure(subject.target, "reply", "its replies timed out"))


def _likely_roles(group: list[Subject]) -> list[Subject]:
    """A provider whose role had to be guessed is sound if it works in any of them."""
    loaded = [subject for subject in group if subject.findings[0].step != "load"]
    return [subject for subject in group if not subject.failed] or loaded or group[:1]
