import { get, link, query } from "../api.js";
import { badge, button, empty, notice, select, table } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import {
  capital,
  clock,
  count,
  moment,
  number,
  question,
  versionName,
  words,
} from "../ui/format.js";
import { icon } from "../ui/icons.js";

const PAGE = 50;
const SHOWN_STEPS = 4;
const SEARCH_PAUSE_MS = 250;
const TONES = { completed: "good", dropped: "warn", failed: "bad", live: "live" };
const COLUMNS = [
  ["Started"],
  ["Agent", "optional"],
  ["Path"],
  ["Outcome"],
  ["Length", "number", "optional"],
  ["Turns", "number", "optional"],
  ["Tokens", "number", "optional"],
];

const stageOf = (id) => id.replace(/^([\da-f-]{36}|inline:[^/]*)\//, "");

export const outcomeBadge = ({ outcome }) => badge(capital(outcome), TONES[outcome]);

export const pendingNotice = ({ pending }) =>
  pending > 0 &&
  notice("info", `${count(pending, "call")} still to be counted. Reload in a moment.`);

/** The list as it was last filtered, for a timeline to lead back to. */
export let lastList = null;

function route({ path }) {
  const steps = path.map(({ stage }) => h("span.step.clip", stage));
  const hidden = steps.length - SHOWN_STEPS + 1;
  if (hidden > 1) steps.splice(1, hidden, h("span.muted", `${hidden} more`));
  return h(
    ".path",
    steps.map((step, index) => [index > 0 && icon("next"), step]),
  );
}

const excerpt = (match) =>
  match && h("p.match.muted", match.before, h("mark", match.words), match.after);

/** The filters that a funnel's number brings, as [label, the keys that removing it clears]. */
function narrowings({ stage, cell, name, version, start, end, end_reason, result }) {
  const what = [
    cell === "edge" ? "Handed off" : capital(words(cell || "reached")),
    name && `(${question(stageOf(name))})`,
  ];
  return [
    (stage || cell) && [
      [...what, stage && `at ${stageOf(stage)}`].filter(Boolean).join(" "),
      ["stage", "cell", "name"],
    ],
    version && [capital(versionName(Number(version))), ["version"]],
    start && [`From ${moment(start)}`, ["start"]],
    end && [`Before ${moment(end)}`, ["end"]],
    end_reason && [`Ended by: ${words(end_reason)}`, ["end_reason"]],
    result && [`Analysis: ${result.replace(/^fields\./, "").replace(":", " is ")}`, ["result"]],
  ].filter(Boolean);
}

export async function callsPage({ params, agent, signal }) {
  const [chips, results] = [h(".row.wrap"), h(".stack")];
  let latest, typing;

  function listing(page) {
    if (!page.items.length) {
      return Object.keys(params).some((key) => key !== "agent" && params[key])
        ? empty("search", "No call matches", "Try fewer words, or remove a filter.")
        : empty(
            "list",
            "No calls yet",
            "Each call appears here with its path through the stages.",
            h("a.button.primary", { href: link("talk", { agent: agent?.id }) }, "Make a call"),
          );
    }
    const { items, offset, total, has_more, matches } = page;
    const rows = items.map((call) => [
      h(
        "a.whole-row",
        { href: link("call", { id: call.id, agent: agent?.id }) },
        moment(call.started_at),
      ),
      h("span.clip", call.agent, " ", h("span.muted", versionName(call.version))),
      [route(call), excerpt(matches[call.id])],
      outcomeBadge(call),
      clock(call.duration_ms),
      number(call.turns),
      number(call.tokens),
    ]);
    const turnTo = (label, to, disabled) =>
      button(label, () => change({ offset: to || null }), { disabled });
    return [
      table("Calls", COLUMNS, rows),
      h(
        ".row",
        h(
          "p.muted.grow",
          { role: "status" },
          total > items.length && `${number(offset + 1)} to ${number(offset + items.length)} of `,
          count(total, "call"),
        ),
        total > items.length && [
          turnTo("Newer", Math.max(0, offset - PAGE), !offset),
          turnTo("Older", offset + PAGE, !has_more),
        ],
      ),
    ];
  }

  async function load() {
    lastList = link("calls", params);
    const asked = (latest = query({ ...params, limit: PAGE }));
    fill(
      chips,
      narrowings(params).map(([label, keys]) =>
        button(label, () => change(Object.fromEntries(keys.map((key) => [key, null]))), {
          kind: "chip",
          glyph: "close",
          title: "Remove this filter",
        }),
      ),
    );
    const page = await get(`/v1/analytics/calls?${asked}`).catch((error) => ({ error }));
    if (asked !== latest) return;
    if (page.error) fill(results, notice("bad", page.error.message));
    else if (page.items.length || !page.offset) fill(results, pendingNotice(page), listing(page));
    // Deletions have emptied this page, so show the one that is now the last.
    else await change({ offset: Math.max(0, Math.ceil(page.total / PAGE) - 1) * PAGE || null });
  }

  function change(values) {
    if (signal.aborted) return null;
    Object.assign(params, { offset: null }, values);
    history.replaceState(null, "", link("calls", params));
    return load();
  }

  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => change({ q: target.value }), SEARCH_PAUSE_MS);
  };
  const outcomes = [
    ["", "Any outcome"],
    ...Object.keys(TONES).map((name) => [name, capital(name)]),
  ];
  await load();
  return h(
    ".page.stack",
    h(
      ".row.wrap",
      h("h1.grow", "Calls"),
      h(
        ".search",
        icon("search"),
        h("input", {
          type: "search",
          "aria-label": "Search transcripts",
          placeholder: "Words, or a call's id",
          maxlength: 500,
          value: params.q,
          oninput,
        }),
      ),
      select(outcomes, {
        "aria-label": "Outcome",
        value: params.outcome ?? "",
        onchange: ({ target }) => change({ outcome: target.value }),
      }),
      button("Refresh", load),
    ),
    chips,
    results,
  );
}
