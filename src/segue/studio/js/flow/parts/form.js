// A form for a part at any depth, such as a step of a hook. It replaces only the values typed in.

import { h } from "../../ui/dom.js";
import { Form, isMapping, showFaults } from "../form.js";
import { valueAt, within } from "../places.js";

const withoutNulls = (value) =>
  isMapping(value)
    ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null))
    : value;

export class PartForm extends Form {
  /** The problems of the part that no field shows. */
  faults = h(".faults.notes", { "aria-live": "polite" });
  /** Keys that are emptied rather than deleted, since they say what kind of part this is. */
  kept = [];
  #changes;
  #children = [];
  #shown = [];
  #short;
  #root;

  /** `expand` gives the mapping that a short form stands for, or is the one key that it sets. */
  constructor(draft, place, expand, parent) {
    const given = parent ? parent.own[place.at(-1)] : valueAt(draft.reading.config, place);
    const key = typeof expand === "string" && !isMapping(given) && expand;
    const own = key ? { [key]: given } : typeof expand === "function" ? expand(given) : given;
    super(
      draft,
      own,
      () => place,
      () => ({ kind: "parts", changes: [...this.#changes.values()] }),
    );
    this.#root = parent ? parent.#root : this;
    this.#changes = parent ? parent.#changes : new Map();
    this.#short = own !== given && { key, own };
    this.parent = parent;
  }

  child(key, expand) {
    const form = new PartForm(this.draft, [...this.place(), key], expand, this);
    this.#children.push(form);
    return form;
  }

  /** A language whose text has been emptied is left out. */
  set(key, value) {
    this.put(key, value === "" ? null : withoutNulls(value));
  }

  put(key, value) {
    if (this.kept.includes(key)) value ??= "";
    if (this.#short?.key === key && !isMapping(value)) {
      this.#short.own = { [key]: value };
      return this.parent ? this.parent.put(this.place().at(-1), value) : this.write([], value);
    }
    this.#lengthen();
    this.write([key], value);
  }

  write(path, value) {
    this.change([...this.place(), ...path], value);
  }

  change(place, value) {
    this.#changes.set(JSON.stringify(place), { place, value });
    this.#root.touch();
  }

  #lengthen() {
    this.parent?.#lengthen();
    if (this.#short) this.write([], withoutNulls(this.#short.own));
    this.#short = false;
  }

  /** Text that does not parse is not sent, and stops the form from being left or saved. */
  #parsed(key, label, text, parse, props) {
    const { hint, ...rest } = props;
    const oninput = () => {
      try {
        this.put(key, input.value.trim() ? parse(input.value) : null);
        input.setCustomValidity("");
      } catch (error) {
        input.setCustomValidity(`${label}: ${error.message}`);
        this.refresh();
      }
    };
    const rows = Math.min(10, text.split("\n").length + 1);
    const input = h("textarea.mono", { rows, spellcheck: "false", value: text, oninput, ...rest });
    return this.checked(key, label, input, hint, () => input.validationMessage);
  }

  json(key, label, props = {}) {
    const text = this.own[key] == null ? "" : JSON.stringify(this.own[key], null, 2);
    return this.#parsed(key, label, text, JSON.parse, { hint: "As JSON.", ...props });
  }

  /** A mapping of texts, as one `name: value` to a line. */
  pairs(key, label, props) {
    const lines = Object.entries(this.own[key] ?? {}).map(([name, value]) => `${name}: ${value}`);
    const pair = (line) => {
      const [, name, value] = line.match(/^\s*([^:]+?)\s*:\s*(.*)$/) ?? [];
      if (!name) throw new Error(`"${line}" should be a name, a colon and a value.`);
      return [name, value];
    };
    const parse = (text) => Object.fromEntries(text.match(/^.*\S.*$/gm).map(pair));
    return this.#parsed(key, label, lines.join("\n"), parse, props);
  }

  /** A number if it reads as one, and otherwise text, such as a date. */
  bound(key, label, props) {
    const oninput = ({ target: { value } }) =>
      this.set(key, /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value);
    return this.checked(key, label, h("input", { value: this.own[key], oninput, ...props }));
  }

  checked(key, ...rest) {
    this.#root.#shown.push([...this.place(), key]);
    return super.checked(key, ...rest);
  }

  refresh() {
    super.refresh();
    for (const each of this.#children) each.refresh();
    const others = this.draft.problems.filter(
      ({ place }) => within(place, this.place()) && !this.#shown.some((at) => within(place, at)),
    );
    showFaults(this.faults, others);
  }
}
