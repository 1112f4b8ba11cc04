// An agent's graph, as Flow and Talk show it.

import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { Canvas } from "./canvas.js";

/** The source of agent-wide routes. No stage's name has a colon. */
export const ANY = ":any";

const SIZE = { width: 204, height: 64, gapX: 28, gapY: 56 };
const ENDINGS = { end_call: "hangs up", transfer: "transfers the call" };

export const stageCanvas = (pick) => new Canvas(SIZE, pick);

const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);

/** What a stage that ends the call on arrival does. */
export function endingOf({ ending, speaks }) {
  const text = ending && `${speaks ? "speaks, then " : ""}${ENDINGS[ending]}`;
  return text && text[0].toUpperCase() + text.slice(1);
}

/** One wire for the routes of one kind from one stage to another. Its label has a part for each. */
function wiresOf(routes, pick) {
  const wires = new Map();
  for (const route of routes) {
    const [from, to] = [route.source ?? ANY, route.to];
    const kind = route.kind ?? (from === ANY ? "wide" : route.index === null ? "step" : "route");
    const key = JSON.stringify([kind, from, to]);
    if (!wires.has(key)) {
      const ends = { "data-from": route.source ?? "any stage", "data-to": to };
      wires.set(key, { from, to, kind, title: "", route, label: h(".condition", ends) });
    }
    const wire = wires.get(key);
    const guard = route.requires ? `\nOnly if ${route.requires}` : "";
    const title = `${route.source ?? "Any stage"} → ${to}: ${route.when}${guard}\n`;
    wire.title += title;
    wire.label.append(
      h(
        pick ? "button" : "div",
        { title, ...(pick && { type: "button", tabindex: -1, onclick: () => pick({ route }) }) },
        h("span.when", route.when || "No condition yet"),
        route.requires && h("code.guard", route.requires),
      ),
    );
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
      h("span.row", h("strong.grow", breakable(title)), marks),
      h("span.clip.muted", text),
      action && canvas.connects && h("span.port", { title: "Drag to a stage to make a route" }),
    );
    return { id, element };
  };
  const nodes = graph.nodes.map((stage, index) =>
    node(
      stage.name,
      [faulty.has(stage.name) && "faulty", stage.ending && "ending"],
      stage.name,
      endingOf(stage) ||
        stage.summary ||
        stage.fields.map(({ name }) => name).join(", ") ||
        (stage.hooks.length ? "Runs steps" : "No instructions yet"),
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
  const delegations = graph.delegates.map((each) => ({
    ...each,
    to: `delegate:${each.agent}`,
    kind: "delegate",
  }));
  const routes = [...graph.edges, ...delegations];
  if (routes.some(({ source }) => source === null)) {
    nodes.push(node(ANY, "any", "Any stage", "Routes open everywhere"));
  }
  for (const to of new Set(graph.edges.filter(({ leaves }) => leaves).map(({ to }) => to))) {
    nodes.push(node(to, "outside", to.slice(to.indexOf(":") + 1), "Another agent"));
  }
  for (const agent of new Set(graph.delegates.map(({ agent }) => agent))) {
    nodes.push(node(`delegate:${agent}`, "outside", agent, "Delegate, in the background"));
  }
  const known = new Set(nodes.map(({ id }) => id));
  const drawn = routes.filter(({ to }) => known.has(to));
  canvas.draw(nodes, wiresOf(drawn, canvas.pick));
}
