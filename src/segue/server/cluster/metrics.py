"""A scrape reaches any one of the workers on a port, so each answers for all of them."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from segue.server.telemetry import Telemetry

TIMEOUT_S = 2


@asynccontextmanager
async def sharing_metrics(telemetry: Telemetry, folder: Path, number: int) -> AsyncIterator[None]:
    async def answer(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            writer.write(await asyncio.to_thread(generate_latest, telemetry.metrics.registry))

    telemetry.exposed = CollectorRegistry()
    telemetry.exposed.register(_Workers(folder))
    with closing(await asyncio.start_unix_server(answer, folder / str(number))):
        yield


class _Workers(Collector):
    """Reads every worker's metrics. It blocks, so it runs on the route's thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        for path in sorted(self._folder.iterdir()):
            for family in text_string_to_metric_families(_read(path)):
                for sample in family.samples:
                    sample.labels["worker"] = path.name
                if (first := merged.setdefault(family.name, family)) is not family:
                    first.samples += family.samples
        yield from merged.values()


def _read(path: Path) -> str:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as worker:
        worker.settimeout(TIMEOUT_S)
        worker.connect(str(path))
        with worker.makefile(encoding="utf-8") as stream:
            return stream.read()
    return ""  # It is being replaced.
