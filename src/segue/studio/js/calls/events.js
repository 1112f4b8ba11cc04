// One element for each kind of event in a timeline.

import { session } from "../api.js";
import { badge, button, facts, notice } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, number, span, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { remark, toolUse, turn } from "../ui/pieces.js";
import { FIELD_EVENTS } from "./fields.js";
import { showSent } from "./sent.js";
import { correctHandoff } from "./tests.js";

const DECIDERS = { model: "the model", router: "the router", rule: "a rule" };
const SHOWN_SCORES = 5;
const PRIVATE = "Private: the words were never stored.";

const took = ({ at_ms, ended_ms }) => ended_ms != null && h("span.muted", span(ended_ms - at_ms));

/** Work that was done before the caller finished cost no wait, so it has no share of the bar. */
function wait(timing, spoken) {
  if (timing?.wait_ms == null) return null;
  const marks = [
    ["hearing", "Transcribing", timing.transcribed_ms],
    ["routing", "Routing and tools", timing.drafted_ms],
    ["thinking", "Model", timing.first_token_ms],
    ["speaking", spoken ? "Speech" : "Sending", timing.first_output_ms],
  ];
  let reached = timing.speech_ended_ms;
  const parts = marks.flatMap(([kind, label, at]) => {
    const ms = Math.min(at ?? 0, timing.first_output_ms) - reached;
    if (ms <= 0) return [];
    reached += ms;
    return [{ kind, label, ms }];
  });
  return h(
    ".wait",
    h(
      ".bar",
      parts.map(({ kind, ms }) => h("span", { class: kind, style: { flex: ms } })),
    ),
    h(
      ".legend",
      h("strong", `Waited ${span(timing.wait_ms)}`),
      parts.map(({ kind, label, ms }) =>
        h("span", h("i", { class: kind }), `${label} ${span(ms)}`),
      ),
    ),
  );
}

function scoreBars(scores) {
  const best = Object.entries(scores)
    .sort(([, a], [, b]) => b - a)
    .slice(0, SHOWN_SCORES);
  return (
    best.length > 0 &&
    h(
      ".scores",
      best.map(([route, score]) => [
        h("span.clip", route),
        h(".bar.accent", h("span", { style: { width: `${100 * Math.max(0, score)}%` } })),
        score.toFixed(2),
      ]),
    )
  );
}

/** The reply that called for a handoff is logged when it ends, just before or after it. */
function decidingModel({ decider, seq, stay }, { responses }) {
  const [nearest] = [...responses.values()]
    .filter((each) => decider === "model" && each.stay === stay && each.model)
    .sort((a, b) => Math.abs(a.seq - seq) - Math.abs(b.seq - seq));
  return nearest && h("code", nearest.model);
}

function modelUse(response, { call }) {
  const {
    id,
    model,
    has_view,
    tokens: { input, output, cached },
  } = response;
  return h(
    ".row.wrap.usage",
    !response.turn_id && h("span", "A model call with nothing said ·"),
    model && h("code", model),
    input + output > 0 &&
      `${number(input)} tokens in${cached ? ` (${number(cached)} cached)` : ""}, ${number(output)} out`,
    has_view && button("What the model was sent", () => showSent(call.id, id), { kind: "link" }),
  );
}

const KINDS = {
  turn(event, context) {
    const response = context.responses.get(event.response_id);
    const text = event.private
      ? h("em", PRIVATE)
      : event.text ||
        h("em", event.text === null ? "This turn was never finished." : "No words were heard.");
    const element = turn(
      event.role,
      text,
      event.deleted && badge("Deleted by the client"),
      event.unheard && [
        badge("Truncated by the client"),
        h("p.bubble.unheard", event.unheard.trim()),
      ],
      response && [
        wait(context.timings.get(response.answers), event.spoken),
        modelUse(response, context),
      ],
    );
    element.classList.toggle("cut", event.cut);
    return element;
  },
  response: (event, context) =>
    (event.error || (!event.turn_id && event.has_view)) && [
      event.error && notice("bad", `The reply failed: ${event.error}`),
      !event.turn_id && event.has_view && modelUse(event, context),
    ],
  tool: (event) =>
    toolUse(event.private ? { ...event, arguments: PRIVATE, output: null } : event, took(event)),
  handoff: (event, context) =>
    h(
      "details.happening.handoff",
      { class: event.status, open: true },
      h(
        "summary",
        icon("arrow"),
        h("strong.clip", `Handoff to ${event.to}`),
        event.status !== "completed" && badge(event.status, "warn"),
        h(".grow"),
        took(event),
      ),
      facts([
        ["Decided by", DECIDERS[event.decider]],
        ["Rule in", event.rule && h("code", event.rule)],
        ["Hidden", event.hidden != null && (event.hidden ? "Yes" : "No, the model was awaited twice")],
        ["Condition", event.when],
        ["Model", decidingModel(event, context)],
        ["Guard", event.requires && h("code", event.requires)],
        ["Scores", scoreBars(event.scores)],
        ["Score to beat", event.to_beat?.toFixed(2)],
        ["Aborted by", event.error ?? (event.reason && words(event.reason))],
        ["Context", event.context !== "transcript" && event.context],
        ["Summary", event.summary],
        [
          "Fix",
          session.admin &&
            event.decider !== "rule" &&
            button("Wrong route?", () => correctHandoff(context.call, event.id), { kind: "link" }),
        ],
      ]),
    ),
  language: ({ language, by }) =>
    remark(`${by === "step" ? "A step" : "The caller's words"} set the language to ${language}.`),
  ...FIELD_EVENTS,
  delegate: (event) => remark(`Delegate ${event.name}: ${words(event.status)}`),
  hook: ({ name, error }) =>
    error ? notice("bad", `The hook ${name} failed: ${error}`) : remark(`The hook ${name} ran.`),
  transfer: ({ to, error }) =>
    error
      ? notice("bad", `The transfer to ${to} failed: ${error}`)
      : remark(`Transferred to ${to}.`),
  wasted_draft: ({ tokens, estimated }) =>
    remark(
      `A reply drafted ahead went unused: ${estimated ? "about " : ""}${count(tokens, "token")}.`,
    ),
  text_dropped: (event) =>
    notice(
      "warn",
      event.private
        ? "Part of a reply was not said, since it held a figure that the model was not given."
        : [`Not said, since the model was not given ${event.figure}: `, h("q", event.text)],
    ),
  resumed: ({ afresh }) =>
    remark(afresh ? "The conversation began afresh." : "The call was resumed."),
  ended: ({ reason }) => remark(`The call ended: ${words(reason)}.`),
};

/** Gives a function from an event to its element, or to nothing if another event shows it. */
export function narrator({ call, events }) {
  const of = (kind) => events.filter(({ type }) => type === kind);
  const context = {
    call,
    responses: new Map(of("response").map((each) => [each.id, each])),
    timings: new Map(of("turn").map(({ id, timing }) => [id, timing])),
  };
  return (event) => KINDS[event.type]?.(event, context);
}
