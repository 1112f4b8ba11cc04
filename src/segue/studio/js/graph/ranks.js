/** Each node's row, so that as many edges as can point downward. A full row spills into the next. */
export function rank(ids, edges, columns) {
  const out = new Map(ids.map((id) => [id, new Set()]));
  const parents = new Map(ids.map((id) => [id, new Set()]));
  for (const { from, to } of edges) if (from !== to) out.get(from).add(to);

  const seen = new Set();
  const entered = new Set(edges.map(({ to }) => to));
  const queue = [];
  const visit = (id) => {
    if (!seen.has(id)) queue.push(id);
    seen.add(id);
  };
  const sources = ids.filter((id, index) => index === 0 || !entered.has(id));
  for (const start of [...sources, ...ids]) {
    visit(start);
    for (const id of queue) {
      for (const to of out.get(id)) {
        if (!seen.has(to)) parents.get(to).add(id);
        visit(to);
      }
    }
    queue.length = 0;
  }

  const above = (id) => {
    const found = new Set([id]);
    for (const each of found) parents.get(each).forEach((parent) => found.add(parent));
    return found;
  };
  for (const from of seen) {
    const ancestors = above(from);
    for (const to of out.get(from)) {
      if (to !== ids[0] && !ancestors.has(to) && !out.get(to).has(from)) parents.get(to).add(from);
    }
  }

  const [ranks, filled] = [new Map(), []];
  const rankOf = (id) => {
    if (!ranks.has(id)) {
      let row = Math.max(-1, ...[...parents.get(id)].map(rankOf)) + 1;
      while (filled[row] >= columns) row++;
      filled[row] = (filled[row] ?? 0) + 1;
      ranks.set(id, row);
    }
    return ranks.get(id);
  };
  seen.forEach(rankOf);
  return ranks;
}
