"""Spoken bookings with the clinic example, on the embedded models: `python bookings.py`.

Every second call is 8 kHz mu-law with noise. `--without-fields` leaves the same job to the model.
Each call's transcript goes to `results/bookings.log`.
"""

import argparse
import asyncio
import random
import statistics
from collections import Counter
from contextlib import ExitStack
from functools import cache
from typing import TextIO

import numpy as np
from bench import systems
from bench.booking_caller import BookingCaller
from bench.spoken_call import PHONE, WIDEBAND, spoken_call
from piper import PiperVoice

from segue.audio.pcm import Pcm
from segue.cli.init import EXAMPLES
from segue.formats import check_file
from segue.providers.local import sources
from segue.settings import load_settings
from segue.testing.backend import Backend, recording_backend

VOICES = ("norman", "kristin", "john", "ljspeech", "bryce")
SNR_DB = 15
MAX_TURNS = 12
BY_THE_MODEL = (
    " Ask for the day, the time and the caller's name. Read them back, and ask if that is right."
    " When the caller agrees, call the book tool."
)


def clinic(name: str, backend: Backend, *, fields: bool) -> dict:
    agent = check_file(EXAMPLES / "clinic.yaml").valid().agent.document()
    agent |= {"name": name, "vars": {"backend": {"default": f"http://{backend.address}"}}}
    if not fields:
        stage, keys = agent["stages"]["appointments"], ("name", "day", "time")
        forms = {"name": "The caller's name", "day": "YYYY-MM-DD", "time": "HH:MM"}
        properties = {key: {"type": "string", "description": forms[key]} for key in keys}
        post = {"url": "{{vars.backend}}/visits", "body": {k: f"{{{{args.{k}}}}}" for k in keys}}
        agent["tools"] = {
            "book": {
                "description": "Book the visit.",
                "parameters": {"type": "object", "properties": properties, "required": [*keys]},
                "steps": [{"http": post}, {"handoff": "goodbye"}],
            }
        }
        instructions = f"{stage['instructions']} It is {{{{system_vars.now}}}}.{BY_THE_MODEL}"
        agent["stages"] |= {
            "appointments": {
                "voice": stage["voice"],
                "instructions": instructions,
                "tools": ["book"],
            },
            "goodbye": {"hooks": {"on_enter": [{"say": "You're booked. Goodbye."}, "end_call"]}},
        }
    return agent


@cache
def _voice(name: str) -> PiperVoice:
    return PiperVoice.load(sources.pull(load_settings().models_dir, "tts", f"en_US-{name}-medium"))


def record(text: str, voice: str, noise: np.random.Generator | None) -> Pcm:
    chunks = list(_voice(voice).synthesize(text))
    speech = np.concatenate([chunk.audio_float_array for chunk in chunks]) * 0.6
    audio = Pcm((speech * 32767).astype(np.int16), chunks[0].sample_rate)
    if noise is None:
        return audio
    speech = audio.at(PHONE.rate).samples.astype(float)
    padded = np.pad(speech, PHONE.rate // 4)
    padded += noise.normal(0, speech.std() / 10 ** (SNR_DB / 20), len(padded))
    return Pcm(padded.clip(-32768, 32767).astype(np.int16), PHONE.rate)


async def book(segue: systems.System, agent: str, backend: Backend, seed: int, log: TextIO) -> dict:
    caller, voice, noisy = BookingCaller(random.Random(seed)), VOICES[seed % len(VOICES)], seed % 2
    noise, turns = np.random.default_rng(seed) if noisy else None, 0
    backend.requests.clear()
    async with spoken_call(segue, agent, PHONE if noisy else WIDEBAND) as call:
        words = await call.listen()
        while not (call.progress.over or backend.requests) and turns < MAX_TURNS:
            line, turns = caller.answer(words), turns + 1
            call.lines.append(("caller", line))
            words = await call.say(await asyncio.to_thread(record, line, voice, noise)) or words
    booked = [request["body"] for request in backend.requests]
    right = booked == [caller.goal.request]
    print(f"\n{seed} {voice} noisy={noisy} right={right} {caller.goal.request} {booked}", file=log)
    print("\n".join(f"{who:>8}  {text}" for who, text in call.lines), file=log, flush=True)
    unagreed = bool(booked) and not (right and caller.agreed)
    return {"noisy": noisy, "right": right, "unagreed": unagreed, "turns": turns}


async def measure(seeds: range, at_once: int, *, fields: bool) -> None:
    results, waiting = [], iter(seeds)

    async def caller(segue: systems.System, agent: str, backend: Backend) -> None:
        for seed in waiting:
            results.append(await book(segue, agent, backend, seed, log))

    with ExitStack() as stack:
        log = stack.enter_context((systems.RESULTS / "bookings.log").open("w"))
        backends = {f"clinic-{n}": stack.enter_context(recording_backend()) for n in range(at_once)}
        agents = [clinic(name, backend, fields=fields) for name, backend in backends.items()]
        allow = {"SEGUE_TOOLS_ALLOW": ",".join(each.address for each in backends.values())}
        async with systems.segue("clinic", None, agents, allow) as segue:
            await asyncio.gather(*(caller(segue, *each) for each in backends.items()))
    totals = Counter(result["noisy"] for result in results)
    for noisy, label in enumerate(("clean", "noisy")):
        right = sum(each["right"] for each in results if each["noisy"] == noisy)
        print(f"{label}: {right} of {totals[noisy]} booked exactly right")
    print(f"booked without a read-back and a yes: {sum(each['unagreed'] for each in results)}")
    print(f"median caller turns: {statistics.median(each['turns'] for each in results)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=5, help="calls")
    parser.add_argument("--without-fields", action="store_true")
    given = parser.parse_args()
    systems.RESULTS.mkdir(exist_ok=True)
    seeds = range(given.first_seed, given.first_seed + given.calls)
    asyncio.run(measure(seeds, given.at_once, fields=not given.without_fields))
