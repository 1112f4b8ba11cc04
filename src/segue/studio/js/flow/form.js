// Fields for one part of the agent. Each keystroke edits the text and shows that part's problems.

import { field, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { within } from "./places.js";

const SHOWN_FAULTS = 2;

export const isMapping = (value) => value?.constructor === Object;
/** Whether a mapping is a text for each language, and not settings. The server has the same rule. */
export const isByLanguage = (value) =>
  isMapping(value) &&
  Object.keys(value).some((key) => /^[a-z]{2}($|[-_])/.test(key)) &&
  !["text", "prompt", "name"].some((key) => key in value);

/** A control and its label for a text, or for each language of one. `change` gets the whole. */
function controls(label, given, change, { rows, ...props }) {
  const control = (value, take, language) =>
    h(rows ? "textarea" : "input", {
      rows,
      "data-language": language,
      value: value ?? "",
      oninput: ({ target }) => take(target.value || null),
      ...props,
    });
  if (!isMapping(given) || !Object.keys(given).length) {
    return [[label, control(isMapping(given) ? "" : given, change)]];
  }
  const texts = { ...given };
  return Object.keys(texts).map((tag) => [
    `${label} (${tag})`,
    control(
      texts[tag],
      (text) => {
        texts[tag] = text;
        change(Object.values(texts).some(Boolean) ? { ...texts } : null);
      },
      tag,
    ),
  ]);
}

export class Form {
  /** A merge patch of only what was touched, so that what no field shows stays as it is. */
  values = {};
  #checks = [];
  #parts = {};
  #base = null;

  /** `place()` says where the part is now, and `edit(values)` words the change. */
  constructor(draft, own, place, edit) {
    Object.assign(this, { draft, own: own ?? {}, place, edit });
  }

  touch() {
    if (this.#base === null) this.draft.checkpoint((this.#base = this.draft.text));
    this.draft.edit(this.#base, this.edit(this.values));
  }

  set(key, value) {
    this.values[key] = value === "" ? null : value;
    this.touch();
  }

  text(key, label, { hint, ...props } = {}) {
    const change = (value) => this.set(key, value);
    return this.#fields(key, controls(label, this.own[key], change, props), hint);
  }

  /** One key of a mapping, whose others stay. A line in the mapping's place means `short`. */
  part(key, name, label, { short = name, hint, ...props } = {}) {
    const own = this.own[key];
    const long = isMapping(own) && !isByLanguage(own);
    const parts = (this.#parts[key] ??= long ? { ...own } : { [short]: own });
    // Once the line moves under `short`, the patch has to clear its languages from the top.
    const tags = isByLanguage(own) ? Object.keys(own) : [];
    const cleared = Object.fromEntries(tags.map((tag) => [tag, null]));
    const change = (value) => {
      parts[name] = value;
      const given = Object.keys(parts).filter((each) => parts[each] != null);
      const plain = !long && given.every((each) => each === short);
      this.set(key, given.length ? (plain ? parts[short] : { ...cleared, ...parts }) : null);
    };
    const checked = name === short ? key : undefined;
    return this.#fields(checked, controls(label, parts[name], change, props), hint);
  }

  /** The hint, and the problems of `key` if there is one, go under the last control. */
  #fields(key, labelled, hint) {
    const last = labelled.pop();
    return [
      ...labelled.map((each) => field(...each)),
      key ? this.checked(key, ...last, hint) : field(...last, hint),
    ];
  }

  number(key, label, props) {
    const oninput = ({ target: { value } }) => this.set(key, value && Number(value));
    return this.checked(
      key,
      label,
      h("input", { type: "number", value: this.own[key], oninput, ...props }),
    );
  }

  lines(key, label, hint) {
    const oninput = ({ target }) => {
      const lines = target.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
      this.set(key, lines.length ? lines : null);
    };
    const value = [this.own[key] ?? []].flat().join("\n");
    return this.checked(key, label, h("textarea", { rows: 2, value, oninput }), hint);
  }

  choice(key, label, options, hint) {
    const value = this.own[key] ?? options[0][0];
    const all = options.some(([each]) => each === value)
      ? options
      : [...options, [value, String(value)]];
    const onchange = ({ target }) => this.set(key, target.value);
    return this.checked(key, label, select(all, { value, onchange }), hint);
  }

  toggle(key, label, usual = false) {
    return checkbox(label, this.own[key] ?? usual, (on) => this.set(key, on === usual ? null : on));
  }

  /** With a null `key`, it shows the problems of the part itself. `fault()` adds one. */
  checked(key, label, control, hint, fault) {
    const faults = h(".faults", { "aria-live": "polite" });
    this.#checks.push({ key, control, faults, fault });
    return field(label, control, faults, hint);
  }

  refresh() {
    const prefix = this.place();
    for (const { key, control, faults, fault } of this.#checks) {
      const found = this.draft.problems.filter(
        ({ place }) => within(place, prefix) && (place[prefix.length] ?? null) === key,
      );
      if (fault?.()) found.unshift({ level: "error", message: fault() });
      control.ariaInvalid = String(found.some(({ level }) => level === "error"));
      showFaults(faults, found);
    }
  }
}

export function showFaults(element, problems) {
  // A message may start with a name or a template, whose case matters.
  const sentence = (message) => (/^[a-z]+ /.test(message) ? capital(message) : message);
  const more = problems.length - SHOWN_FAULTS;
  fill(
    element,
    problems
      .slice(0, SHOWN_FAULTS)
      .map(({ level, message }) => h("p", { class: level }, sentence(message))),
    more > 0 && h("p.muted", `The list under the graph has ${more} more.`),
  );
}

export const checkbox = (label, checked, change) =>
  h(
    "label.check",
    h("input", { type: "checkbox", checked, onchange: ({ target }) => change(target.checked) }),
    label,
  );
