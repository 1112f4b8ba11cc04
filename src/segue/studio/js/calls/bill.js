// What one call, or a funnel's calls, cost. What has no price is never shown as zero.

import { facts, table } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { number, percent, span, words } from "../ui/format.js";

const KINDS = { chat: "Chat", transcription: "Transcription", speech: "Speech" };

/** Three significant digits at least, since a call can cost a small part of a cent. */
const money = (amount) =>
  amount.toLocaleString(
    [],
    amount < 1
      ? { maximumSignificantDigits: 3 }
      : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  );

function charge({ amount, unpriced }) {
  if (!unpriced) return money(amount);
  return amount ? `${money(amount)} + unpriced` : "Unpriced";
}

const modelOf = ({ provider, model }) => [provider, model].filter(Boolean).join("/") || "Unknown";

function usedOf({ amounts }) {
  const audio = (ms) => (ms < 600_000 ? span(ms) : `${number(Math.round(ms / 60_000))} min`);
  const each = ([unit, amount]) =>
    unit === "audio_ms" ? `${audio(amount)} of audio` : `${number(amount)} ${words(unit)}`;
  return Object.entries(amounts).map(each).join(", ") || "Not recorded";
}

function unpricedNote({ lines }) {
  const why = (line) =>
    line.provider
      ? `The settings have no ${line.missing.join(" or ")} price for ${modelOf(line)}.`
      : "Calls from an earlier version do not name their models.";
  const reasons = new Set(lines.filter(({ cost }) => cost === null).map(why));
  return reasons.size > 0 && h("p.muted.unpriced", [...reasons].join(" "));
}

export const hiddenShare = ({ hidden, waited }) =>
  hidden + waited > 0 &&
  `${number(hidden)} of ${number(hidden + waited)}, ${percent(hidden, hidden + waited)}`;

export function billCard(bill) {
  const part = (each) => (each.amount > 0 || each.unpriced) && charge(each);
  return h(
    "section.card.stack.tight",
    { "aria-label": "Bill" },
    h("h2", `Bill, in ${bill.currency}`),
    facts([
      ["Total", h("strong", charge(bill.total))],
      ...Object.entries(KINDS).map(([kind, label]) => [label, charge(bill[kind])]),
      ["Wasted part", part(bill.wasted)],
      ["Estimated part", part(bill.estimated)],
    ]),
    unpricedNote(bill),
  );
}

export function billSection({ bill, handoffs: { hidden, waited, direct } }) {
  const tile = (label, value, note) =>
    h(
      ".card.tile",
      h("span.muted", label),
      h("span.row", h("strong", value), note && h("span.muted", note)),
    );
  const cost = (label, { amount, unpriced }) =>
    unpriced && !amount
      ? tile(label, "–", "unpriced")
      : tile(label, money(amount), unpriced && "+ unpriced");
  const decided = hidden + waited;
  const rows = bill.lines.map((line) => [
    KINDS[line.kind],
    h("code.clip", modelOf(line)),
    usedOf(line),
    line.cost === null ? "Unpriced" : money(line.cost),
  ]);
  return [
    h("h2", `Bill, in ${bill.currency}`),
    h(
      ".tiles.bill",
      cost("Total", bill.total),
      cost("Per call", bill.per_call),
      Object.entries(KINDS).map(([kind, label]) => cost(label, bill[kind])),
      cost("Wasted part", bill.wasted),
      tile(
        "Hidden handoffs",
        decided ? percent(hidden, decided) : "–",
        decided > 0 && `${number(hidden)} of ${number(decided)}`,
      ),
    ),
    rows.length > 0 && table("Models", [["For"], ["Model"], ["Used"], ["Cost", "number"]], rows),
    unpricedNote(bill),
    h(
      "p.muted",
      "Drafts that were never used are the wasted part. A handoff that the model decides is hidden if the caller does not wait for a model a second time.",
      direct > 0 && ` The router or a rule decided ${number(direct)} more, with no model call.`,
    ),
  ];
}
