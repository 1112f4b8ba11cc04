// The widget's transcript.

/** @import { Message } from "../client/types.js" */
/** @import { Words } from "./words.js" */

import { h } from "./dom.js";

const NEAR_END = 80;

export class Transcript {
  /** @type {Map<string, HTMLElement>} */
  #bubbles = new Map();
  #atEnd = true;
  #title;
  #words;

  /** @param {string} title @param {Words} words */
  constructor(title, words) {
    this.#title = title;
    this.#words = words;
    // Read aloud as it grows, a reply would come in scraps. The panel announces it whole.
    const element = h("div", {
      class: "transcript",
      role: "log",
      "aria-live": "off",
      "aria-label": words.transcript,
      tabindex: "0",
    });
    this.element = element;
    let top = 0;
    element.addEventListener("scroll", () => {
      const near = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END;
      if (near || element.scrollTop < top) this.#atEnd = near;
      top = element.scrollTop;
    });
    new ResizeObserver(() => this.#follow()).observe(element);
  }

  /** @param {Message} message */
  show({ id, role, text, status }) {
    const bubble = this.#bubbles.get(id) ?? this.element.appendChild(h("p", {}));
    const speaker = role === "user" ? this.#words.you : this.#title;
    const mark = status === "unsent" ? this.#words.unsent : status === "cut" && this.#words.cut;
    this.#bubbles.set(id, bubble);
    bubble.className = `bubble ${role} ${status}`;
    bubble.hidden = status === "deleted" || (!text && status !== "streaming");
    bubble.replaceChildren(
      h("span", { class: "unseen" }, `${speaker}: `),
      h("span", { class: "text", dir: "auto" }, text),
      mark ? h("small", {}, mark) : "",
    );
    this.#atEnd ||= status === "sending";
    this.#follow();
  }

  /** @param {string} text */
  note(text) {
    this.element.append(h("p", { class: "note" }, h("span", {}, text)));
    this.#follow();
  }

  /** Keeps to the end, unless the reader has scrolled back. */
  #follow() {
    if (this.#atEnd) this.element.scrollTop = this.element.scrollHeight;
  }
}
