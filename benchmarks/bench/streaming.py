"""The mixed flow again, with streaming recognition and synthesis.

Each system uses its own Flux and Cartesia adapters, lets the recogniser end the turn, and starts
its model on the eager end. LiveKit and Pipecat send the reply word by word, and LiveKit adds no
endpointing delay. LiveKit's plugin, which Segue uses too, sends audio every 20 ms in place of 50.
The OpenAI SDK has no such adapters, and is left out.
"""

from bench import mixed
from bench.systems import Options


async def measure(options: Options) -> dict:
    return await mixed.measure(options, streaming=True)
