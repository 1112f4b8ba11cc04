"""Runs parts of the benchmark. Each writes `results/PART.json`, and `report` renders them."""

import argparse
import asyncio
import importlib
import json
import os
import platform
import sys
import time
import traceback
from importlib import metadata
from pathlib import Path

import psutil

from bench.systems import PEERS, RESULTS, Options

PARTS = ("latency", "mixed", "streaming", "density", "tokens", "growth", "embedded")
LIMIT_S = 1800
"""For one part and one sample. It leaves time to download the models."""


def setting(options: Options) -> dict:
    """Where a part ran, and how busy the machine was just before."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    folders = [str(path) for path in options.peers.glob("lib/python*/site-packages")]
    peers = {each.name: each.version for each in metadata.distributions(path=folders)}
    return {
        "cpu": names[0] if names else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "busy_percent": psutil.cpu_percent(1),
        "versions": {
            "Python": platform.python_version(),
            "segue-voice": metadata.version("segue-voice"),
            **{name: peers[name] for name in PEERS.values() if name in peers},
        },
    }


def run(part: str, options: Options) -> None:
    path = RESULTS / f"{part}.json"
    path.unlink(missing_ok=True)  # A failure must not leave old figures to pass for new ones.
    where, began = setting(options), time.monotonic()
    work = importlib.import_module(f"bench.{part}").measure(options)
    result = asyncio.run(asyncio.wait_for(work, LIMIT_S * options.samples))
    seconds = round(time.monotonic() - began)
    path.write_text(json.dumps({**result, "setting": where, "seconds": seconds}, indent=1))
    print(f"  {seconds} s; wrote results/{path.name}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=(*PARTS, "report"))
    parser.add_argument("--peers", type=Path, default=Path(".peers"), help="their environment")
    parser.add_argument("--samples", type=int, default=1, help="a multiple of the default number")
    parser.add_argument("--only", nargs="+", default=(), help="the systems to run")
    parser.add_argument("--calls", nargs="+", type=int, default=(), help="the steps of density")
    given = parser.parse_args()
    if given.samples < 1:
        parser.error("--samples must be 1 or more")
    options = Options(given.peers.absolute(), given.samples, given.only, given.calls)
    RESULTS.mkdir(exist_ok=True)
    sys.stdout.reconfigure(line_buffering=True)
    failed = []
    for part in given.parts:
        print(part)
        try:
            if part == "report":
                importlib.import_module("bench.report").write()
            else:
                run(part, options)
        except Exception:  # An unattended run goes on to the other parts.
            traceback.print_exc()
            failed.append(part)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
