"""How well a turn's language is told: `python benchmarks/language_detection.py SET.json`.

A set is `{"cases": [{"language", "text"}]}`. The agent lists every language that has a file.
"""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from segue.languages import detection
from segue.languages.stock import SHIPPED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    cases = json.loads(parser.parse_args().set.read_text("utf-8"))["cases"]
    detection.load(SHIPPED)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    ms = []
    for case in cases:
        own, text = case["language"], case["text"]
        count, started = counts[own], time.process_time()
        opening = detection.detect(text, SHIPPED, "en", "opening") or "en"
        ms.append((time.process_time() - started) * 1000)
        # A caller whose language is not listed should stay in English.
        home = own if own in SHIPPED else "en"
        count["turns"] += 1
        count["opened"] += opening == home
        count["left"] += detection.detect(text, SHIPPED, home, "settled") not in (None, home)
    for language, count in sorted(counts.items()):
        print(
            f"{language}: {count['opened']} of {count['turns']} openings right; "
            f"{count['left']} would wrongly change a settled call"
        )
    print(f"CPU per turn: median {statistics.median(ms):.2f} ms")


if __name__ == "__main__":
    main()
