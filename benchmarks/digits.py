"""Recorded digits, through the socket and the embedded Whisper: `python digits.py FOLDER`.

The folder has WAV files, and a `manifest.json` whose `cases` each give a `file` and `expect`.
The published figures are for 8 kHz clips of three speakers from the Free Spoken Digit Dataset.
"""

import argparse
import asyncio
import json
import re
from collections import Counter
from pathlib import Path

import soundfile
from bench import systems
from bench.spoken_call import PHONE, spoken_call

from segue.audio.pcm import Pcm


def agent(length: int) -> dict:
    field = {"type": "digits", "length": length, "ask": "Which number?", "attempts": 1}
    hooks = {"on_collected": [{"say": "{{collected.number}}."}]}
    return {
        "name": f"digits-{length}",
        "stages": {"ask": {"collect": {"number": field}, "hooks": hooks}},
    }


async def measure(folder: Path, at_once: int) -> None:
    cases = json.loads((folder / "manifest.json").read_bytes())["cases"]
    totals, right = Counter(len(case["expect"]) for case in cases), Counter[int]()
    waiting = iter(cases)

    async def caller(segue: systems.System) -> None:
        for case in waiting:
            audio, length = (
                Pcm(*soundfile.read(folder / case["file"], dtype="int16")),
                len(case["expect"]),
            )
            async with spoken_call(segue, agent(length)["name"], PHONE) as call:
                await call.listen()
                answer = await call.say(audio)
            if re.sub(r"\D", "", answer) == case["expect"]:
                right[length] += 1
            else:
                print(f"  {case['file']}, {case['expect']}: {call.lines[1:]}")

    async with systems.segue("digits", None, [agent(length) for length in totals]) as segue:
        await asyncio.gather(*(caller(segue) for _ in range(at_once)))
    for length, total in totals.items():
        print(f"{length} digits: {right[length]} of {total} at the first try")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--at-once", type=int, default=2, help="calls")
    given = parser.parse_args()
    systems.RESULTS.mkdir(exist_ok=True)
    asyncio.run(measure(given.folder, given.at_once))
