"""Shows start-up's progress, one line for each step."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from segue.cli.common.terminal import console
from segue.providers.progress import Progress


class PrintedProgress(Progress):
    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        if not console.is_terminal:  # A log is read by whole lines.
            console.print(doing)
            yield
            return
        began = time.monotonic()
        with console.status(console.render_str(doing)):
            yield
        console.print(f"{doing} ({time.monotonic() - began:.1f} s)", style="dim")

    @contextmanager
    def download(self, doing: str) -> Iterator[None]:
        console.print(doing)
        yield
