import { get, link, path, query } from "../api.js";
import { Canvas } from "../graph/canvas.js";
import { empty, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, percent } from "../ui/format.js";
import { breakable } from "../ui/pieces.js";
import { billSection } from "../calls/bill.js";
import { pendingNotice } from "../calls/list.js";
import {
  endings,
  fieldTable,
  figure,
  resultTable,
  stageTable,
  totals,
  troubleTable,
} from "./figures.js";

const SIZE = {
  width: 232,
  gapX: 48,
  gapY: 96,
  widestGapY: 240,
  track: 14,
  margin: 40,
  grows: true,
};
const THICKEST = 16;
const DAY_MS = 86_400_000;
const PERIODS = [
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["all", "All time"],
  ["dates", "Between dates"],
];

function periodOf({ period = "30", from, to }) {
  if (period === "all") return {};
  if (period !== "dates") return { start: new Date(Date.now() - Number(period) * DAY_MS).toJSON() };
  const [start, end] = [new Date(`${from}T00:00`), new Date(`${to}T00:00`)];
  end.setDate(end.getDate() + 1);
  return { start: start.toJSON(), end: end.toJSON() };
}

function dates({ from, to }, show) {
  const day = (label, value) =>
    h("input", { type: "date", "aria-label": label, min: "1971-01-01", max: "9997-12-31", value });
  const [first, last] = [day("From", from), day("To", to)];
  const onsubmit = (event) => {
    event.preventDefault();
    show({ from: first.value, to: last.value });
  };
  return h("form.row", { onsubmit }, first, last, h("button.button", "Show"));
}

function stageNode(stage, name, all) {
  const { reached, completed, dropped, failed, live } = stage;
  const shares = [
    [completed, "good"],
    [dropped, "warn"],
    [failed, "bad"],
    [live, "accent"],
  ];
  const part = (label, cell, tone) =>
    h("span", figure(cell, `${label} at ${name}`, tone), " ", label.toLowerCase());
  const element = h(
    ".node.counted",
    { "data-node": stage.id },
    h(
      ".row",
      h("strong.grow", breakable(name)),
      figure(reached, `Reached at ${name}`),
      h("span.muted", percent(reached.calls, all)),
    ),
    h(
      ".bar",
      shares.map(
        ([{ calls }, tone]) => calls > 0 && h("span", { class: tone, style: { flex: calls } }),
      ),
    ),
    h(
      ".row.muted",
      part("Completed", completed, "good"),
      h(".grow"),
      part("Dropped", dropped, "warn"),
    ),
    failed.calls + live.calls > 0 &&
      h(".row.muted", part("Failed", failed, "bad"), h(".grow"), part("Live", live, "accent")),
  );
  return { id: stage.id, element };
}

function flowOf(funnel, nameOf) {
  const canvas = new Canvas(SIZE);
  const reached = funnel.stages.filter((stage) => stage.reached.calls);
  const drawn = new Set(reached.map(({ id }) => id));
  const edges = funnel.edges
    .filter(({ source, target }) => drawn.has(source) && drawn.has(target))
    .map((edge) => {
      const title = `${nameOf(edge.source)} to ${nameOf(edge.target)}`;
      return {
        from: edge.source,
        to: edge.target,
        kind: "stream",
        title: `${title}: ${count(edge.calls, "call")}`,
        weight: 1.5 + (THICKEST * edge.calls) / funnel.calls.calls,
        label: h(".tag", figure(edge, title)),
      };
    });
  canvas.draw(
    reached.map((stage) => stageNode(stage, nameOf(stage.id), funnel.calls.calls)),
    edges,
  );
  return canvas.element;
}

export async function funnelPage({ agent, params }) {
  const cohort = query({ agent: agent.id, version: params.version, ...periodOf(params) });
  const [funnel, { versions }] = await Promise.all([
    get(`/v1/analytics/funnel?${cohort}`),
    get(path`/v1/agents/${agent.id}`),
  ]);
  const names = new Map(
    funnel.stages.map((each) => [
      each.id,
      each.agent_id === agent.id ? each.stage : `${each.agent}: ${each.stage}`,
    ]),
  );
  const nameOf = (id) => names.get(id) ?? id;
  const show = (change) =>
    (location.hash = link("funnel", { ...params, agent: agent.id, ...change }));
  const bound = (key, label, fallback = "") => ({
    "aria-label": label,
    value: params[key] ?? fallback,
    onchange: ({ target }) => show({ [key]: target.value }),
  });
  const choices = [
    ["", "All versions"],
    ...versions.map(({ version }) => [version, `Version ${version}`]),
    ["0", "Drafts"],
  ];
  const [fields, trouble] = [fieldTable(funnel, nameOf), troubleTable(funnel, nameOf)];
  const results = resultTable(funnel);
  return h(
    ".page.stack.funnel",
    h(
      ".row.wrap",
      h("h1.grow", "Funnel"),
      select(choices, bound("version", "Version")),
      select(PERIODS, bound("period", "Period", "30")),
      params.period === "dates" && dates(params, show),
    ),
    pendingNotice(funnel),
    funnel.calls.calls
      ? [
          totals(funnel),
          flowOf(funnel, nameOf),
          h("h2", "Stages"),
          stageTable(funnel, nameOf),
          h(
            "p.muted",
            "A call completes a stage by moving on or by ending as the flow intends. It drops when the caller leaves a stage that leads further, or whose fields are not complete.",
          ),
          fields && [
            h("h2", "Fields"),
            fields,
            h(
              "p.muted",
              "A caller gives up at a field by leaving while it is the open question, or by using up its attempts.",
            ),
          ],
          results && [h("h2", "Analysis"), results],
          billSection(funnel),
          trouble && [h("h2", "Trouble"), trouble],
          endings(funnel),
        ]
      : empty(
          "funnel",
          "No calls in this period",
          "Once there are calls, this shows how far they get and where callers leave.",
          h("a.button.primary", { href: link("talk", { agent: agent.id }) }, "Make a call"),
        ),
  );
}
