"""How start-up tells of its progress."""

from contextlib import AbstractContextManager, nullcontext


class Progress:
    """Is told of each slow step, and shows nothing. A command passes a subclass that does."""

    def step(self, doing: str) -> AbstractContextManager[None]:
        """The step lasts as long as the block."""
        return nullcontext()

    def download(self, doing: str) -> AbstractContextManager[None]:
        """A step that draws progress bars of its own."""
        return nullcontext()


SILENT = Progress()
