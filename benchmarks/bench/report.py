"""Renders whatever is in `results/` into docs/benchmarks.md, between its two markers."""

import json

from bench import plot, tables, targets, token_tables
from bench.systems import RESULTS, ROOT

PAGE = ROOT.parent / "docs" / "benchmarks.md"
BEGIN, END = "<!-- results: begin -->", "<!-- results: end -->"
BUSY_PERCENT = 25
SECTIONS = (
    tables.mixed,
    tables.streaming,
    tables.latency,
    tables.density,
    token_tables.tokens,
    tables.growth,
    tables.embedded,
)


def _settings(results: dict[str, dict]) -> list[str]:
    parts: dict[str, list[str]] = {}
    for part, result in results.items():
        where = result["setting"]
        versions = ", ".join(f"{name} {version}" for name, version in where["versions"].items())
        text = f"{where['cpu']}, {where['cores']} cores, {where['memory_gb']} GB; {versions}."
        parts.setdefault(text, []).append(part)
    return [
        f"Measured on {text}" + (f" Parts: {', '.join(own)}." if len(parts) > 1 else "")
        for text, own in parts.items()
    ]


def _warnings(part: str, result: dict) -> list[str]:
    notes = [f"**{name}: {error}.**" for name, error in result.get("errors", {}).items()]
    if (busy := result["setting"]["busy_percent"]) > BUSY_PERCENT and part != "tokens":
        notes.append(f"**The machine was already {busy:.0f}% busy, so these times are inflated.**")
    return notes


def render(results: dict[str, dict]) -> str:
    blocks = [
        *_settings(results),
        "### Targets",
        "Unless a row says otherwise, a figure is Segue's over the best peer's, times are p50s, "
        "and the target is an upper limit.",
        tables.table(["Measure", "Target", "Measured", "Result"], targets.verdicts(results)),
        "### Where a peer wins",
        "\n".join(f"- {win}" for win in targets.peer_wins(results)) or "In none of these figures.",
    ]
    for section in SECTIONS:
        if result := results.get(section.__name__):
            blocks += [*section(result), *_warnings(section.__name__, result)]
    return "\n\n".join(blocks)


def write() -> None:
    paths = [RESULTS / f"{section.__name__}.json" for section in SECTIONS]
    results = {path.stem: json.loads(path.read_bytes()) for path in paths if path.exists()}
    if not results:
        raise FileNotFoundError("results/ holds nothing to report: run a part first.")
    page = PAGE.read_text(encoding="utf-8")
    before, after = page[: page.index(BEGIN)], page[page.index(END) :]
    if "mixed" in results:
        PAGE.with_suffix(".svg").write_text(plot.draw(results), encoding="utf-8")
    PAGE.write_text(f"{before}{BEGIN}\n\n{render(results)}\n\n{after}", encoding="utf-8")
    print(f"  wrote docs/{PAGE.name}")
