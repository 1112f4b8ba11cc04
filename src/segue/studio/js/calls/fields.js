// What a call collected: its events in the timeline, and the card with its values.

import { badge, facts, notice } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { question } from "../ui/format.js";
import { remark } from "../ui/pieces.js";

const MISSES = {
  no_answer: "was not answered",
  skipped: "was skipped",
  below_min: "was below its minimum",
  above_max: "was above its maximum",
  length: "had the wrong length",
  invalid: "was not valid",
};
const TONES = { confirmed: "good", open: "warn", failed: "bad" };

export const shown = (value) =>
  value === true ? "yes" : value === false ? "no" : String(value);

function change([name, value], hidden) {
  if (hidden) return `${name} changed, and its value was never stored`;
  return value === null ? `${name} was cleared` : [`${name}: `, h("strong", shown(value))];
}

export const FIELD_EVENTS = {
  field_asked: ({ field }) => remark(`Asked: ${question(field)}.`),
  fields_set: (event) =>
    Object.entries(event.values).map((each) => remark(change(each, event.private))),
  field_missed: ({ field, reason }) => remark(`Missed: ${question(field)} ${MISSES[reason]}.`),
  collection_ended: ({ status, field }) =>
    status === "failed"
      ? notice("warn", `The attempts for ${question(field)} ran out.`)
      : remark("The fields are complete."),
};

function progress({ status, field }, live) {
  if (status === "confirmed") return "Confirmed";
  const verb = status === "failed" ? "Failed" : live ? "Waiting" : "Stopped";
  return field ? `${verb} at ${question(field)}` : verb;
}

export function collectedCard({ call, stages, collected }) {
  const collecting = stages.filter(({ collection }) => collection);
  const isLive = (stay) => call.outcome === "live" && stay === stages.at(-1);
  return (
    collecting.length > 0 &&
    h(
      "section.card.stack.tight",
      { "aria-label": "Collected" },
      h("h2", "Collected"),
      facts(Object.entries(collected).map(([name, value]) => [name, shown(value)])),
      collecting.map((stay) =>
        h(
          ".row.wrap",
          h("strong.clip", stay.stage),
          badge(progress(stay.collection, isLive(stay)), TONES[stay.collection.status]),
        ),
      ),
      collecting.some((stay) => stay.private) &&
        h("p.muted", "A private stage's values were never stored."),
    )
  );
}
