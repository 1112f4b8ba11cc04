"""The field reader's accuracy and speed: `python benchmarks/fields.py SET.json... [--errors]`.

A set is `{"today", "language", "stages": {id: {field: definition}}, "cases": [...]}`. A case has
`stage`, `asked` and `expect`, and either `prompt` and `text`, scored by F1 over exact values, or
`tries`, which is right if any try gives the value, ignoring case and spaces.

Of the published sets, Schema-Guided Dialogue's are scored over dates, times, counts, amounts and
names, and about 30% of their turns give no value. The tuning sets have 1,520 and 400 turns, and the
unseen one has nine other services, from the test split. EVI's are British callers as a recogniser
heard them, and their dates of birth have `max: today`.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from segue.agent.fields import CollectedField
from segue.call.ports import FieldQuery
from segue.fields.reader import read


class Run:
    """Reads the turns of one set, and keeps the CPU time of each."""

    def __init__(self, data: dict[str, Any], bounds: bool) -> None:
        self.data = data
        self.ms: list[float] = []
        self.stages = {
            stage: {name: self._field(each, bounds) for name, each in fields.items()}
            for stage, fields in data["stages"].items()
        }

    @staticmethod
    def _field(definition: dict[str, Any], bounds: bool) -> CollectedField:
        birth = bounds and "birth" in definition.get("description", "")
        return CollectedField.model_validate({**definition, **({"max": "today"} if birth else {})})

    def values(
        self, case: dict[str, Any], text: str, held: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        query = FieldQuery(
            self.stages[case["stage"]],
            text,
            self.data["language"],
            asked=tuple(case["asked"]),
            prompt=case.get("prompt", ""),
            values=held or {},
            today=self.data["today"],
        )
        started = time.process_time()
        reading = read(query)
        self.ms.append((time.process_time() - started) * 1000)
        return dict(reading.values)


def score_turns(run: Run, errors: bool) -> str:
    right = given = wanted = 0
    for case in run.data["cases"]:
        values, expect = run.values(case, case["text"]), case["expect"]
        right += len(values.items() & expect.items())
        given, wanted = given + len(values), wanted + len(expect)
        if errors and values != expect:
            print(f"  {case['asked']} {case['text']!r}\n    got {values}, expected {expect}")
    return (
        f"F1 {2 * right / max(1, given + wanted):.3f} (precision {right / max(1, given):.3f}, "
        f"recall {right / max(1, wanted):.3f}) over {len(run.data['cases'])} turns"
    )


def score_tries(run: Run, errors: bool, carry: bool = False) -> str:
    right, total = Counter[str](), Counter[str]()
    for case in run.data["cases"]:
        [(name, expect)] = case["expect"].items()
        values, held = [], {}
        for text in case["tries"]:
            held = {**held, **run.values(case, text, held)} if carry else run.values(case, text)
            values.append(held.get(name))
        hit = _squeezed(expect) in map(_squeezed, values)
        right[name] += hit
        total[name] += 1
        if errors and not hit:
            print(f"  {expect}: {list(zip(case['tries'], values, strict=True))}")
    return ", ".join(
        f"{name} {right[name] / count:.1%} of {count}" for name, count in total.items()
    )


def _squeezed(value: object) -> str:
    return str(value).replace(" ", "").lower()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--errors", action="store_true", help="print each wrong case")
    parser.add_argument("--no-bounds", action="store_true", help="give no birth date `max: today`")
    options = parser.parse_args()
    times = []
    for path in options.sets:
        run = Run(json.loads(path.read_bytes()), not options.no_bounds)
        score = score_tries if "tries" in run.data["cases"][0] else score_turns
        print(f"{path.name}: {score(run, options.errors)}")
        if score is score_tries:
            print(f"  with each try correcting the last: {score_tries(run, False, carry=True)}")
        times += run.ms
    slow = statistics.quantiles(times, n=100)[-1]
    print(f"CPU per turn: median {statistics.median(times):.2f} ms, 99th percentile {slow:.2f} ms")


if __name__ == "__main__":
    main()
