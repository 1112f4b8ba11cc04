"""The models and voices that the forms offer, and a sample of a voice."""

import asyncio
from base64 import b64encode
from contextlib import aclosing

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, Field

from segue.agent.model import Voice
from segue.agent.schema import Schema, Text
from segue.audio.pcm import Pcm
from segue.audio.wav import wav_bytes
from segue.errors import SegueError
from segue.providers.local import sources
from segue.providers.selection import vendor_names
from segue.providers.selection.configured import configured
from segue.providers.selection.targets import Target, TargetResolver
from segue.server.errors import ApiError
from segue.server.http.dependencies import Admin, TheRuntime

SAMPLE_TIMEOUT_S = 50

router = APIRouter(prefix="/studio/api")


class Choices(BaseModel):
    models: list[str]
    voices: list[str]


class Line(Schema):
    voice: Voice
    text: Text = Field(max_length=300)
    language: Text | None = Field(None, max_length=35)


class Sample(BaseModel):
    wav: str
    """In base64."""
    warnings: list[str]


@router.get("/choices")
async def choices(_: Admin, runtime: TheRuntime) -> Choices:
    """From the settings alone. No service is asked."""
    settings = runtime.settings
    targets = [each for entry in configured(settings, TargetResolver(settings)) for each in entry]

    def names(role: str, aliases: dict[str, str]) -> list[str]:
        offered = (name for each in targets if each.role == role for name in _names(each))
        return list(dict.fromkeys([*aliases, *offered]))

    aliases = settings.aliases
    return Choices(models=names("llm", aliases.models), voices=names("tts", aliases.voices))


def _names(target: Target) -> list[str]:
    """As an agent would write them."""
    service, speech = target.service, target.role == "tts"
    if target.local:
        return [f"local/{name}" for name in (sources.VOICES if speech else sources.STARTERS)]
    names = [target.name]
    if speech:
        names += vendor_names.listed_voices(service) or vendor_names.offered_voices(service)
    prefix = "" if target.provider == target.role else f"{target.provider}/"
    return [prefix + name for name in names if name]


@router.post("/voice")
async def sample(_: Admin, runtime: TheRuntime, body: Line) -> Sample:
    warnings: list[str] = []
    providers = runtime.catalog.for_call(lambda _, message: warnings.append(message))
    try:
        async with (
            asyncio.timeout(SAMPLE_TIMEOUT_S),
            aclosing(providers),
            aclosing(providers.speak(body.text, body.voice, body.language)) as speech,
        ):
            pieces = [piece async for piece in speech]
    except TimeoutError:
        raise ApiError(504, "The voice is not ready yet. Try again in a moment.") from None
    except SegueError as error:
        raise ApiError(502, str(error)) from None
    if not pieces:
        raise ApiError(502, "The voice gave no audio for that text.")
    rate = pieces[0].rate
    whole = Pcm(np.concatenate([piece.at(rate).samples for piece in pieces]), rate)
    return Sample(wav=b64encode(wav_bytes(whole)).decode(), warnings=warnings)
