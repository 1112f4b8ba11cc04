"""What the client programs share. Each takes commands on stdin and reports on stdout, in lines."""

import asyncio
import json
import logging
import os
import sys
from pathlib import Path

import numpy as np

from segue.audio.wav import read_wav

URL, KEY = sys.argv[1:3]
RATE = 24000
BALANCE = "Forty pounds."


def report(kind, value=""):
    print(json.dumps([kind, str(value)]), flush=True)


async def commands():
    while line := await asyncio.to_thread(sys.stdin.readline):
        yield line.strip()


def utterance():
    """The recording and the silence that ends its turn, in pieces of 100 ms."""
    speech = read_wav(Path(__file__).parents[2] / "data" / "speech.wav").at(RATE).samples
    data = np.concatenate([speech, np.zeros(2 * RATE, np.int16)]).tobytes()
    return [data[start : start + RATE // 5] for start in range(0, len(data), RATE // 5)]


class _ErrorReporter(logging.Handler):
    def emit(self, record):
        report("error", self.format(record))


def _only_loopback(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host != "127.0.0.1":
        report("error", f"It tried to reach {host}.")
        raise PermissionError(host)


os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "OTEL_SDK_DISABLED": "true"}
os.environ |= {"HF_HUB_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
sys.addaudithook(_only_loopback)
logging.getLogger().addHandler(_ErrorReporter(logging.ERROR))
