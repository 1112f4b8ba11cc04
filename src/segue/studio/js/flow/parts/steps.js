// Hooks, and the steps of a hook or a tool.

import { menu } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { HOOKS } from "../../ui/format.js";
import { isByLanguage, isMapping } from "../form.js";
import { valueAt } from "../places.js";
import { PartForm } from "./form.js";
import { change, item, section } from "./lists.js";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"].map((each) => [each, each]);
const SAVE = {
  placeholder: "userdata.name: customer.name",
  hint: "A name, and a path into the result.",
};

/** The first text in a value, as a hint of what it holds. */
export const gist = (value) =>
  value && typeof value === "object"
    ? gist(value.url ?? value.to ?? Object.values(value)[0])
    : typeof value === "boolean"
      ? ""
      : String(value ?? "");

export const targetsOf = ({ graph, peers }) => [
  ...graph.nodes.map(({ name }) => [name, name]),
  ...peers.map(({ name }) => [`agent:${name}`, `Agent: ${name}`]),
];

export function httpFields(owner) {
  const form = owner.child("http", "url");
  return [
    form.text("url", "URL", { placeholder: "https://example.com/orders/{{args.id}}" }),
    form.choice("method", "Method", [["", "GET, or POST with a body"], ...METHODS]),
    form.pairs("headers", "Headers", { placeholder: "Authorization: Bearer {{secrets.KEY}}" }),
    form.json("query", "Query"),
    form.json("body", "Body"),
    form.pairs("save", "Save", SAVE),
  ];
}

export function pythonFields(owner) {
  const form = owner.child("python", "name");
  return [
    form.text("name", "Function", { hint: "One that the server's settings register." }),
    form.json("args", "Arguments"),
    form.pairs("save", "Save", SAVE),
  ];
}

function sayFields(form) {
  const long = isMapping(form.own.say) && "text" in form.own.say;
  const line = long ? form.child("say") : form;
  return [
    line.text(long ? "text" : "say", "Line", { rows: 3 }),
    line.toggle("interruptible", "The caller may interrupt it", true),
  ];
}

function branchFields(form, context, chosen) {
  const check = form.child("if", "expression");
  const branch = (key, title) => stepList(context, title, [...chosen.place, key], chosen);
  return [
    "op" in check.own
      ? form.json("if", "Comparison")
      : check.text("expression", "Condition", { placeholder: "userdata.verified" }),
    branch("then", "Then"),
    branch("else", "Otherwise"),
  ];
}

function transferFields(owner) {
  const form = owner.child("transfer", "to");
  return [
    form.lines("to", "Numbers", "One a line, such as +15550100123. They are rung in turn."),
    form.text("brief", "Brief", { rows: 2, hint: "What the person is told first." }),
    form.toggle("warm", "The person presses a key to take the call"),
  ];
}

const replyFields = (form) =>
  form
    .child("generate_reply", (own) => (isMapping(own) ? own : { instructions: gist(own) || null }))
    .text("instructions", "Instructions", { rows: 4 });
const handoffFields = (form, { draft }) =>
  form.child("handoff", "to").choice("to", "Go to", targetsOf(draft));
const noteFields = (form) => form.child("add_message", "text").text("text", "Note", { rows: 3 });

/** Each kind's name, the value that a new step starts with, and its fields. */
const KINDS = {
  say: ["Say a line", "", sayFields],
  generate_reply: ["Have the model reply", true, replyFields],
  http: ["Send a request", "", httpFields],
  python: ["Call a function", "", pythonFields],
  if: ["If", "", branchFields],
  set_variable: ["Set variables", {}, (form) => form.json("set_variable", "Values")],
  set_language: ["Set the language", "", (form) => form.text("set_language", "Language")],
  clear: ["Ask again", [], (form) => form.lines("clear", "Fields to clear", "One a line.")],
  add_message: ["Tell the model", "", noteFields],
  send_dtmf: ["Press keys", "", (form) => form.text("send_dtmf", "Keys")],
  handoff: ["Hand off", "", handoffFields],
  transfer: ["Transfer to a person", "", transferFields],
  end_call: ["Hang up", true, () => h("p.muted", "The call ends once its lines have been said.")],
};
const asStep = (step) => (typeof step === "string" ? { [step]: true } : isMapping(step) ? step : {});
const kindOf = (step) => Object.keys(KINDS).find((kind) => kind in asStep(step));

