"""Callers who speak, through `kill -9`: `python -m benchmarks.spoken_crash`.

It needs PostgreSQL's server programs. The models are stand-ins that answer at once.

Callers speak to an agent with a delegate, fields and a private stage, and each worker is killed in
turn. Private speech carries a word and a tone, which are then looked for in the database's files,
recordings, the server's log, traces, webhooks and other stages' prompts.
"""

import argparse
import asyncio
import os
import random
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack

from tests.postgres import Cluster
from tests.production.rig import segue_serve
from tests.production.spoken_caller import speaking_crowd
from tests.production.spoken_world import PRIVATE, PUBLIC, SpokenWorld


async def main(calls: int, times: int, seed: int) -> None:
    chance = random.Random(seed)
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(Cluster())
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        world = await stack.enter_async_context(SpokenWorld())
        server = await stack.enter_async_context(
            segue_serve(world, folder, "--workers", 2, database_url=postgres.new_database())
        )
        async with speaking_crowd(server.url, world, calls) as callers:
            for number in range(times):
                await asyncio.sleep(chance.uniform(0, 2))
                await server.kill_worker(1 + number % 2)
                print(f"{number + 1} kills", end="\r", file=sys.stderr)
        faults = [fault for caller in callers for fault in await caller.audit()]
        await asyncio.sleep(3)  # For the last webhooks and spans.
        marks = await asyncio.to_thread(world.marks, [folder, postgres.folder], server.output)
    faults += [f"sent {count} times: {ref}" for ref, count in world.payments.items() if count > 1]
    faults += [f"private words in {place}" for place, found in marks.items() if found[PRIVATE]]
    counts = sum((caller.counts for caller in callers), Counter())
    print(f"{len(callers)} calls, {times} kills; load average {os.getloadavg()[1]:.1f}")
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    print(f"{len(world.payments)} requests, {len(faults)} faults")
    for place, found in marks.items():
        print(f"Marks in {place}: {found[PUBLIC]} public, {found[PRIVATE]} private")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10, help="at one time")
    parser.add_argument("--times", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(**vars(parser.parse_args())))
