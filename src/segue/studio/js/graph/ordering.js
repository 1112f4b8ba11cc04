// Arranges the slots within each row. A slot has a width, a margin, and neighbours above and below.

const ORDER_SWEEPS = 12;
const SPREAD_SWEEPS = 40;
/** A bend in a long wire is harder to follow than one beside a box. */
const STRAIGHTNESS = 4;

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const number = (row) => row.forEach((slot, index) => (slot.index = index));

function crossings(row) {
  const ends = row.flatMap(({ below }) =>
    [...below].map(({ index }) => index).sort((a, b) => a - b),
  );
  let found = 0;
  ends.forEach((end, at) => {
    for (let before = 0; before < at; before++) found += ends[before] > end;
  });
  return found;
}

/** Sorts each row by its neighbours' mean place, down and up in turn, and keeps the best result. */
export function order(rows) {
  rows.forEach(number);
  let best = { count: Infinity };
  for (let sweep = 0; sweep < ORDER_SWEEPS && best.count; sweep++) {
    const side = sweep % 2 ? "below" : "above";
    for (const row of sweep % 2 ? rows.toReversed() : rows) {
      const pull = (slot) => sum([...slot[side]].map(({ index }) => index)) / slot[side].size;
      const moving = row.filter((slot) => slot[side].size).sort((a, b) => pull(a) - pull(b));
      row.forEach((slot, index) => slot[side].size && (row[index] = moving.shift()));
      number(row);
    }
    const count = sum(rows.map(crossings));
    if (count < best.count) best = { count, rows: rows.map((row) => [...row]) };
  }
  rows.splice(0, rows.length, ...best.rows);
}

/** Puts each slot as near to its neighbours as it can be. Slots that would overlap move as one. */
function settle(row) {
  const groups = [];
  let edge = 0;
  for (const slot of row) {
    const offset = edge + slot.margin + slot.width / 2;
    edge += slot.width + 2 * slot.margin;
    let [weight, total] = [0.01, 0.01 * ((slot.x ?? 0) - offset)];
    for (const other of [...slot.above, ...slot.below]) {
      const pull = slot.width || other.width ? 1 : STRAIGHTNESS;
      weight += pull;
      total += pull * ((other.x ?? 0) - offset);
    }
    const group = { weight, total, members: [[slot, offset]] };
    while (
      groups.length &&
      groups.at(-1).total / groups.at(-1).weight > group.total / group.weight
    ) {
      const left = groups.pop();
      group.weight += left.weight;
      group.total += left.total;
      group.members.push(...left.members);
    }
    groups.push(group);
  }
  for (const { weight, total, members } of groups)
    for (const [slot, offset] of members) slot.x = total / weight + offset;
}

/** Lines a bare wire up with itself in the row above, wherever there is room. */
function straighten(row) {
  const reach = (slot) => slot.width / 2 + slot.margin;
  const indexes = [...row.keys()];
  for (const index of [...indexes, ...indexes.toReversed()]) {
    const [left, slot, right] = [row[index - 1], row[index], row[index + 1]];
    const above = !slot.width && [...slot.above].find(({ width }) => !width);
    const clear = (other, side) =>
      !other || side * (other.x - above.x) >= reach(other) + reach(slot) - 1;
    if (above && clear(left, -1) && clear(right, 1)) slot.x = above.x;
  }
}

/** Gives each slot the `x` of its middle, from `left` on. Returns the right edge of them all. */
export function spread(rows, left) {
  for (let sweep = 0; sweep < SPREAD_SWEEPS; sweep++)
    (sweep % 2 ? rows.toReversed() : rows).forEach(settle);
  rows.forEach(straighten);
  const slots = rows.flat();
  const least = slots.reduce((low, { x, width }) => Math.min(low, x - width / 2), Infinity);
  for (const slot of slots) slot.x = Math.round(slot.x - least + left);
  return slots.reduce((high, { x, width }) => Math.max(high, x + width / 2), 0);
}
