import { button, notice } from "./controls.js";
import { fill, h, newId } from "./dom.js";

/** `build(close)` gives the body and the buttons. Resolves with what `close` is given. */
export function dialog(title, build, kind) {
  return new Promise((resolve) => {
    const heading = h("h2", { id: newId() }, title);
    const element = h("dialog", { class: kind, "aria-labelledby": heading.id });
    const close = (result) => {
      element.close();
      element.remove();
      resolve(result);
    };
    const { body, actions } = build(close);
    element.addEventListener("close", () => close());
    fill(
      element,
      h(
        "header",
        heading,
        button("Close", () => close(), { glyph: "close", bare: true }),
      ),
      h(".body.stack", body),
      actions && h("footer", actions),
    );
    document.body.append(element);
    element.showModal();
  });
}

export const confirmed = (title, text, verb, kind = "danger", cancel = "Cancel") =>
  dialog(title, (close) => ({
    body: h("p", text),
    actions: [button(cancel, () => close()), button(verb, () => close(true), { kind })],
  }));

/** A dialog that stays open, with the cause, for as long as `submit` fails. */
export const ask = (title, fields, verb, submit) =>
  dialog(title, (close) => {
    const failure = h("div");
    const go = button(
      verb,
      async () => {
        if (!form.reportValidity()) return;
        await submit().then(close, (error) => fill(failure, notice("bad", error.message)));
      },
      { kind: "primary" },
    );
    const onsubmit = (event) => {
      event.preventDefault();
      go.click();
    };
    const form = h("form.stack", { onsubmit }, fields, failure, h("button", { hidden: true }));
    return { body: form, actions: [button("Cancel", () => close()), go] };
  });
