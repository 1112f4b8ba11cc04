import { svg } from "../ui/dom.js";

/** None is near the accent's hue, which marks the lit wires. */
const HUES = [165, 50, 335, 225, 110, 15, 195, 80, 140, 310];
/** With fewer trunks, each is easy enough to follow in grey. */
const FEWEST_COLOURED = 3;

/** The wire ends at `x` and `y`, and is heading down (1) or up (-1) there. */
function arrowhead({ x, y, heading, length }) {
  const corner = (side) => [x + 0.6 * side * length, y - length * heading];
  return svg("path.head", { d: `M${x},${y}L${corner(1)}L${corner(-1)}Z` });
}

export function drawWire(edge, pick) {
  const { path, tip, middle, kind, weight = 1.5, label } = edge;
  if (label) place(label, middle);
  const onclick = () => pick?.(edge);
  return svg(
    "g.wire",
    { class: [kind, pick && "pickable"], onclick },
    svg("title", edge.title),
    svg("path.reach", { d: path }),
    svg("path.line", { d: path, "stroke-width": weight }),
    arrowhead(tip),
  );
}

/** Long wires take the colour of their `hub`, the node at the end that they share. */
export function colourLongWires(wires, nodes) {
  const bundles = Map.groupBy(wires, ({ hub }) => hub);
  bundles.delete(null);
  // The busiest come first, so that they get the hues that differ most and keep them through edits.
  const hubs = [...bundles.keys()].sort((a, b) => bundles.get(b).length - bundles.get(a).length);
  const colour = (element, id) => {
    const on = hubs.length >= FEWEST_COLOURED && hubs.includes(id);
    element?.classList.toggle("coloured", on);
    element?.style.setProperty("--hue", on ? HUES[hubs.indexOf(id) % HUES.length] : null);
  };
  for (const { id, element } of nodes) colour(element, id);
  for (const { hub, element, label } of wires) [element, label].forEach((at) => colour(at, hub));
}

export function place(element, pixels) {
  for (const [name, value] of Object.entries(pixels)) element.style[name] = `${value}px`;
}
