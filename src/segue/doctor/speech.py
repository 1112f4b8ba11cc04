"""Has each voice say a sentence, and each recogniser write down what every voice said."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

import numpy as np

from segue.agent.model import Agent, Voice
from segue.audio.pcm import FRAME, SPEECH_RATE, Pcm, Samples
from segue.audio.spoken.language import tag_for
from segue.call.ports import Chunk, Hints, Message, Providers, View
from segue.doctor.advice import failure, setting
from segue.doctor.findings import Finding, Subject
from segue.errors import SegueError
from segue.providers.buffered_turn import primary_language
from segue.providers.catalog import Catalog
from segue.providers.selection.openai_models import speaks_over_realtime
from segue.providers.selection.targets import Target
from segue.providers.word_match import likeness

SENTENCE = "The weather is lovely today, so we will walk to the station."
MAX_SECONDS = 30
MIN_LIKENESS = 0.75
SILENT_LEVEL = 100
AT_ONCE = 3
"""Requests to one service, since small plans allow few."""


@dataclass(frozen=True, eq=False)
class _Clip:
    speaker: Subject
    samples: Samples


class SpeechCheck:
    """A wrong transcript is blamed on the voice or the recogniser by how each did with others."""

    def __init__(self, catalog: Catalog, subjects: Sequence[Subject]) -> None:
        self._catalog = catalog
        self._speakers = [each for each in subjects if each.target.role in ("tts", "realtime")]
        self._listeners = [each for each in subjects if each.target.role in ("stt", "realtime")]
        self._limits = defaultdict[tuple[str, str], asyncio.Semaphore](
            lambda: asyncio.Semaphore(AT_ONCE)
        )

    async def run(self) -> None:
        clips = list(filter(None, await asyncio.gather(*map(self._speak, self._speakers))))
        english = [clip for clip in clips if _is_english(clip.speaker)]
        results = await asyncio.gather(*(self._hear(each, english) for each in self._listeners))
        # Only a recogniser that understood some voice can speak against another.
        trusted = [texts for texts in results if any(map(_is_right, texts.values()))]
        for clip in english:
            heard = [texts[clip] for texts in trusted if clip in texts]
            if heard and not any(map(_is_right, heard)):
                advice = _garbled_advice(clip.speaker.target)
                detail = f"It was transcribed as {heard[0][:200]!r}."
                clip.speaker.findings.append(Finding("speak", "failed", detail, advice))

    async def _speak(self, subject: Subject) -> _Clip | None:
        pieces, seconds = list[Pcm](), 0.0
        try:
            async with self._providers(subject) as providers:
                began = time.monotonic()
                async with aclosing(_audio(providers, subject)) as audio:
                    async for piece in audio:
                        seconds = seconds or time.monotonic() - began
                        pieces.append(piece)
                        if sum(each.seconds for each in pieces) > MAX_SECONDS:
                            raise SegueError(f"one sentence took over {MAX_SECONDS} s to say")
                if subject.target.role == "tts":  # It may only now know of a substitute voice.
                    self._note_substitute(subject)
            samples = np.concatenate([np.empty(0, np.int16), *(each.samples for each in pieces)])
            if np.abs(samples.astype(np.int32)).max(initial=0) < SILENT_LEVEL:
                raise SegueError("its voice made no sound")
        except SegueError as error:
            subject.findings.append(failure(subject.target, "speak", error))
            return None
        subject.findings.append(Finding("speak", "ok", seconds=seconds))
        return _Clip(subject, Pcm(samples, pieces[0].rate).at(SPEECH_RATE).samples)

    def _note_substitute(self, subject: Subject) -> None:
        if stand_in := self._catalog.stand_in_for(subject.target):
            advice = f"List the service's own voices in {setting(subject.target, 'voices')}."
            detail = f"The service refuses this voice, so {stand_in} speaks in its place."
            subject.findings.append(Finding("note", "warning", detail, advice))

    async def _hear(self, subject: Subject, clips: Sequence[_Clip]) -> dict[_Clip, str]:
        target = subject.target
        recordings = [clip.samples for clip in clips] or [np.zeros(SPEECH_RATE, np.int16)]
        try:
            # The first goes alone, so that a service which is down is asked once.
            results = [await self._transcribe(subject, recordings[0])]
            async with asyncio.TaskGroup() as group:
                rest = [group.create_task(self._transcribe(subject, r)) for r in recordings[1:]]
        except (SegueError, ExceptionGroup) as error:
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            subject.findings.append(failure(target, "transcribe", cause))
            return {}
        texts = [text for text, _ in (*results, *(task.result() for task in rest))]
        if not clips:
            detail = (
                "It took a second of silence. No English voice was working to try it with words."
            )
            finding = Finding("transcribe", "warning", detail, seconds=results[0][1])
        elif any(map(_is_right, texts)):
            finding = Finding("transcribe", "ok", seconds=results[0][1])
        else:
            key = "transcriber" if target.role == "realtime" else "model"
            advice = f"Check {setting(target, key)}. {_garbled_advice(clips[0].speaker.target)}"
            detail = f"It heard {texts[0][:200]!r} for {SENTENCE!r}."
            finding = Finding("transcribe", "failed", detail, advice)
        subject.findings.append(finding)
        return dict(zip(clips, texts, strict=False))

    async def _transcribe(self, subject: Subject, speech: Samples) -> tuple[str, float]:
        samples = np.pad(speech, SPEECH_RATE // 3)  # A turn has some quiet at each end.
        hints = Hints("item_doctor", language="en", keywords=subject.stage.keywords)
        async with self._providers(subject) as providers, aclosing(providers.listen(hints)) as turn:
            for start in range(0, len(samples), FRAME):
                turn.push(samples[start : start + FRAME])
            began = time.monotonic()
            return await turn.transcript(), time.monotonic() - began

    @asynccontextmanager
    async def _providers(self, subject: Subject) -> AsyncIterator[Providers]:
        target = subject.target
        async with (
            self._limits[target.provider, target.role],
            aclosing(self._catalog.for_target(target, lambda *_: None)) as providers,
        ):
            if target.role == "realtime":
                agent = Agent(name="doctor", pipeline="realtime")
                await providers.prepare(agent, agent.entry, speech=False)
            yield providers


async def _audio(providers: Providers, subject: Subject) -> AsyncGenerator[Pcm, None]:
    stage = subject.stage
    voice = stage.voice or Voice()
    chunks: AsyncGenerator[Chunk, None]
    if subject.target.role == "tts":
        chunks = providers.speak(SENTENCE, voice, stage.language)
    else:
        asked = Message("user", f"Say exactly this sentence, and nothing else: {SENTENCE}")
        chunks = providers.generate(View("Do as the user asks.", (asked,), voice=voice))
    async with aclosing(chunks):
        async for chunk in chunks:
            if isinstance(chunk, Pcm):
                yield chunk


def _garbled_advice(voice: Target) -> str:
    if voice.role == "tts" and voice.service.url and not speaks_over_realtime(voice.service):
        return f"If the voice is sent as raw PCM, check {setting(voice, 'sample_rate')}."
    return f"Check the voice, and {setting(voice, 'model')}."


def _is_english(speaker: Subject) -> bool:
    """Another language's voice may say the sentence in a way that no recogniser follows."""
    language = tag_for(speaker.stage.language, speaker.target.name)
    return primary_language(language) in (None, "auto", "en")


def _is_right(text: str) -> bool:
    return likeness(text, SENTENCE) >= MIN_LIKENESS
