"""The mixed flow again, with streaming recognition and synthesis."""

from bench import mixed
from bench.systems import Options


async def measure(options: Options) -> dict:
    return await mixed.measure(options, streaming=True)
