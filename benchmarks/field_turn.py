"""The wait for a field's next question, against the same models in series: `python field_turn.py`.

Both hear the same recordings, and both waits include the silence that ends a turn.
"""

import asyncio
import os
import statistics

from bench import systems
from bench.plain import Plain
from bench.recordings import RATE, recording
from bench.spoken_call import WIDEBAND, spoken_call
from bookings import BY_THE_MODEL

from segue.audio.pcm import Pcm
from segue.cli.init import EXAMPLES
from segue.formats import check_file

CALLS = (
    ("Friday would be best.", "Half past two, please.", "My name is Peter Johnson."),
    ("The ninth of March.", "Ten in the morning.", "It's Laura Miller."),
    ("Next Tuesday, please.", "Four fifteen.", "Daniel Foster."),
    ("Tomorrow, if you can.", "Eleven o'clock.", "The name is Susan Carter."),
)
CLINIC = check_file(EXAMPLES / "clinic.yaml").valid().agent
MAX_TOKENS = 32
"""As in the other measurements of the embedded models."""


async def with_fields() -> list[float]:
    agent, waits = CLINIC.document(), []
    del agent["stages"]["reception"]
    async with systems.segue("field_turn", None, [agent]) as segue:
        for lines in CALLS:
            async with spoken_call(segue, CLINIC.name, WIDEBAND) as call:
                await call.listen()
                for line in lines:
                    answer = await call.say(Pcm(recording(line), RATE))
                    print(f"  {call.wait_ms:.0f} ms: {line} / {answer}")
                    waits.append(call.wait_ms)
    return waits


def in_series() -> list[float]:
    plain, waits = Plain(), []
    prompt = {"role": "system", "content": CLINIC.stage("appointments").instructions + BY_THE_MODEL}
    plain.turn([prompt], CALLS[0][0], 1)  # As in Segue, the prompt is read beforehand.
    for lines in CALLS:
        messages = [prompt]
        waits += [plain.turn(messages, line, MAX_TOKENS)["ms"] for line in lines]
    return waits


if __name__ == "__main__":
    systems.RESULTS.mkdir(exist_ok=True)
    for each in (line for lines in CALLS for line in lines):
        recording(each)
    own, plain = statistics.median(asyncio.run(with_fields())), statistics.median(in_series())
    print(f"fields {own:.0f} ms, in series {plain:.0f} ms: {own / plain:.2f}", flush=True)
    os._exit(0)  # llama.cpp's server cannot be stopped.
