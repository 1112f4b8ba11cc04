"""Loads a language's data and patterns on a thread, before a call's first sentence needs them."""

import asyncio

from segue.audio.speakable import speakable
from segue.audio.spoken.language import DEFAULT, language_of, tag_for
from segue.call.prompt.figures import figures_for
from segue.call.prompt.grounding import is_grounded
from segue.call.stage import ActiveStage

_SAMPLE = "2000-01-01, $1, 1%, +12025550100, 2025550100"

_loaded: set[tuple[str | None, bool]] = set()


async def load_language(active: ActiveStage, *, speech: bool) -> None:
    stage, grounded = active.stage, is_grounded(active)
    wanted = (tag_for(stage.language, stage.voice.name if stage.voice else None), grounded)
    if (speech or grounded or active.traits.starter) and wanted not in _loaded:
        await asyncio.to_thread(_load, *wanted)
        _loaded.add(wanted)


def _load(tag: str | None, grounded: bool) -> None:
    speakable(_SAMPLE, tag)
    if grounded and (language := language_of(tag) or language_of(DEFAULT)):
        figures_for(language).grounds(_SAMPLE)
