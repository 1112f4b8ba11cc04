// The funnel's numbers. Each one is a link to the calls that it counts.

import { badge, table } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { number, percent, question, span, words } from "../ui/format.js";

export const callsOf = (cell) => `#/calls?${cell.query}`;

export const figure = (cell, label, tone) =>
  cell.calls
    ? h(
        "a.figure",
        { href: callsOf(cell), class: tone, title: label, "aria-label": `${label}: ${cell.calls}` },
        number(cell.calls),
      )
    : h("span.figure.muted", "0");

export function totals(funnel) {
  const tile = (label, cell, tone) =>
    h(
      "a.card.tile",
      { href: callsOf(cell) },
      h("span.row.muted", tone && h("i", { class: tone }), label),
      h(
        "span.row",
        h("strong", number(cell.calls)),
        tone && h("span.muted", percent(cell.calls, funnel.calls.calls)),
      ),
    );
  return h(
    ".tiles",
    tile("Calls", funnel.calls),
    tile("Completed", funnel.completed, "good"),
    tile("Dropped", funnel.dropped, "warn"),
    tile("Failed", funnel.failed, "bad"),
    tile("Live", funnel.live, "accent"),
  );
}

export function stageTable({ stages }, nameOf) {
  const numeric = [
    "Reached",
    "Completed",
    "Dropped",
    "Failed",
    "Live",
    "Aborted handoffs",
    "Failed tools",
    "Loops",
    "Median wait",
    "95% wait",
    "Tokens",
  ];
  const rows = stages.map((stage) => {
    const name = nameOf(stage.id);
    const own = (text) =>
      stage.reached.calls && text
        ? h("a", { href: callsOf(stage.reached) }, text)
        : h("span.muted", "–");
    const wait = (ms) => own(ms != null && span(ms));
    const cells = [
      stage.reached,
      stage.completed,
      stage.dropped,
      stage.failed,
      stage.live,
      stage.aborted_handoffs,
      stage.failed_tools,
      stage.loops,
    ];
    return [
      h("strong.clip", name),
      ...cells.map((cell, index) => figure(cell, `${numeric[index]} at ${name}`)),
      wait(stage.waits.p50_ms),
      wait(stage.waits.p95_ms),
      own(number(stage.tokens.input + stage.tokens.output + stage.tokens.wasted)),
    ];
  });
  return table("Stages", [["Stage"], ...numeric.map((name) => [name, "number"])], rows);
}

export function fieldTable({ stages }, nameOf) {
  const counts = { asked: "Asked", answered: "Answered", reasked: "Asked again", gave_up: "Gave up" };
  const rows = stages.flatMap((stage) =>
    stage.fields.map((field) => {
      const [name, what] = [nameOf(stage.id), question(field.name)];
      return [
        h("strong.clip", name),
        h(".row", what, field.name === stage.gave_up_at && badge("Most give up here", "warn")),
        ...Object.entries(counts).map(([key, label]) =>
          figure(field[key], `${label} at ${what} in ${name}`),
        ),
      ];
    }),
  );
  const numeric = Object.values(counts).map((label) => [label, "number"]);
  return rows.length > 0 && table("Fields", [["Stage"], ["Field"], ...numeric], rows);
}

export function troubleTable({ stages }, nameOf) {
  const kinds = {
    aborted_handoffs: (route) => ["Aborted handoff by the route ", h("code", route)],
    failed_tools: (tool) => ["Failed tool ", h("code", tool)],
    loops: (other) => ["Went to ", h("code", nameOf(other)), " and straight back"],
  };
  const found = stages.flatMap((stage) =>
    Object.entries(kinds).flatMap(([kind, word]) =>
      stage[kind].each.map((each) => ({ stage: nameOf(stage.id), what: word(each.name), each })),
    ),
  );
  const rows = found
    .sort((a, b) => b.each.calls - a.each.calls)
    .map(({ stage, what, each }) => [
      h("strong.clip", stage),
      what,
      figure(each, `Calls at ${stage}`),
      h("a", { href: callsOf(each) }, number(each.times)),
    ]);
  return (
    rows.length > 0 &&
    table("Trouble", [["Stage"], ["What happened"], ["Calls", "number"], ["Times", "number"]], rows)
  );
}

export function resultTable({ results }) {
  const rows = results.map((result) => {
    const name = result.name.replace(/^fields\./, "");
    const values = Object.entries(result.values).map(([value, cell]) =>
      h("a.button.chip", { href: callsOf(cell) }, `${value}: ${number(cell.calls)}`),
    );
    const mean = result.mean !== null && `Mean ${Number(result.mean.toPrecision(4))}`;
    return [h("strong.clip", name), h(".row.wrap", values, mean), figure(result, `With ${name}`)];
  });
  return rows.length > 0 && table("Analysis", [["Result"], ["Values"], ["Calls", "number"]], rows);
}

export function endings({ end_reasons }) {
  const links = Object.entries(end_reasons).map(([reason, cell]) =>
    h("a.button.chip", { href: callsOf(cell) }, `${words(reason)}: ${number(cell.calls)}`),
  );
  return links.length > 0 && [h("h2", "How calls ended"), h(".row.wrap", links)];
}
