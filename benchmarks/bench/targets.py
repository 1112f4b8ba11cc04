"""Judges the results against the targets, and finds where a peer wins."""

from collections.abc import Callable, Iterator
from math import inf

from bench import token_tables
from bench.systems import PEERS
from bench.tables import KINDS, MIXED_KINDS, NAMES, number

SAME_CALLS = 12

Verdict = tuple[str, bool | None]
"""What was measured, and whether that meets the target. None if the row has no target."""


def _row(latency: dict, system: str, kind: str) -> dict:
    return latency["systems"][system]["kinds"][kind]


def _least_of_peers(result: dict, kind: str, key: str) -> tuple[float, str]:
    peers = [name for name in PEERS if name in result["systems"]]
    rows = {name: result["systems"][name]["kinds"].get(kind, {}) for name in peers}
    return min((row[key], NAMES[name]) for name, row in rows.items() if row.get(key))


def _against_peers(
    kind: str, most: float, key: str = "p50", system: str = "segue"
) -> Callable[[dict], Verdict]:
    def judge(result: dict) -> Verdict:
        own, (best, name) = _row(result, system, kind), _least_of_peers(result, kind, key)
        return f"{own[key] / best:.3f}× {name}", own[key] <= most * best and not own["failed"]

    return judge


def _mixed_targets(profile: str, ordinary: float) -> list[tuple[str, str, Callable]]:
    measures = [
        ("Mean of all handoffs", "handoffs", 0.68),
        ("Mean of handoffs with no tool", "no_tool", 0.58),
        ("Mean ordinary turn", "ordinary", ordinary),
    ]
    return [
        (f"{measure}, {profile}", f"{most}×", _against_peers(kind, most, "mean"))
        for measure, kind, most in measures
    ]


def _routed(latency: dict) -> Verdict:
    own = _row(latency, "segue-router", "right")
    ratio = own["p50"] / _row(latency, "segue", "ordinary")["p50"]
    return f"{ratio:.2f}×", ratio <= 1.1 and not own["failed"]


def _under_floor(latency: dict) -> Verdict:
    own = _row(latency, "segue", "ordinary")
    ratio = own["p95"] / latency["floors"]["ordinary"]
    return f"{ratio:.2f}×", ratio < 1 and not own["failed"]


def _embedded(own: str, other: str, most: float | None) -> Callable[[dict], Verdict]:
    def judge(result: dict) -> Verdict:
        ratio = result["rows"][own]["p50"] / result["rows"][other]["p50"]
        return f"{ratio:.2f}×", most and ratio <= most and not result["rows"][own]["failed"]

    return judge


def _fullest(density: dict, system: str) -> dict:
    """The largest step that held, or else the smallest."""
    steps = density["systems"][system]["steps"]
    return next((step for step in reversed(steps) if step["held"]), steps[0])


def _held(density: dict, system: str) -> int:
    step = _fullest(density, system)
    return step["calls"] if step["held"] else 1


def _calls(density: dict) -> Verdict:
    own = _held(density, "segue")
    best, name = max((_held(density, n), NAMES[n]) for n in PEERS if n in density["systems"])
    return f"{own / best:.1f}× {name} ({own} to {best})", own >= 8 * best


def _cpu_at_same_calls(density: dict, system: str) -> float:
    steps = {step["calls"]: step for step in density["systems"][system]["steps"]}
    return steps[SAME_CALLS]["cpu_percent"]


def _cpu(density: dict) -> Verdict:
    peers = [name for name in PEERS if name in density["systems"]]
    best, name = min((_cpu_at_same_calls(density, name), NAMES[name]) for name in peers)
    ratio = _cpu_at_same_calls(density, "segue") / best
    return f"{ratio:.2f}× {name}", ratio <= 1 / 3


def _overloaded(density: dict) -> Verdict:
    own = density["systems"]["segue"]
    row, added = own["overload"], own["overload"]["p95"] - own["alone"]["p95"]
    return f"{number(added)} ms", added <= 150 and not (row["failed"] or row["dropped"])


