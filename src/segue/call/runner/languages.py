"""Loads a language's data and patterns on a thread, before a call's first sentence needs them."""

import asyncio

from segue.audio.speakable import speakable
from segue.audio.spoken.language import DEFAULT, language_of, tag_for
from segue.call.prompt.figures import figures_for
from segue.call.prompt.grounding import is_grounded
from segue.call.redaction.digit_runs import number_words
from segue.call.redaction.redactor import languages_of
from segue.call.stage import ActiveStage
from segue.languages import detection
from segue.languages.stock import name_of
from segue.languages.tags import code_of

_SAMPLE = "2000-01-01, $1, 1%, +12025550100, 2025550100"

_loaded: set[tuple[str | None, bool]] = set()
_detectable: set[tuple[str, ...]] = set()


async def load_language(active: ActiveStage, *, speech: bool) -> None:
    agent, stage, grounded = active.agent, active.position.stage, is_grounded(active)
    listed = agent.call_languages
    if agent.languages and listed not in _detectable:
        await asyncio.to_thread(detection.load, listed)
        _detectable.add(listed)
    if agent.redact.card_numbers or agent.redact.fields:
        await asyncio.to_thread(number_words, languages_of(agent))
    for language in agent.languages_of(stage):
        wanted = (tag_for(language, agent.voice_in(stage, language).name), grounded)
        needed = speech or grounded or active.traits.starter or code_of(language) != "en"
        if needed and wanted not in _loaded:
            await asyncio.to_thread(_load, *wanted)
            _loaded.add(wanted)


def _load(tag: str | None, grounded: bool) -> None:
    speakable(_SAMPLE, tag)
    name_of(tag or DEFAULT)
    if grounded and (language := language_of(tag) or language_of(DEFAULT)):
        figures_for(language).grounds(_SAMPLE)
