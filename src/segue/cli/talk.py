"""`segue talk`."""

from pathlib import Path
from typing import Annotated

import typer

from segue.agent.model import AudioFormat
from segue.audio.pcm import Pcm
from segue.audio.wav import read_wav
from segue.cli.common.local_server import AgentArgument, UrlOption, destination
from segue.cli.common.microphone import Microphone
from segue.cli.common.terminal import console, run
from segue.cli.common.terminal_call import following, play
from segue.errors import SegueError


def talk(
    agent: AgentArgument,
    more: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    wav: Annotated[
        list[Path] | None, typer.Option(help="Recordings to say in turn, instead of a microphone.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="With --wav, where to save the call.")] = None,
    phone: Annotated[bool, typer.Option("--phone", help="Use 8 kHz µ-law, like a phone.")] = False,
    url: UrlOption = None,
) -> None:
    """Speak to an agent, by microphone or with recordings."""
    if not wav and (more or save):
        raise SegueError("--save and recordings need --wav, as in: --wav one.wav two.wav")
    form = AudioFormat.model_validate("pcmu" if phone else "pcm")
    # `--wav *.wav` gives the option its first file, and leaves the rest as arguments.
    clips = [read_wav(path) for path in [*(wav or ()), *(more or ())]]
    run(_recorded(agent, url, clips, form, save) if clips else _live(agent, url, Microphone(form)))


async def _recorded(
    agent: str, url: str | None, clips: list[Pcm], form: AudioFormat, save: Path | None
) -> None:
    async with destination(agent, url, text=False) as to:
        await play(to, clips, form, save)


async def _live(agent: str, url: str | None, microphone: Microphone) -> None:
    async with (
        destination(agent, url, text=False) as to,
        to.dial() as connection,
        following(connection, lambda: None, microphone.note) as progress,
    ):
        console.print("Speak now. Use headphones, or the agent will hear itself. Ctrl-C hangs up.")
        await microphone.run(connection, lambda: progress.over)
