// Fields, variables, knowledge and delegates.

import { post } from "../../api.js";
import { attempt, badge } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { upload } from "../../ui/files.js";
import { count, words } from "../../ui/format.js";
import { valueAt } from "../places.js";
import { PartForm } from "./form.js";
import { adder, change, item, namedList, section } from "./lists.js";
import { gist } from "./steps.js";

const TYPES =
  "text name address choice yes_no date time number money digits phone email postcode".split(" ");
const BOUNDED = ["date", "time", "number", "money"];

export const fieldTitle = (name, { type, required = true }) => [
  h("code.clip", name),
  type && badge(words(String(type))),
  !required && badge("optional"),
];

export const fieldList = (context, owner, back) =>
  namedList(context, {
    title: "Fields",
    part: "field",
    place: () => [...owner(), "collect"],
    back,
    blank: { type: "text" },
    row: (name, own) => [
      fieldTitle(name, typeof own === "string" ? { type: own } : own),
      gist(own.ask),
    ],
  });

export function fieldPanel({ draft }, { place }) {
  const form = new PartForm(draft, place, "type");
  const options = [form.own.options ?? []].flat();
  const plain = options.every((each) => typeof each === "string");
  const types = TYPES.map((type) => [type, words(type)]);
  const particular = [
    [BOUNDED, "min", form.bound("min", "Least")],
    [BOUNDED, "max", form.bound("max", "Most")],
    [["text", "name", "address"], "pattern", form.text("pattern", "Pattern")[0]],
    [["digits"], "length", form.number("length", "Length", { min: 1 })],
    [
      ["choice"],
      "options",
      plain ? form.lines("options", "Options", "One a line.") : form.json("options", "Options"),
    ],
  ];
  const body = [
    form.choice("type", "Type", types),
    form.text("ask", "Question", { rows: 2, placeholder: "Or the model words it" }),
    form.text("description", "Description", { hint: "It tells two fields of one type apart." }),
    particular.map(([, , element]) => element),
    form.number("attempts", "Attempts", { min: 1, placeholder: 3 }),
    form.toggle("required", "Required", true),
  ];
  function refresh() {
    const own = valueAt(draft.reading.config, place);
    for (const [suited, key, element] of particular)
      element.hidden = !suited.includes(own?.type ?? own) && own?.[key] == null;
  }
  return { title: `Field ${place.at(-1)}`, form, body, refresh };
}

export const variableList = (context) =>
  namedList(context, {
    title: "Variables",
    part: "variable",
    place: () => ["vars"],
    back: () => ({ kind: "agent" }),
    blank: {},
    row: (name, own) => [[h("code", name), own.required && badge("required")], own.description],
  });

export function variablePanel({ draft }, { place }) {
  const form = new PartForm(draft, place);
  const hint = `Templates read it as {{vars.${place.at(-1)}}}.`;
  const body = [
    form.text("description", "Description", { hint }),
    typeof (form.own.default ?? "") === "string"
      ? form.text("default", "Default")
      : form.json("default", "Default"),
    form.toggle("required", "A call must supply it"),
  ];
  return { title: `Variable ${place.at(-1)}`, form, body };
}

export const delegateList = (context, owner, back) =>
  namedList(context, {
    title: "Delegates",
    part: "delegate",
    place: () => [...owner(), "delegates"],
    back,
    blank: { when: "" },
    row: (name, own) => [h("code", name), own.when],
  });

export function delegatePanel({ draft }, { place }) {
  const form = new PartForm(draft, place);
  const agents = draft.peers.map(({ name }) => [name, name]);
  const body = [
    form.choice("agent", "Text agent", [["", place.at(-1)], ...agents]),
    form.text("when", "When", { rows: 3, hint: "It works in the background; the stage stays." }),
    form.number("timeout_s", "Timeout in seconds", { placeholder: 120 }),
    form.toggle("acknowledge", "Tell the caller that it has begun", true),
  ];
  return { title: `Delegate ${place.at(-1)}`, form, body };
}

export function knowledgeList({ draft, open, leave }, owner, back) {
  const place = () => [...owner(), "knowledge"];
  const sources = () => [valueAt(draft.reading.config, place()) ?? []].flat();
  const show = (index) =>
    leave(() => ({ kind: "part", part: "document", place: [...place(), index], back: back() }));
  async function add(files) {
    const read = [];
    for (const file of files) read.push(await post("/studio/api/document", await upload(file)));
    await draft.settled();
    const at = (index) => [...place(), sources().length + index];
    await change(draft, ...read.map((value, index) => ({ place: at(index), value })));
    await open(back);
  }
  const input = h("input", {
    type: "file",
    hidden: true,
    multiple: true,
    "aria-label": "Knowledge files",
    onchange: () => attempt(() => add([...input.files]).finally(() => (input.value = ""))),
  });
  const rows = sources().map((source, index) =>
    item(
      () => show(index),
      h("strong.clip", source?.name || source?.file || gist(source)),
      source?.text && count(source.text.length, "character"),
    ),
  );
  return section("Knowledge", [input, adder("Add file", () => input.click())], rows);
}

export function documentPanel({ draft }, { place }) {
  const form = new PartForm(draft, place, "file");
  const body = [form.text("name", "Title"), form.text("text", "Text", { rows: 20 })];
  return { title: "Knowledge", form, body };
}