/** `first()` gives any changes that have to be made before the list can grow. */
export function stepList({ draft, open, leave }, title, place, back, first = () => []) {
  const steps = () => [valueAt(draft.reading.config, place) ?? []].flat();
  const show = (index, go = open) =>
    go(() => ({ kind: "part", part: "step", place: [...place, index], back }));
  async function add(kind) {
    await draft.settled();
    const before = first();
    if (before.length) await change(draft, ...before);
    const index = steps().length;
    const blank = kind === "handoff" ? draft.graph.nodes.at(-1).name : KINDS[kind][1];
    const value = blank === true ? kind : { [kind]: blank };
    await change(draft, { place: [...place, index], value });
    await show(index);
  }
  const rows = steps().map((step, index) => {
    const kind = kindOf(step);
    return item(
      () => show(index, leave),
      h("strong", KINDS[kind]?.[0] ?? "Step"),
      gist(step?.[kind]),
    );
  });
  const options = Object.entries(KINDS).map(([kind, [label]]) => [kind, label]);
  return section(title, menu("Add step", options, add), rows);
}

export function stepPanel(context, chosen) {
  const form = new PartForm(context.draft, chosen.place, asStep);
  const kind = kindOf(form.own);
  form.kept = [kind];
  const [title, , fields] = KINDS[kind] ?? ["Step"];
  const onError = [
    ["", "Stop the steps"],
    ["continue", "Go on"],
  ];
  const body = [
    fields?.(form, context, chosen),
    ["http", "python"].includes(kind) && form.choice("on_error", "If it fails", onError),
  ];
  return { title, form, body };
}

/** The hooks that have settings beside their steps. */
const SETTINGS = {
  on_silence: (form) => [
    form.number("after_s", "Seconds of silence", { placeholder: 10 }),
    form.number("reprompts", "Reprompts", { placeholder: 2 }),
    form.text("say", "Reprompt", { hint: "With no steps, the call ends after the last one." }),
  ],
  on_failure: (form) => [
    form.text("say", "Apology"),
    form.number("after", "Failures in a row before the steps", { placeholder: 1 }),
  ],
  on_voicemail: (form) => [
    form.text("say", "Message", { rows: 3 }),
    form.toggle("detect", "Detect answering machines", true),
  ],
};

function asSettings(own) {
  if (own === "end_call" || Array.isArray(own)) return { steps: [own].flat() };
  if (typeof own === "string" || isByLanguage(own)) return { say: own };
  return isMapping(own) ? own : own === false ? { detect: false } : {};
}

export function hookList({ draft, open }, owner, back) {
  const place = (name) => [...owner(), "hooks", name];
  const show = (name) =>
    open(() => ({ kind: "part", part: "hook", place: place(name), back: back() }));
  const hooks = valueAt(draft.reading.config, [...owner(), "hooks"]) ?? {};
  const rows = Object.entries(hooks).map(([name, hook]) => {
    const steps = asSettings(hook).steps ?? [];
    const text = [steps].flat().map((step) => KINDS[kindOf(step)]?.[0]);
    return item(() => show(name), h("strong", HOOKS[name] ?? name), text.join(", "));
  });
  async function add(name) {
    await draft.settled();
    await change(draft, { place: place(name), value: name in SETTINGS ? {} : [] });
    await show(name);
  }
  const unused = Object.entries(HOOKS).filter(([name]) => !Object.hasOwn(hooks, name));
  return section("Hooks", menu("Add hook", unused, add), rows);
}

export function hookPanel(context, chosen) {
  const { draft } = context;
  const { place } = chosen;
  const name = place.at(-1);
  const form = new PartForm(draft, place, name in SETTINGS ? asSettings : undefined);
  const own = () => valueAt(draft.reading.config, place);
  const lengthen = () => (asSettings(own()) === own() ? [] : [{ place, value: asSettings(own()) }]);
  const body =
    name in SETTINGS && !Array.isArray(own())
      ? [SETTINGS[name](form), stepList(context, "Steps", [...place, "steps"], chosen, lengthen)]
      : stepList(context, "Steps", place, chosen);
  return { title: HOOKS[name] ?? name, form, body, fixedName: true };
}
