// The parts of a conversation, as both the live transcript and a timeline show them.

import { badge } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

const SPEAKERS = { user: "Caller", assistant: "Agent", system: "System" };
const TOOL_TONES = { ok: "good", error: "bad", unknown: "warn" };

export const turn = (role, text, ...below) =>
  h(".turn", { class: role }, h("span.speaker", SPEAKERS[role]), h("p.bubble", text), below);

export function code(label, text) {
  return text != null && h(".stack.tight", h("h3", label), h("pre", { tabindex: 0 }, text));
}

export const toolUse = ({ name, status = "running", arguments: given, output }, ...aside) =>
  h(
    "details.happening",
    h(
      "summary",
      icon("tool"),
      h("code.clip", name),
      badge(status, TOOL_TONES[status]),
      h(".grow"),
      aside,
    ),
    h(".stack", code("Arguments", given), code("Result", output)),
  );

export const remark = (text) => h("p.remark", text);

/** A name that wraps after its underscores. */
export const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);
