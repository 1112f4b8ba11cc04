// An agent's graph, as Flow and Talk show it.

import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { Canvas } from "./canvas.js";

/** The source of agent-wide routes. No stage's name has a colon. */
export const ANY = ":any";

const SIZE = { width: 184, height: 64, gapX: 48, gapY: 52 };

export const stageCanvas = (pick) => new Canvas(SIZE, pick);

/** One wire for all the routes between two stages. */
function wiresOf(routes, known) {
  const wires = new Map();
  for (const route of routes.filter(({ to }) => known.has(to))) {
    const [from, to] = [route.source ?? ANY, route.to];
    const kind = from === ANY ? "wide" : route.index === null ? "step" : "route";
    const key = JSON.stringify([kind, ...[from, to].sort()]);
    if (!wires.has(key)) wires.set(key, { from, to, kind, both: false, title: "", route });
    const wire = wires.get(key);
    wire.both ||= wire.from !== from;
    wire.title += `${route.source ?? "Any stage"} → ${to}: ${route.when}\n`;
  }
  return [...wires.values()];
}

/** `open` makes the nodes buttons. `faulty` holds the names of stages with errors. */
export function drawStages(canvas, graph, { open, faulty = new Set() } = {}) {
  const node = (id, kind, title, text, ...marks) => {
    const props = { class: kind, "data-node": id, title: `${title}\n${text}` };
    const action = open && kind !== "outside" && { type: "button", onclick: () => open(id) };
    const element = h(
      action ? "button.node" : ".node",
      { ...props, ...action },
      h("span.row", h("strong.clip.grow", title), marks),
      h("span.clip.muted", text),
    );
    return { id, element };
  };
  const nodes = graph.nodes.map((stage, index) =>
    node(
      stage.name,
      faulty.has(stage.name) && "faulty",
      stage.name,
      stage.summary || stage.fields.map(({ name }) => name).join(", ") || "No instructions yet",
      stage.private && h("span.mark", { title: "Private" }, icon("lock")),
      stage.tools.length > 0 &&
        h(
          "span.mark",
          { title: count(stage.tools.length, "tool") },
          icon("tool"),
          stage.tools.length,
        ),
      stage.fields.length > 0 &&
        h(
          "span.mark",
          { title: count(stage.fields.length, "field") },
          icon("form"),
          stage.fields.length,
        ),
      index === 0 && h("span.start", "Start"),
    ),
  );
  if (graph.edges.some(({ source }) => source === null)) {
    nodes.push(node(ANY, "any", "Any stage", "Routes open everywhere"));
  }
  for (const to of new Set(graph.edges.filter(({ leaves }) => leaves).map(({ to }) => to))) {
    nodes.push(node(to, "outside", to.slice(to.indexOf(":") + 1), "Another agent"));
  }
  canvas.draw(nodes, wiresOf(graph.edges, new Set(nodes.map(({ id }) => id))));
}
