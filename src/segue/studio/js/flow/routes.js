import { conditionOf } from "../graph/stages.js";
import { attempt } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { unusedName } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { adder, section } from "./parts/lists.js";
import { formAt, formOf } from "./places.js";

const routesOf = ({ graph }, stage) =>
  graph.edges.filter(({ source, index }) => source === stage && index !== null);

/** Gives what to open for the new route. */
export async function addRoute(draft, stage, to) {
  const taken = routesOf(draft, stage).map(({ name }) => name);
  // A route is named after its target, so a second one to the same target needs a name.
  const base = to.replace(/^agent:/, "");
  const name = unusedName(base, taken);
  const values = { to, when: "", name: name === base ? null : name };
  await draft.change({ kind: "route", stage, values });
  return { kind: "route", stage, index: taken.length };
}

/** The edges with `stage()` at one `end`. Each opens its form or, with no forms, its other end. */
function edgeRows({ draft, leave, editable }, end, stage) {
  const edges = () => draft.graph.edges.filter((edge) => edge[end] === stage());
  const other = (edge) => (end === "source" ? edge.to : edge.source);
  return edges().map((edge, at) => {
    const form = (now) => (editable ? formAt(now.place, now.source) : formOf(other(now)));
    const onclick = () => attempt(() => leave(() => form(edges()[at])));
    return h(
      "button.item",
      { type: "button", onclick, disabled: !editable && edge.leaves },
      icon("arrow"),
      h(
        "span.grow",
        h("strong", other(edge) ?? "Any stage"),
        h("p.muted", { class: editable && "brief" }, conditionOf(edge)),
        edge.requires && h("code", `if ${edge.requires}`),
      ),
    );
  });
}

/** The ways out of a stage or, for null, those open from every stage. `stage()` follows renames. */
export function routeList(context, title, stage) {
  const { draft, open, editable } = context;
  const rows = edgeRows(context, "source", stage);
  async function add() {
    await draft.settled();
    const from = stage();
    const taken = routesOf(draft, from);
    const names = draft.graph.nodes.map(({ name }) => name);
    const to =
      names.findLast((name) => name !== from && !taken.some((each) => each.to === name)) ??
      names[0];
    const route = await addRoute(draft, from, to);
    await open(() => ({ ...route, focus: "select" }));
  }
  return section(
    title,
    editable && adder("Add route", add),
    rows.length ? rows : h("p.muted", "None yet."),
  );
}

export function arrivalList(context, stage) {
  const rows = edgeRows(context, "to", stage);
  return rows.length > 0 && section("Reached from", null, rows);
}
