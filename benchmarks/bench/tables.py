"""Each part's results as Markdown."""

from collections.abc import Iterable

NAMES = {
    "segue": "Segue",
    "segue-off": "Segue, prediction and early start off",
    "segue-router": "Segue, router decides",
    "segue-learnt": "Segue, after 200 earlier calls",
    "livekit": "LiveKit Agents",
    "pipecat": "Pipecat Flows",
    "openai": "OpenAI Agents SDK",
}
KINDS = {"ordinary": "Ordinary turn", "right": "Predicted handoff", "wrong": "Handoff, not drafted"}
MIXED_KINDS = {"ordinary": "Ordinary turn", "handoffs": "All handoffs", "no_tool": "With no tool"}


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = list(head)
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def number(value: float | None, places: int = 0) -> str:
    return "none" if value is None else f"{value:,.{places}f}"


def _times(row: dict, middle: str = "p50") -> str:
    failed = f", **{row['failed']} failed**" if row["failed"] else ""
    return f"{number(row[middle])} / {number(row['p95'])} ({row['n']}{failed})"


def _waits(each: dict, kinds: dict, middle: str) -> list[str]:
    rows = each["kinds"]
    return [_times(rows[kind], middle) if kind in rows else "" for kind in kinds]


def _cost(each: dict) -> str:
    row = each["kinds"]["all"]
    return f"{row['calls']:.1f} / {number(row['input'])} / {number(row['output'])}"


def _mixed_table(result: dict) -> str:
    rows = [
        [
            NAMES[name],
            *_waits(each, MIXED_KINDS, "mean"),
            f"{each['hidden']:.0%}",
            _cost(each),
            number(each["kinds"]["all"]["gap"]),
        ]
        for name, each in result["systems"].items()
    ]
    return table(["System", *MIXED_KINDS.values(), "Hidden", "Spent", "Gaps, p95"], rows)


def mixed(result: dict) -> list[str]:
    return [
        "### The mixed flow (simulated providers)",
        "![The means and p95s of the tables below, as bars](benchmarks.svg)",
        "Waits are in milliseconds, as mean / p95 (turns). Spent is model calls / input tokens / "
        "output tokens per turn, wasted ones included. A gap is silence inside an answer.",
        _mixed_table(result),
    ]


def streaming(result: dict) -> list[str]:
    return ["With streaming recognition and synthesis:", _mixed_table(result)]


def latency(result: dict) -> list[str]:
    floors = [number(result["floors"][k if k == "ordinary" else "handoff"]) for k in KINDS]
    rows = [
        [NAMES[name], *_waits(each, KINDS, "p50"), _cost(each)]
        for name, each in result["systems"].items()
    ]
    return [
        "### The flow of topics (simulated providers)",
        "Waits are in milliseconds, as p50 / p95 (turns).",
        table(["System", *KINDS.values(), "Spent"], [*rows, ["Serial floor", *floors, ""]]),
    ]


def density(result: dict) -> list[str]:
    rows = []
    for name, each in result["systems"].items():
        rows.append([NAMES[name], 1, _times(each["alone"]), "", "", "", ""])
        rows += [
            [
                "",
                step["calls"],
                _times(step),
                "yes" if step["held"] else "no",
                f"{step['cpu_percent']:.2f}%",
                number(step["memory_mb"], 1),
                number(step["caller_late_ms"], 1),
            ]
            for step in each["steps"]
        ]
    head = ["System", "Calls", "p50 / p95 ms (turns)", "Held", "Core per call", "MB per call"]
    return [
        "### Live calls on one core (simulated providers)",
        table([*head, "Callers' own lag, p95 ms"], rows),
        *map(_overload, filter(None, [result["systems"].get("segue", {}).get("overload")])),
    ]


def _overload(row: dict) -> str:
    return (
        f"Offered {row['calls']} calls, Segue admitted {row['admitted']}, whose waits were "
        f"{_times(row)}. A refusal took {number(row['refused_ms'])} ms at p95."
    )


def growth(result: dict) -> list[str]:
    rows = [
        [mark["turn"], number(mark["messages"]), number(mark["ms"], 1), number(mark["peak_kb"])]
        for mark in result["marks"]
    ]
    head = ["Turn", "Messages sent", "Engine CPU, ms", "Peak memory allocated, kB"]
    return ["### One turn of a long call (no providers)", table(head, rows)]


def embedded(result: dict) -> list[str]:
    labels = {
        "plain": "One after another, default settings",
        "ordinary": "Segue, ordinary turn",
        "one_exit": "Segue, handoff from a stage with one exit",
        "branching": "Segue, handoff from a stage with three exits",
    }
    rows, plain = result["rows"], result["rows"]["plain"]
    # The comparison speaks only its first sentence.
    gaps = {kind: number(row["gap"]) for kind, row in rows.items()} | {"plain": ""}
    lines = [[label, _times(rows[kind]), gaps[kind]] for kind, label in labels.items()]
    return [
        "### Embedded models (real models)",
        table(["Turn", "p50 / p95 ms (turns)", "Gaps inside the answer, p95 ms"], lines),
        f"One after another, the median steps take {number(plain['stt'])} ms to transcribe, "
        f"{number(plain['llm'])} ms to write and {number(plain['tts'])} ms to speak.",
    ]
