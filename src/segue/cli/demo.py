"""`segue demo`."""

from contextlib import aclosing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from segue.agent.model import AudioFormat
from segue.audio.pcm import Pcm
from segue.call.ports import TextToSpeech
from segue.cli.common.local_server import load, private_server
from segue.cli.common.terminal import console, run
from segue.cli.common.terminal_call import play
from segue.cli.init import EXAMPLES
from segue.testing.scenario_run import CALLER


class Spoken(StrEnum):
    """The examples that come with a caller's lines."""

    clinic = "clinic"
    bank = "bank"


def demo(
    example: Annotated[Spoken, typer.Argument(help="The example to call.")] = Spoken.clinic,
    save: Annotated[Path, typer.Option(help="Where to save the call.")] = Path("segue-demo.wav"),
) -> None:
    """Start a server, and let a synthetic caller speak to an example agent."""
    run(_demo(example.value, save))


async def _demo(name: str, save: Path) -> None:
    lines = (EXAMPLES / f"{name}.caller.txt").read_text(encoding="utf-8").splitlines()
    async with private_server(load(EXAMPLES / f"{name}.yaml")) as server:
        assert server.runtime is not None
        async with aclosing(server.runtime.catalog.for_call(lambda *_: None)) as providers:
            clips = [await _record(providers, line) for line in lines]
        console.print(f"Calling '{server.agent}' at {server.url}\n", style="dim")
        await play(server, clips, AudioFormat(), save)


async def _record(voice: TextToSpeech, line: str) -> Pcm:
    pieces = [piece async for piece in voice.speak(line, CALLER, None)]
    return Pcm(np.concatenate([piece.samples for piece in pieces]), pieces[0].rate)
