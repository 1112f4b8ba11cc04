import { ANY } from "../graph/stages.js";
import { h } from "../ui/dom.js";

/** The ids of the nodes whose name has the words, and then of those whose other texts do. */
function matching({ nodes, edges, delegates }, asked) {
  const has = (...texts) => texts.flat(2).some((text) => text?.toLowerCase().includes(asked));
  const inNode = ({ instructions, summary, lines, tools, fields }) =>
    has(
      [instructions, summary, lines, tools],
      fields.map(({ name, ask }) => [name, ask]),
    );
  const wires = [...edges, ...delegates].filter(({ when, requires }) => has(when, requires));
  const ids = [
    ...[...nodes.filter(({ name }) => has(name)), ...nodes.filter(inNode)].map(({ name }) => name),
    ...wires.map(({ source }) => source ?? ANY),
  ];
  return [...new Set(ids)];
}

/** Lights the stages whose name or text has the words. Enter opens each of them in turn. */
export function stageSearch(draft, canvas, open) {
  let turn = 0;
  const total = h("span.badge", { role: "status", hidden: true });
  function find() {
    const asked = input.value.trim().toLowerCase();
    const found = asked ? matching(draft.graph, asked) : [];
    canvas.flag("found", found);
    total.hidden = !canvas.element.classList.toggle("searching", Boolean(asked));
    total.textContent = `${found.length} found`;
    return found;
  }
  const input = h("input", {
    type: "search",
    "aria-label": "Search stages",
    placeholder: "Search stages",
    oninput: () => {
      turn = 0;
      canvas.reveal(find()[0]);
    },
    onkeydown: ({ key }) => {
      const found = key === "Enter" ? find() : [];
      if (found.length) open(found[turn++ % found.length]);
    },
  });
  draft.addEventListener("change", () => input.value && find());
  return [input, total];
}
