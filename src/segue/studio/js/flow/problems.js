// The bar under the graph. It is one line until opened, so the graph stays still as one types.

import { badge } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const wording = ({ where, message }) => [where && h("code", where), " ", message];

export class Problems {
  #summary = h("span.row", { role: "status" });
  #list = h("ul");
  #shown;
  element = h("details.problems", h("summary", this.#summary), this.#list);

  /** `pick` is given a problem that is clicked. */
  constructor(pick) {
    this.pick = pick;
  }

  show(problems) {
    const key = JSON.stringify(problems);
    if (key === this.#shown) return;
    this.#shown = key;
    const totals = ["error", "warning"].map((level) => {
      const total = problems.filter((each) => each.level === level).length;
      return total > 0 && badge(count(total, level), level);
    });
    fill(
      this.#summary,
      problems.length
        ? [totals, h("span.clip.first", wording(problems[0]))]
        : [icon("check"), "No problems"],
    );
    fill(
      this.#list,
      problems.map((problem) => h("li", this.#row(problem))),
    );
  }

  #row(problem) {
    const { level, line } = problem;
    return h(
      "button",
      { type: "button", class: level, onclick: () => this.pick(problem) },
      icon(level),
      h("span.grow", wording(problem)),
      line && h("span.muted", `line ${line}`),
    );
  }
}
