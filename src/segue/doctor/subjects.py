"""Chooses what to try: all that the settings name, or what some agents use."""

from collections.abc import Sequence

from segue.agent.model import Agent
from segue.doctor.findings import Subject
from segue.providers.selection.call_models import CallModels, Warn
from segue.providers.selection.configured import configured
from segue.providers.selection.targets import Target, TargetResolver
from segue.settings import Settings


def subjects_of(settings: Settings, agents: Sequence[Agent], warn: Warn) -> list[list[Subject]]:
    """In groups. A group of several is one provider in each role that it may be meant for."""
    resolver = TargetResolver(settings)
    if not agents:
        return [list(map(Subject, entry)) for entry in configured(settings, resolver)]
    found: dict[Target, Subject] = {}
    for agent in agents:
        models = CallModels(resolver, warn)
        realtime, speech = models.realtime(agent), agent.channel != "text"
        for name in agent.stage_names:
            used = models.stage(agent, name, realtime, speech=speech, hears=bool(realtime))
            for target in (each for first in used.values() for each in resolver.chain(first)):
                found.setdefault(target, Subject(target, agent.stage(name)))
    return [[subject] for subject in found.values()]
