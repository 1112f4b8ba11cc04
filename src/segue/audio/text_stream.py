"""Text for synthesis that is still being written."""

import asyncio
from collections.abc import AsyncGenerator


class TextStream:
    """Holds every piece written so far, so that a reader that fails can be replaced."""

    def __init__(self, first: str, *, closed: bool) -> None:
        self.pieces, self.closed = [first], closed
        self._changed = asyncio.Event()

    def write(self, piece: str | None) -> None:
        """None closes the stream."""
        if piece is None:
            self.closed = True
        else:
            self.pieces.append(piece)
        self._changed.set()

    async def read(self, skip: int = 0) -> AsyncGenerator[str, None]:
        """Each piece as it comes, less the first `skip` characters of them all."""
        index = 0
        while index < len(self.pieces) or not self.closed:
            if index == len(self.pieces):
                self._changed.clear()
                await self._changed.wait()
                continue
            piece, index = self.pieces[index], index + 1
            if rest := piece[skip:].strip():
                yield rest
            skip = max(skip - len(piece), 0)
