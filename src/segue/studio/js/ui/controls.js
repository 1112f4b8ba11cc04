import { fill, h, newId } from "./dom.js";
import { icon } from "./icons.js";

/** While its action runs the button ignores clicks, and a failure becomes a toast. */
export function button(label, action, { kind, glyph, bare, ...props } = {}) {
  const named = bare ? { "aria-label": label, title: label } : {};
  const element = h(
    "button.button",
    { type: "button", class: [kind, bare && "bare"], ...named, ...props },
    glyph && icon(glyph),
    !bare && h("span", label),
  );
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await attempt(action);
    element.ariaBusy = null;
  });
  return element;
}

export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message, "bad");
  }
}

export const toasts = h(".toasts", { role: "status", popover: "manual" });

export function toast(message, tone = "good") {
  fill(toasts, h(".toast", { class: tone }, icon(tone === "good" ? "check" : "error"), message));
  // Showing it afresh puts it above any open dialog.
  toasts.togglePopover(false);
  toasts.togglePopover(true);
  const shown = toasts.firstChild;
  setTimeout(() => shown.remove(), tone === "good" ? 3500 : 9000);
}

export const badge = (text, tone) => h("span.badge", { class: tone }, text);

export const notice = (tone, ...content) =>
  h(
    ".notice",
    { class: tone, role: tone === "bad" && "alert" },
    icon(tone === "warn" ? "warning" : "error"),
    h("div", content),
  );

export const empty = (glyph, title, text, ...actions) =>
  h(".empty", h(".emblem", icon(glyph)), h("h2", title), h("p", text), h(".row", actions));

/** `options` are [value, label] pairs. */
export const select = (options, props) =>
  h(
    "select",
    props,
    options.map(([value, label]) => h("option", { value }, label)),
  );

/** A list of things to do, which goes back to its label after each choice. */
export function menu(label, options, choose) {
  const onchange = ({ target }) => {
    const { value } = target;
    target.value = "";
    attempt(() => choose(value));
  };
  return select([["", label], ...options], { class: "menu", "aria-label": label, onchange });
}

export function field(label, control, ...below) {
  control.id = newId();
  const notes = h(".notes", { id: newId() }, below);
  control.setAttribute("aria-describedby", notes.id);
  return h(".field", h("label", { for: control.id }, label), control, notes);
}

export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

export function table(label, columns, rows) {
  const cell = (tag, content, index) => h(tag, { class: columns[index].slice(1) }, content);
  return h(
    ".table-frame",
    { role: "region", "aria-label": label, tabindex: 0 },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map(([name], index) => cell("th", name, index)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            row.map((each, index) => cell("td", each, index)),
          ),
        ),
      ),
    ),
  );
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
