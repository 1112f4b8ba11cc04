"""The mixed flow's results as an SVG bar chart."""

from bench.tables import MIXED_KINDS, NAMES, number

WIDTH, LEFT, RIGHT, ROW = 760, 250, 70, 19
COLOURS = {"segue": "#0b62c4", "segue-learnt": "#0b62c4"}
PEER_COLOUR = "#a3a9b1"


def _text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'


def draw(results: dict[str, dict]) -> str:
    panels = {
        MIXED_KINDS[kind] + profile: {
            name: row
            for name, each in results.get(part, {}).get("systems", {}).items()
            if (row := each["kinds"].get(kind)) and row["n"]
        }
        for part, profile in {"mixed": "", "streaming": ", with streaming"}.items()
        for kind in ("handoffs", "ordinary")
    }
    slowest = [row["p95"] for rows in panels.values() for row in rows.values()]
    scale = (WIDTH - LEFT - RIGHT) / max(slowest)
    title = "End of speech to first audio of the answer, in ms, on simulated providers"
    key = "Bar and number: the mean. Whisker: p95."
    parts = [_text(12, 22, title, 'font-size="15" font-weight="bold"'), _text(12, 40, key)]
    y = 48
    for label, rows in panels.items():
        if not rows:
            continue
        y += ROW
        parts.append(_text(12, y, label, 'font-weight="bold"'))
        y += 6
        for name, row in rows.items():
            mean, p95, colour = (
                scale * row["mean"],
                scale * row["p95"],
                COLOURS.get(name, PEER_COLOUR),
            )
            ink = "#fff" if colour == COLOURS["segue"] else "#111"
            parts += [
                _text(LEFT - 8, y + 12, NAMES[name], 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y}" width="{mean:.0f}" height="15" fill="{colour}"/>',
                f'<path d="M{LEFT + mean:.0f} {y + 7.5}H{LEFT + p95:.0f}m0-4v8" stroke="#111"/>',
                _text(LEFT + 6, y + 12, number(row["mean"]), f'fill="{ink}"'),
            ]
            y += ROW
    size = f'viewBox="0 0 {WIDTH} {y + 10}" width="{WIDTH}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    ground = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([opening, ground, *parts, "</svg>\n"])
