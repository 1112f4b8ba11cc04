"""`segue demo`."""

import json
from contextlib import aclosing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from segue.agent.model import AudioFormat, Variable
from segue.audio.pcm import Pcm
from segue.call.ports import TextToSpeech
from segue.cli.common.local_server import load, private_server
from segue.cli.common.terminal import console, run
from segue.cli.common.terminal_call import play
from segue.cli.init import EXAMPLES
from segue.errors import SegueError
from segue.testing.backend import Backend, recording_backend
from segue.testing.caller_voice import CALLER


class Spoken(StrEnum):
    """The examples that come with a caller's lines."""

    clinic = "clinic"
    bank = "bank"


def demo(
    example: Annotated[Spoken, typer.Argument(help="The example to call.")] = Spoken.clinic,
    save: Annotated[Path, typer.Option(help="Where to save the call.")] = Path("segue-demo.wav"),
) -> None:
    """Start a server and a backend, and let a synthetic caller speak to an example agent."""
    with recording_backend() as backend:
        run(_demo(example.value, backend, save))
    _report(backend, save.with_suffix(".json"))


async def _demo(name: str, backend: Backend, save: Path) -> None:
    lines = (EXAMPLES / f"{name}.caller.txt").read_text(encoding="utf-8").splitlines()
    agent = load(EXAMPLES / f"{name}.yaml")
    url = Variable(default=f"http://{backend.address}")
    agent = agent.model_copy(update={"vars": {**agent.vars, "backend": url}})
    async with private_server(agent, allow=backend.address) as server:
        assert server.runtime is not None
        async with aclosing(server.runtime.catalog.for_call(lambda *_: None)) as providers:
            clips = [await _record(providers, line) for line in lines]
        console.print(f"Calling '{server.agent}' at {server.url}\n", style="dim")
        await play(server, clips, AudioFormat(), save)


def _report(backend: Backend, path: Path) -> None:
    if not backend.requests:
        raise SegueError("The call did not get its job done: the backend received no request.")
    for request in backend.requests:
        console.print(f"The backend received POST {request['path']} {json.dumps(request['body'])}")
    try:
        path.write_text(json.dumps(backend.requests, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise SegueError(f"{path}: {error.strerror}") from None
    console.print(f"Wrote it to {path}.")


async def _record(voice: TextToSpeech, line: str) -> Pcm:
    pieces = [piece async for piece in voice.speak(line, CALLER, None)]
    return Pcm(np.concatenate([piece.samples for piece in pieces]), pieces[0].rate)
