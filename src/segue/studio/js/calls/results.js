// What a model made of a call once it had ended.

import { badge, facts, notice } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { shown } from "./fields.js";

const OUTCOMES = {
  success: ["Success", "good"],
  failure: ["Failure", "bad"],
  unknown: ["Unknown", "warn"],
};

export function resultCard({ analysis }) {
  if (!analysis) return null;
  const { status, summary, outcome, outcome_rationale, fields, skip_reason, error } = analysis;
  const values = Object.entries(fields).map(([name, value]) => [
    name,
    value === null ? h("span.muted", "Not said") : shown(value),
  ]);
  return h(
    "section.card.stack.tight",
    { "aria-label": "Analysis" },
    h(".row", h("h2.grow", "Analysis"), outcome && badge(...OUTCOMES[outcome])),
    status === "pending" && h("p.muted", "It is not finished yet. Reload in a moment."),
    status === "skipped" && h("p.muted", skip_reason),
    error && notice(status === "failed" ? "bad" : "warn", `The analysis failed. ${error}`),
    summary && h("p", summary),
    outcome_rationale && h("p.muted", outcome_rationale),
    values.length > 0 && facts(values),
  );
}
