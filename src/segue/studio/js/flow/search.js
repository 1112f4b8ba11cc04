import { h } from "../ui/dom.js";

/** Lights the stages whose name or text has the words. Enter opens each of them in turn. */
export function stageSearch(draft, canvas, open) {
  let turn = 0;
  const total = h("span.muted", { role: "status" });
  function find() {
    const asked = input.value.trim().toLowerCase();
    const has = (part) => JSON.stringify(part).toLowerCase().includes(asked);
    const texts = ({ instructions, summary, lines, tools, fields, name }) => [
      [instructions, summary, lines, tools, fields.map((each) => [each.name, each.ask ?? ""])],
      draft.graph.edges
        .filter(({ source }) => source === name)
        .map((each) => [each.when, each.requires ?? ""]),
    ];
    const nodes = asked ? draft.graph.nodes : [];
    const matches = [
      ...nodes.filter(({ name }) => has(name)),
      ...nodes.filter((node) => has(texts(node))),
    ];
    const found = [...new Set(matches.map(({ name }) => name))];
    canvas.flag("found", found);
    canvas.element.classList.toggle("searching", Boolean(asked));
    total.textContent = asked ? `${found.length} found` : "";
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
