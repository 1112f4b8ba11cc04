import { post } from "../api.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";

const CONTEXT = 3;

export async function difference(before, after) {
  const hunks = await post("/studio/api/diff", { before, after });
  if (hunks.every(({ same }) => same)) return h("p.diff.same", "They are the same.");
  const lines = (tag, texts) => texts.map((text) => h(tag, text));
  return h(
    ".diff",
    { tabindex: 0 },
    hunks.map(({ same, before, after }) => {
      if (!same) return [lines("del", before), lines("ins", after)];
      const hidden = before.length - 2 * CONTEXT;
      if (hidden < 2) return lines("div", before);
      const fold = h(".fold", count(hidden, "unchanged line"));
      return [lines("div", before.slice(0, CONTEXT)), fold, lines("div", before.slice(-CONTEXT))];
    }),
  );
}
