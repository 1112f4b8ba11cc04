// The lists of an agent's or a stage's parts, and the buttons that add, move and delete one.

import { attempt, button, field } from "../../ui/controls.js";
import { ask } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { valueAt } from "../places.js";

/** Containers that mean nothing when they are empty. An empty `steps` or `on_silence` does. */
const NEEDLESS =
  /^(collect|vars|tools|knowledge|delegates|hooks|else|on_(enter|exit|user_.*|collect.*))$/;

export const item = (action, title, text) =>
  h(
    "button.item",
    { type: "button", onclick: () => attempt(action) },
    h("span.grow", h("span.row", title), text && h("span.muted.clip", text)),
  );

export const section = (title, action, rows) =>
  h("section.stack.tight", { "aria-label": title }, h(".row", h("h3.grow", title), action), rows);

export const adder = (label, action) => button(label, action, { glyph: "plus", kind: "small" });
export const change = (draft, ...changes) => draft.change({ kind: "parts", changes });

function askName(title, verb, value, submit) {
  const name = h("input", { required: true, autofocus: true, value });
  const go = () => submit(name.value.trim()).then(() => name.value.trim());
  return ask(title, field("Name", name), verb, go);
}

/** The form of a named part. `place()` and `back()` follow a stage that is being renamed. */
export const namedForm = ({ part, place, back }, name) => ({
  kind: "part",
  part,
  place: [...place(), name],
  back: back(),
});

const entriesOf = (draft, { place }) => valueAt(draft.reading.config, place()) ?? {};

/** A new part starts as `blank`. `first(name)` gives any other changes that it needs. */
export function namedAdder({ draft, open }, kind) {
  const { part, place, blank, first } = kind;
  return adder(`Add ${part}`, async () => {
    await draft.settled();
    const name = await askName(`Add a ${part}`, "Add", "", async (name) => {
      if (Object.hasOwn(entriesOf(draft, kind), name))
        throw new Error(`The name '${name}' is taken.`);
      await change(draft, ...(first?.(name) ?? []), { place: [...place(), name], value: blank });
    });
    if (name) await open(() => namedForm(kind, name));
  });
}

/** Named parts, such as fields. `row(name, value)` gives a row's title and text. */
export function namedList(context, kind) {
  const rows = Object.entries(entriesOf(context.draft, kind)).map(([name, value]) =>
    item(() => context.leave(() => namedForm(kind, name)), ...kind.row(name, value ?? {})),
  );
  return section(kind.title, namedAdder(context, kind), rows);
}

/** The changes that delete a part, and the containers that this leaves empty. */
function deletion(config, place) {
  const parent = place.slice(0, -1);
  const alone = Object.keys(valueAt(config, parent) ?? {}).length === 1;
  const isStage = parent.length === 2 && parent[0] === "stages";
  const needless = alone && !isStage && NEEDLESS.test(parent.at(-1));
  return [{ place }, ...(needless ? deletion(config, parent) : [])];
}

export function partActions({ draft, open }, chosen, { fixedName }) {
  const { part, place, back } = chosen;
  const [key, parent] = [place.at(-1), place.slice(0, -1)];
  const moved = (to) => open(() => ({ ...chosen, place: [...parent, to] }));
  const move = (label, to) =>
    valueAt(draft.reading.config, [...parent, to]) !== undefined &&
    button(label, () => change(draft, { place, to }).then(() => moved(to)));
  async function rename() {
    await draft.settled();
    const submit = (to) => change(draft, { place, to });
    const to = await askName(`Rename ${key}`, "Rename", key, submit);
    if (to) await moved(to);
  }
  async function remove() {
    await draft.settled();
    await change(draft, ...deletion(draft.reading.config, place));
    await open(() => back);
  }
  return h(
    ".row.wrap",
    typeof key === "number"
      ? [move("Move up", key - 1), move("Move down", key + 1)]
      : !fixedName && button("Rename", rename),
    button(`Delete ${part}`, remove, { kind: "danger-quiet", glyph: "trash" }),
  );
}
