"""A worker's weight over many short calls that hang up abruptly: `python -m benchmarks.soak`.

It needs PostgreSQL's server programs. The models are stand-ins that answer at once.

Each call drops its connection with no goodbye: at the start, or during speech, a reply, a tool or
a handoff.
"""

import argparse
import asyncio
import os
import tempfile

from tests.postgres import Cluster
from tests.production import soak
from tests.production.rig import World


async def main(calls: int, every: int, at_once: int) -> None:
    with Cluster() as postgres, tempfile.TemporaryDirectory() as folder:
        database = {"SEGUE_DATABASE_URL": postgres.new_database()}
        async with World() as world, soak.weighed_server(world, folder, **database) as server:
            print(0, await soak.weigh(server), flush=True)
            for first in range(0, calls, every):
                last = min(first + every, calls)
                await soak.short_calls(server.url, range(first, last), at_once)
                print(last, await soak.weigh(server), flush=True)
    print(f"{server.output.count('Traceback')} tracebacks; load average {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=5000)
    parser.add_argument("--every", type=int, default=500)
    parser.add_argument("--at-once", type=int, default=20)
    asyncio.run(main(**vars(parser.parse_args())))
