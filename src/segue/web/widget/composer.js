// The field for typed messages, with the buttons that send one or start the microphone.

/** @import { Words } from "./words.js" */

import { button, h, icon } from "./dom.js";

const MAX_CHARACTERS = 4000;

export class Composer {
  /** @param {Words} words @param {{write(text: string): void, speak(): void}} on */
  constructor(words, on) {
    const field = h("textarea", {
      rows: "1",
      dir: "auto",
      maxlength: String(MAX_CHARACTERS),
      enterkeyhint: "send",
      placeholder: words.message,
      "aria-label": words.message,
    });
    const send = () => {
      const text = field.value.trim();
      field.value = "";
      field.focus();
      if (text) on.write(text);
    };
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send();
    });
    this.field = field;
    this.microphone = button("round", words.speak, on.speak, icon("mic"));
    const submit = button("round send", words.send, send, icon("send"));
    this.element = h("div", { class: "composer" }, field, this.microphone, submit);
  }

  /** Gives back a message that was not sent. @param {string} text */
  restore(text) {
    this.field.value = [this.field.value, text].filter(Boolean).join("\n");
  }
}
