"""Echo and barge-in on a simulated phone line: `python benchmarks/echo.py AGENT_DIR CALLERS_DIR`.

Each folder holds WAV files. The agent's are played end to end, and come back 160 ms later and
30 dB down, as µ-law. Each caller speaks over that, once early in the call and once later.
"""

import asyncio
import sys
from pathlib import Path

import numpy as np

from segue.audio import codec
from segue.audio.echo import EchoDetector
from segue.audio.pcm import FRAME, FRAME_MS, SPEECH_RATE, Pcm
from segue.audio.vad import Vad
from segue.audio.wav import read_wav

RATE = 8000


def read(folder: str) -> list[np.ndarray]:
    return [read_wav(path).at(RATE).samples for path in sorted(Path(folder).glob("*.wav"))]


async def onsets(vad: Vad, agent: np.ndarray, line: np.ndarray) -> dict[bool, int | None]:
    """When speech is first detected, with the echo detector and without it."""
    heard = codec.decode(codec.encode(line.clip(-32768, 32767).astype(np.int16), "pcmu"), "pcmu")
    samples = Pcm(heard, RATE).at(SPEECH_RATE).samples
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    voiced = np.array(await vad.stream().score(frames)) >= 0.5
    detector, sent_ms, echoes = EchoDetector(), 0, []
    for n, frame in enumerate(frames):
        while sent_ms < n * FRAME_MS + 200:
            detector.played(
                Pcm(agent[sent_ms * 8 : sent_ms * 8 + 800], RATE), max(0, sent_ms - 200)
            )
            sent_ms += 100
        echoes += detector.echoes(frame[None], (n + 1) * FRAME_MS)
    found = {True: voiced & ~np.array(echoes), False: voiced}
    pairs = {key: np.flatnonzero(each[1:] & each[:-1]) for key, each in found.items()}
    return {key: int(at[0]) * FRAME_MS if len(at) else None for key, at in pairs.items()}


async def main(agent_folder: str, callers_folder: str) -> None:
    vad, lines, callers = Vad(), read(agent_folder), read(callers_folder)
    agent = np.concatenate(lines)
    echo = np.pad(agent, (160 * 8, 0))[: len(agent)] / 10**1.5
    alone = await onsets(vad, agent, echo)
    print(f"{len(agent) / RATE:.0f} s of echo is taken for the caller at {alone[True]} ms", end="")
    print(f" with the detector, and at {alone[False]} ms without")
    for at_s in (0.5, 4):
        later = []
        for caller in callers:
            speech = np.pad(caller[: 4 * RATE], (int(at_s * RATE), 0)).astype(float)
            usual = (await onsets(vad, agent, speech))[False]
            over = (await onsets(vad, agent, speech + echo[: len(speech)]))[True]
            if usual is not None and over is not None:
                later.append(over - usual)
        median, most = np.percentile(later, [50, 100])
        print(f"From {at_s} s: {len(later)} of {len(callers)} callers heard, ", end="")
        print(f"{median:.0f} ms later than on a clean line at the median, {most:.0f} ms at most")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
