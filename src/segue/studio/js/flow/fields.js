import { badge } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { words } from "../ui/format.js";

/** The fields that a stage collects, in the order in which they are asked. */
export const fieldList = ({ fields }) =>
  fields.length > 0 &&
  h(
    "section.stack.tight",
    { "aria-label": "Fields" },
    h("h3", "Fields"),
    fields.map(({ name, type, ask, required }) =>
      h(
        "div",
        h(".row", h("code.clip", name), badge(words(type)), !required && badge("optional")),
        ask && h("p.muted", ask),
      ),
    ),
  );
