"""A draft's speech as stretches of text and audio, and which of its words have been heard."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from operator import itemgetter

_MS_PER_CHARACTER = 60


@dataclass(slots=True)
class Segment:
    """The text of one synthesis job, and the length of its audio so far."""

    text: str
    duration_ms: float = 0.0
    done: bool = False
    word_ends: list[tuple[float, int]] = field(default_factory=list)
    """From the synthesizer's timings: times in the audio, and how much text is over at each."""


def heard_text(segments: list[Segment], heard_ms: float) -> str:
    """The whole words that end before `heard_ms`."""
    heard: list[str] = []
    for segment in segments:
        if not (segment.done and heard_ms + 1 >= segment.duration_ms):
            return "".join([*heard, segment.text[: _heard_of(segment, max(heard_ms, 0))]]).rstrip()
        heard.append(segment.text)
        heard_ms -= segment.duration_ms
    return "".join(heard)


def _heard_of(segment: Segment, heard_ms: float) -> int:
    """Between two timings, or with none, speech is taken to be evenly paced."""
    text, timings = segment.text, [(0.0, 0), *segment.word_ends]
    last_ms, last = timings[-1]
    expected_ms = 0 if segment.done else last_ms + (len(text) - last) * _MS_PER_CHARACTER
    timings.append((max(segment.duration_ms, expected_ms, last_ms), len(text)))
    index = bisect_right(timings, heard_ms, key=itemgetter(0))
    if index == len(timings):
        return len(text) if heard_ms else 0
    (start_ms, start), (stop_ms, stop) = timings[index - 1 : index + 1]
    end = start + int((stop - start) * (heard_ms - start_ms) / (stop_ms - start_ms))
    spaces = [match.start() for match in re.finditer(r"\s", text)]
    return max([start, *(space for space in spaces if space <= end)]) if spaces else end
