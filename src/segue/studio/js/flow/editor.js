// A plain textarea, laid over a copy of its text that has the line numbers and the colours.

import { fill, h } from "../ui/dom.js";

const KEY = /^(\s*(?:- )*)([\w.-]+|"[^"]*"|'[^']*')(:(?:\s.*)?)$/;

function coloured(line) {
  if (/^\s*#/.test(line)) return h("span.comment", line);
  const [, indent, key, rest] = line.match(KEY) ?? [];
  return key ? [indent, h("span.key", key), rest] : line;
}

/** A new line starts under the text of the last, and further in after a key with no value yet. */
function keepIndent(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  const before = event.target.value.slice(0, event.target.selectionStart);
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const [, spaces, dash] = line.match(/^( *)(- (?=[\w-]+:))?/);
  const opens = /:( [|>][+-]?)?$/.test(line);
  event.preventDefault();
  // Unlike a change to `value`, this is a step in the browser's own undo.
  document.execCommand("insertText", false, `\n${spaces}${dash ? "  " : ""}${opens ? "  " : ""}`);
}

export class Editor {
  #lines = h(".lines", { "aria-hidden": "true" });
  #painted = [];

  constructor(draft, readonly) {
    this.draft = draft;
    let fresh = true;
    this.input = h("textarea", {
      "aria-label": "YAML",
      spellcheck: "false",
      autocapitalize: "off",
      readonly,
      onfocus: () => (fresh = true),
      onkeydown: keepIndent,
      oninput: () => {
        if (fresh) draft.checkpoint();
        fresh = false;
        draft.write(this.input.value);
        this.#paint();
      },
    });
    this.element = h(".editor", h(".paper", this.#lines, this.input));
  }

  refresh() {
    if (this.input.value !== this.draft.text) this.input.value = this.draft.text;
    this.#paint();
    const levels = new Map(
      this.draft.problems.toReversed().map(({ line, level }) => [line, level]),
    );
    [...this.#lines.children].forEach(
      (row, index) => (row.className = levels.get(index + 1) ?? ""),
    );
  }

  goTo(line) {
    const start = this.#painted.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    this.input.setSelectionRange(start, start + (this.#painted[line - 1]?.length ?? 0));
    this.input.focus({ preventScroll: true });
    this.scrollTo(line);
  }

  scrollTo(line) {
    const row = this.#lines.children[line - 1];
    if (row) this.element.scrollTop = row.offsetTop - this.element.clientHeight / 4;
  }

  #paint() {
    const [lines, rows] = [this.input.value.split("\n"), this.#lines.children];
    while (rows.length > lines.length) this.#lines.lastChild.remove();
    lines.forEach((line, index) => {
      if (line !== this.#painted[index])
        fill(rows[index] ?? this.#lines.appendChild(h("div")), coloured(line));
    });
    this.#painted = lines;
  }
}
