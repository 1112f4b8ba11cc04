// An agent's graph, as Flow and Talk show it.

import { h } from "../ui/dom.js";
import { capital, count, HOOKS } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { breakable } from "../ui/pieces.js";
import { Canvas } from "./canvas.js";

/** The source of agent-wide routes. No stage's name has a colon. */
export const ANY = ":any";

const OVERVIEW = { gapX: 24, gapY: 20, widestGapY: 36, track: 14, margin: 20 };
const SIZE = {
  width: 220,
  gapX: 28,
  gapY: 52,
  widestGapY: 240,
  track: 14,
  margin: 56,
  overview: OVERVIEW,
};
const PORT = "Drag to a stage to make a route, or to an empty place to make a stage too";
const ENDINGS = { end_call: "hangs up", transfer: "transfers" };

export const stageCanvas = (pick) => new Canvas(SIZE, pick);

/** When an edge is taken: a route's condition, or the hook or the tool that has the step. */
export function conditionOf({ index, place, name, when }) {
  if (index !== null) return when || "No condition yet";
  return place[0] === "tools" ? `After ${name}` : HOOKS[name];
}

/** What a stage that ends the call on arrival does. */
export function endingOf({ ending, speaks }) {
  const text = ending && `${speaks ? "speaks, then " : ""}${ENDINGS[ending]}`;
  return text && capital(text);
}

/** One wire for the routes of one kind from one stage to another. Its label has a part for each. */
function wiresOf(routes, pick) {
  const wires = new Map();
  for (const route of routes) {
    const [from, to] = [route.source ?? ANY, route.to];
    const kind = route.kind ?? (from === ANY ? "wide" : route.index === null ? "step" : "route");
    const key = JSON.stringify([kind, from, to]);
    if (!wires.has(key)) {
      const ends = { "data-from": route.source ?? "any stage", "data-to": to.replace(/^delegate:/, "") };
      wires.set(key, { from, to, kind, title: "", route, label: h(".condition", ends) });
    }
    const wire = wires.get(key);
    const guard = route.requires ? `\nOnly if ${route.requires}` : "";
    wire.title += `${route.source ?? "Any stage"} → ${to}: ${conditionOf(route)}${guard}\n`;
    wire.label.append(
      h(
        pick ? "button" : "div",
        pick ? { type: "button", tabindex: -1, onclick: () => pick({ route }) } : {},
        h("span.when", conditionOf(route)),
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
      action && canvas.connects && h("span.port", { title: PORT }),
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
        stage.lines[0] ||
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
