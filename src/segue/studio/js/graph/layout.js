// A layered drawing. Rows of boxes alternate with rows of labels, and a wire has a slot of its own
// in each row that it crosses, so it passes under no box and no other wire's label.

import { order, spread } from "./ordering.js";
import { rank } from "./ranks.js";

const ARROW = 7.5;

/** Each edge as the slots that it passes through, from its source to its target. */
function chainsOf(edges, boxes, slot) {
  const degrees = new Map();
  for (const { from, to } of edges)
    for (const end of [`from ${from}`, `to ${to}`]) degrees.set(end, (degrees.get(end) ?? 0) + 1);
  const trunks = new Map();
  const plans = edges.map((edge) => {
    const [source, target] = [boxes.get(edge.from), boxes.get(edge.to)];
    // Long wires share a trunk at their busier end, and have their labels at the other.
    const [out, into] = [`from ${edge.from}`, `to ${edge.to}`];
    const joins = degrees.get(into) >= degrees.get(out) || degrees.get(into) > 2;
    const rows = Math.abs(target.row - source.row);
    const far = rows > 2 && (joins ? "to" : "from");
    // Both halves of a wire within one row meet its label from above, so it names its target too.
    if (edge.label) edge.label.dataset.far = far || (rows ? "" : "to");
    const hub = far ? edge[far] : null;
    return { edge: { ...edge, hub }, source, target, joins, bundle: joins ? into : out };
  });
  // Labels are measured only once all have been changed, so that the page is laid out once.
  return plans.map(({ edge, source, target, joins, bundle }) => {
    const step = Math.sign(target.row - source.row);
    const row = !step ? source.row + 1 : joins ? source.row + step : target.row - step;
    const own = slot(row, edge.label?.offsetWidth ?? 0, edge.label?.offsetHeight ?? 0);
    const between = step ? [] : [own];
    for (let at = source.row + step; at !== target.row; at += step) {
      const key = `${at} ${step} ${edge.kind} ${bundle}`;
      if (at !== row && !trunks.has(key)) trunks.set(key, slot(at, 0, 0));
      between.push(at === row ? own : trunks.get(key));
    }
    return { edge, own, slots: [source, ...between, target] };
  });
}

/** Gives each row its `top` and `bottom`. Wires that travel far across get more room to do it. */
function stack(rows, { gapY, widestGapY, margin }) {
  let y = margin;
  for (const row of rows) {
    const height = Math.max(0, ...row.map((each) => each.height));
    for (const each of row) Object.assign(each, { top: y, bottom: y + height, y });
    const travel = row.flatMap(({ x, below }) => [...below].map((each) => Math.abs(each.x - x)));
    y += height + Math.min(widestGapY / 2, gapY / 2 + Math.max(0, ...travel) / 14);
  }
  return Math.max(...rows.flat().map(({ bottom }) => bottom)) + margin;
}

/** Where the wire toward `other` meets a slot. A box spreads its wires along its side. */
function meeting(slot, other) {
  if (!slot.element) return slot.x;
  const side = [...(other.row > slot.row ? slot.below : slot.above)].sort((a, b) => a.x - b.x);
  const step = Math.min(26, (0.72 * slot.width) / side.length);
  return slot.x + (side.indexOf(other) - (side.length - 1) / 2) * step;
}

function trace({ edge, own, slots }) {
  const rim = (box, other) => (other.row > box.row ? box.y + box.height : box.y);
  const [source, target, last] = [slots[0], slots.at(-1), slots.at(-2)];
  const middle = { left: own.x, top: (own.top + own.bottom) / 2 };
  const length = Math.max(ARROW, 1.4 * (edge.weight ?? 0));
  let path = `M${meeting(source, slots[1])},${rim(source, slots[1])}`;
  slots.slice(1).forEach((next, index) => {
    const here = slots[index];
    const [y, nextY] = next.row > here.row ? [here.bottom, next.top] : [here.top, next.bottom];
    const [x, nextX, half] = [meeting(here, next), meeting(next, here), (y + nextY) / 2];
    // The last stretch is straight, for the arrowhead.
    const short = next === target ? length * Math.sign(next.row - here.row) : 0;
    path += `V${y}C${x},${half} ${nextX},${half - short} ${nextX},${nextY - short}`;
    if (next === own) path += `V${middle.top}`;
  });
  const heading = Math.sign(target.row - last.row);
  const tip = { x: meeting(target, last), y: rim(target, last), heading, length };
  // The line stops just inside its arrowhead.
  return { ...edge, middle, tip, path: `${path}V${tip.y - heading * (length - 0.5)}` };
}

/**
 * The elements must be on the page, to be measured. A box has its middle `x` and its top `y`.
 * `spacing` has the gaps between boxes, the `track` that a wire takes, and the outer `margin`.
 */
export function layOut(nodes, edges, columns, spacing) {
  const ids = nodes.map(({ id }) => id);
  const ranks = rank(ids, edges, columns);
  const rows = Array.from({ length: 2 * Math.max(...ranks.values()) + 2 }, () => []);
  const slot = (row, width, height, element) => {
    const margin = (element ? spacing.gapX : spacing.track) / 2;
    const made = { row, width, height, margin, element, above: new Set(), below: new Set() };
    rows[row].push(made);
    return made;
  };
  const boxes = new Map(
    nodes.map(({ id, element }) => [
      id,
      slot(2 * ranks.get(id), element.offsetWidth, element.offsetHeight, element),
    ]),
  );
  const chains = chainsOf(edges, boxes, slot);
  for (const { slots } of chains) {
    slots.slice(1).forEach((next, index) => {
      const [upper, lower] = [slots[index], next].sort((a, b) => a.row - b.row);
      upper.below.add(lower);
      lower.above.add(upper);
    });
  }
  order(rows);
  const width = spread(rows, spacing.margin) + spacing.margin;
  const height = stack(rows, spacing);
  return { boxes: [...boxes.values()], wires: chains.map(trace), extent: { width, height } };
}
