"""The flow, the lines that callers say, and the delays of the simulated providers.

A token is a word or a run of punctuation, and the prompt's length does not change the delay. A
handoff call has 20 tokens. An answer has two sentences, and the first has 12 tokens, with a comma
after its fourth to sixth word. The serial floor is the silence plus each delay in turn, up to the
first sentence's audio. It leaves out the time that a VAD takes to notice the silence, which every
system pays.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

SPEECH_RATE = 24000
SILENCE_MS = 500
FIRST_TOKEN_MS = 400
TOKEN_MS = 1000 / 80
SPEECH_STEP_MS = 150
TOOL_MS = 200
STREAM_LAG_MS = 50
"""From a streamed recogniser's audio to its result."""
UPDATE_MS = 240
EAGER_MS = 160
"""The pause after which that recogniser guesses that the turn is over."""
HANDOFF_TOKENS = 20
SENTENCE_TOKENS = 12

FLOOR_MS = SILENCE_MS + 2 * SPEECH_STEP_MS + FIRST_TOKEN_MS + (SENTENCE_TOKENS - 1) * TOKEN_MS
HANDOFF_FLOOR_MS = FLOOR_MS + FIRST_TOKEN_MS + (HANDOFF_TOKENS - 1) * TOKEN_MS

tokenize = re.compile(r" ?[\w']+| ?[^\w\s]+|\s+").findall
"""A token is a word or a run of punctuation."""


def read(name: str) -> Any:
    return YAML(typ="safe").load(Path(__file__).with_name("data") / name)


@dataclass(frozen=True)
class Line:
    say: str
    answer: str = ""
    stage: str = ""
    """Where the call is when this is said."""
    to: str | None = None
    tool: tuple[str, Any, Any] | None = None
    """The name, the arguments and the result."""
    also: Sequence[str] = ()
    """Other words for the same thing."""

    def reworded(self) -> list["Line"]:
        return [replace(self, say=say, also=()) for say in self.also]


def _scripts(name: str, flow: dict[str, Any]) -> dict[str, list[Line]]:
    scripts: dict[str, list[Line]] = {}
    for script, entries in read(name).items():
        scripts[script], stage = [], next(iter(flow["stages"]))
        for entry in entries:
            scripts[script].append(Line(**entry, stage=stage))
            stage = entry.get("to", stage)
    return scripts


FLOW, MIXED_FLOW = read("flow.yaml"), read("mixed_flow.yaml")
STAGES = FLOW["stages"] | MIXED_FLOW["stages"]
SCRIPTS, MIXED_CALLS = _scripts("scripts.yaml", FLOW), _scripts("mixed_calls.yaml", MIXED_FLOW)
MIXED = [line for lines in MIXED_CALLS.values() for line in lines]
SPOKEN = SCRIPTS["latency"] + SCRIPTS["density"] + MIXED
LINES = [line for lines in SCRIPTS.values() for line in lines] + MIXED
LINES += [other for line in MIXED for other in line.reworded()]


def answered_by(text: str) -> Line | None:
    """The spoken line whose answer begins with this text."""
    return next((line for line in SPOKEN if line.answer.startswith(text)), None)


def level_of(line: Line | None) -> int:
    """Simulated speech is one sample value, which tells the caller whose answer it hears."""
    return 3000 + 100 * SPOKEN.index(line) if line in SPOKEN else 2000


def speech(text: str, opening: str, ms_per_character: int) -> bytes:
    """The audio for some text of the answer that begins with `opening`."""
    samples = len(text) * ms_per_character * SPEECH_RATE // 1000
    return level_of(answered_by(opening)).to_bytes(2, "little") * samples


for _line in SPOKEN:
    if tokenize(_line.answer)[SENTENCE_TOKENS - 1] not in ".?":
        raise ValueError(f"The first sentence needs {SENTENCE_TOKENS} tokens: {_line.answer}")
    if answered_by(_line.answer.partition(",")[0]) is not _line:
        raise ValueError(f"Another answer begins in the same way: {_line.answer}")
