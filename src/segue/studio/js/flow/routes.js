import { attempt, button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const routesOf = ({ graph }, stage) =>
  graph.edges.filter(({ source, index }) => source === stage && index !== null);

/** Gives what to open for the new route. */
export async function addRoute(draft, stage, to) {
  const taken = routesOf(draft, stage);
  // A route is named after its target, so a second one to the same target needs a name.
  const base = to.replace(/^agent:/, "");
  let name = base;
  for (let n = 2; taken.some((each) => each.name === name); n++) name = `${base}_${n}`;
  const values = { to, when: "", name: name === base ? null : name };
  await draft.change({ kind: "route", stage, values });
  return { kind: "route", stage, index: taken.length };
}

/** The ways out of a stage or, for null, those open from every stage. `stage()` follows renames. */
export function routeList({ draft, open, editable }, title, stage) {
  const rows = draft.graph.edges
    .filter(({ source }) => source === stage())
    .map(({ index, to, when, requires }) => {
      const onclick = () => attempt(() => open(() => ({ kind: "route", stage: stage(), index })));
      return h(
        "button.item",
        { type: "button", onclick, disabled: index === null || !editable },
        icon("arrow"),
        h(
          "span.grow",
          h("strong.clip", to),
          h("p.muted", when || "No condition yet"),
          requires && h("code", `if ${requires}`),
        ),
      );
    });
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
  return h(
    "section.stack.tight",
    h(
      ".row",
      h("h3.grow", title),
      editable && button("Add route", add, { glyph: "plus", kind: "small" }),
    ),
    rows.length ? rows : h("p.muted", "None yet."),
  );
}