def _memory(density: dict) -> Verdict:
    each = _fullest(density, "segue")["memory_mb"]
    return f"{each:.1f} MB", each < 3


def _growth(result: dict) -> Verdict:
    early, late = result["marks"]
    time, memory, history = (late[key] / early[key] for key in ("ms", "peak_kb", "messages"))
    text = f"time {time:.1f}×, memory {memory:.1f}×, history {history:.1f}×"
    return text, max(time, memory) <= history


TARGETS = {
    "mixed": [
        *_mixed_targets("mixed flow", 0.9),
        (
            "Model calls a turn, after 200 earlier calls",
            "2×",
            _against_peers("all", 2, "calls", "segue-learnt"),
        ),
    ],
    "streaming": _mixed_targets("with streaming", 1),
    "latency": [
        ("Predicted handoff on a topic", "0.65×", _against_peers("right", 0.65)),
        ("Handoff that was not drafted", "0.85×", _against_peers("wrong", 0.85)),
        ("Handoff that the router decides, to an ordinary turn", "1.1×", _routed),
        ("Ordinary turn's p95, to the serial floor", "under 1×", _under_floor),
    ],
    "embedded": [
        ("Embedded turn, to one model after another", "0.6×", _embedded("ordinary", "plain", 0.6)),
        ("Embedded handoff, one exit, to a turn", "1.3×", _embedded("one_exit", "ordinary", 1.3)),
        ("Embedded handoff, three exits, to a turn", "", _embedded("branching", "ordinary", None)),
    ],
    "density": [
        ("Live calls held on one core", "8× or more", _calls),
        (f"CPU per call, at {SAME_CALLS} calls each", "0.33×", _cpu),
        ("Added p95 with twice the calls offered", "150 ms", _overloaded),
        ("Memory per call", "under 3 MB", _memory),
    ],
    "tokens": token_tables.TARGETS,
    "growth": [("Engine's cost per turn, 500 turns to 50", "linear in the history", _growth)],
}


def verdicts(results: dict[str, dict]) -> Iterator[list[str]]:
    for part, targets in TARGETS.items():
        for measure, target, judge in targets:
            try:
                text, met = judge(results[part])
            except (KeyError, TypeError, ValueError):  # A part, a system or a kind has no figure.
                text, met = "not measured", None
            yield [measure, target, text, {True: "met", False: "**missed**", None: ""}[met]]


def _wins(result: dict, peer: str, middle: str) -> Iterator[str]:
    own, theirs = (result["systems"][name]["kinds"] for name in ("segue", peer))
    for kind in filter(own.__contains__, theirs.keys() - {"all"}):
        for key in (middle, "p95"):
            if own[kind][key] and (lead := own[kind][key] - (theirs[kind][key] or inf)) >= 1:
                yield f"{key} by {number(lead)} ms ({(KINDS | MIXED_KINDS)[kind].lower()})"
    if (ratio := theirs["all"]["calls"] / own["all"]["calls"]) < 0.995:
        yield f"model calls ({ratio:.2f}× Segue's)"


def peer_wins(results: dict[str, dict]) -> Iterator[str]:
    parts = {"mixed": "the mixed flow", "streaming": "streams", "latency": "the flow of topics"}
    for peer in PEERS:
        wins = [
            f"{', '.join(own)} on {label}"
            for part, label in parts.items()
            if {peer, "segue"} <= results.get(part, {}).get("systems", {}).keys()
            and (own := sorted(_wins(results[part], peer, "p50" if part == "latency" else "mean")))
        ]
        if wins:
            yield f"{NAMES[peer]}: {'; '.join(wins)}."
    density = results.get("density", {"systems": {}})
    for peer in (name for name in PEERS if {name, "segue"} <= density["systems"].keys()):
        if _held(density, peer) > _held(density, "segue"):
            yield f"{NAMES[peer]}: more calls held on one core."
        for key, label in {"cpu_percent": "CPU", "memory_mb": "memory"}.items():
            if _fullest(density, peer)[key] < _fullest(density, "segue")[key]:
                yield f"{NAMES[peer]}: less {label} per call."
