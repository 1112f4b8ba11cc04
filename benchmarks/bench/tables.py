"""Each part's results as Markdown."""

from collections.abc import Iterable

NAMES = {
    "segue": "Segue",
    "segue-off": "Segue, prediction and early start off",
    "segue-router": "Segue, router decides",
    "livekit": "LiveKit Agents",
    "pipecat": "Pipecat Flows",
    "openai": "OpenAI Agents SDK",
    "one-prompt": "One prompt",
}
KINDS = {
    "ordinary": "Ordinary",
    "right": "Handoff, right prediction",
    "wrong": "Handoff, wrong prediction",
    "unpredicted": "Handoff, no prediction",
    "false_alarm": "Route predicted, model stays",
}
HANDOFFS = ("right", "wrong", "unpredicted")


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = list(head)
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def number(value: float | None, places: int = 0) -> str:
    return "none" if value is None else f"{value:,.{places}f}"


def _times(row: dict) -> str:
    failed = f", **{row['failed']} failed**" if row["failed"] else ""
    return f"{number(row['p50'])} / {number(row['p95'])} ({row['n']}{failed})"


def _cost(row: dict) -> str:
    return f"{row['calls']:.1f} / {number(row['input'])} / {number(row['output'])}"


def latency(result: dict) -> list[str]:
    kinds = [kind for kind in KINDS if kind in result["lines"].values()]
    head = ["System", *(KINDS[kind] for kind in kinds)]
    systems = {NAMES[name]: each["kinds"] for name, each in result["systems"].items()}

    def cells(rows: dict, show) -> list[str]:
        return [show(rows[kind]) if kind in rows else "" for kind in kinds]

    floors = (number(result["floors"]["handoff" if k in HANDOFFS else "ordinary"]) for k in kinds)
    times = [
        [name, *cells(rows, _times), number(rows["all"]["gap"])] for name, rows in systems.items()
    ]
    costs = [
        [name, *cells(rows, _cost), _cost(rows["all"]), f"{rows['all']['cancelled']:.2f}"]
        for name, rows in systems.items()
    ]
    return [
        "### Wait for the answer (simulated providers)",
        "![The p50 and p95 of the table below, as bars](benchmarks.svg)",
        "Milliseconds, as p50 / p95 (turns). The last column is silence inside an answer.",
        table([*head, "Gaps, p95"], [*times, ["Serial floor", *floors, ""]]),
        "Model calls / input tokens / output tokens per turn, wasted and cancelled ones included.",
        table([*head, "All turns", "Calls cancelled"], costs),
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
    ]


def tokens(result: dict) -> list[str]:
    def split(call: dict, rule: str) -> str:
        cached = call["cached"][rule]
        return f"{number(cached)} / {number(call['input'] - cached)}"

    rows = [
        [
            NAMES[name],
            which,
            call["calls"],
            number(call["input"]),
            *(split(call, rule) for rule in ("openai", "blocks")),
        ]
        for name, calls in result["systems"].items()
        for which, call in calls.items()
    ]
    rules = ["Cached / uncached, from 1,024 tokens", "Cached / uncached, blocks of 16"]
    return [
        f"### Input tokens in a call of {result['turns']} turns (simulated providers)",
        table(["Agent", "Caller", "Model calls", "Input tokens", *rules], rows),
    ]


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
