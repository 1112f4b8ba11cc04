// A call to the draft, in a column beside the forms.

import { dialer } from "../talk/dialer.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** `save()` stores the draft, since a call runs what is stored. Gives the button and the column. */
export function testCall(draft, canvas, save, signal) {
  const column = h(".side.call.beside", {
    hidden: true,
    role: "region",
    "aria-label": "Test call",
  });
  let call;
  async function before() {
    await draft.settled();
    if (draft.dirty) await save();
    if (draft.dirty) throw new Error("The draft was not saved, so it was not called.");
  }
  const toggle = button(
    "Test call",
    () => {
      if (!column.hidden) call.hangUp();
      column.hidden = !column.hidden;
      toggle.ariaPressed = String(!column.hidden);
      call ??= dialer(column, canvas, {
        agent: draft.stored.id,
        version: "draft",
        graph: () => draft.graph,
        note: () => h("p.muted", "Starting a call saves the draft. Callers are not affected."),
        before,
        signal,
      });
      call.offer();
    },
    { glyph: "mic", "aria-pressed": "false" },
  );
  return [toggle, column];
}
