"""Live calls through failures: `python -m benchmarks.crash [workers|database|ray]`.

It needs PostgreSQL's server programs. The models are stand-ins that answer at once.

Each caller streams silence, hears paced audio, and types turns that chat, pay through an HTTP
tool, or hand off. A fault is an answer or a resume in the wrong stage, a turn that was reported
and is not stored, or a payment made twice.

The workers share their cores with the callers and PostgreSQL. Each is killed in turn, at a random
moment, so nearly every kill moves all of the calls.
"""

import argparse
import asyncio
import os
import random
import sys
import tempfile
from contextlib import AsyncExitStack

import numpy as np

from tests.postgres import Cluster
from tests.production.caller import crowd, faults_of
from tests.production.replicas import ray_serve
from tests.production.rig import World, segue_serve


async def main(failure: str, calls: int, times: int, seed: int) -> None:
    chance = random.Random(seed)
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(Cluster())
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        world = await stack.enter_async_context(World(speech_s=2))
        url = postgres.new_database()
        server = await stack.enter_async_context(
            ray_serve(world, folder, url)
            if failure == "ray"
            else segue_serve(world, folder, "--workers", 2, database_url=url)
        )
        async with crowd(server.url, calls, pause_s=3) as callers:
            for number in range(times):
                await asyncio.sleep(chance.uniform(1, 4))
                if failure == "database":
                    await asyncio.to_thread(postgres.stop)
                    await asyncio.sleep(10)
                    await asyncio.to_thread(postgres.start)
                else:
                    # In turn, since a killed worker's calls have all gone to the other.
                    await server.kill_worker(1 + number % 2)
        faults = await faults_of(callers, server.url, world)
    print(f"{calls} calls, {times} failures; load average {os.getloadavg()[1]:.1f}")
    print(f"{sum(caller.turns for caller in callers)} turns, {len(world.payments)} payments")
    print(f"{sum(caller.resumes for caller in callers)} resumes, {len(faults)} faults")
    if gaps := [gap for caller in callers for gap in caller.gaps]:
        median, high, most = np.percentile(gaps, [50, 95, 100])
        print(f"Gap in {len(gaps)} cut replies: {median:.2f} s, p95 {high:.2f} s, max {most:.2f} s")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = ["workers", "database", "ray"]
    parser.add_argument("failure", nargs="?", default="workers", choices=kinds)
    parser.add_argument("--calls", type=int, default=50)
    parser.add_argument("--times", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(**vars(parser.parse_args())))
