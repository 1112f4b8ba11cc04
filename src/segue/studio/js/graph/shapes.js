import { svg } from "../ui/dom.js";

/** `tip` is where the wire ends, and whether it is heading down (1) or up (-1) there. */
function arrowhead([x, y, heading], size) {
  const corner = (side) => [x + side * size, y - 1.7 * size * heading];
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
    weight < 4 && arrowhead(tip, 4.5),
  );
}

export function place(element, pixels) {
  for (const [name, value] of Object.entries(pixels)) element.style[name] = `${value}px`;
}
