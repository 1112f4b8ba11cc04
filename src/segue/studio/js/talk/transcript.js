// The live transcript, from the call's events.

import { badge, button, notice } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { span, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { code, remark, toolUse, turn } from "../ui/pieces.js";

const NEAR_END = 80;

export class Transcript {
  element = h(".transcript", { role: "log", "aria-label": "Transcript", tabindex: 0 });
  #parts = new Map();

  constructor(call) {
    this.call = call;
    call.on("message", (message) => this.#message(message));
    call.on("tool", (tool) => this.add(this.#tool(tool), tool.id));
    call.on("event", (event) => this.#tell(event));
  }

  add(part, id) {
    this.#follow(() => {
      if (this.#parts.has(id)) this.#parts.get(id).replaceWith(part);
      else this.element.append(part);
    });
    if (id) this.#parts.set(id, part);
  }

  #tell(event) {
    const { type } = event;
    switch (type) {
      case "session.handoff.completed":
        return this.add(
          h(
            "p.hop",
            h("span.clip", event.from_node_id),
            icon("arrow"),
            h("strong.clip", event.to_node_id),
            h("span.muted", span(event.duration_ms)),
          ),
        );
      case "session.handoff.aborted":
        return this.add(
          notice(
            "warn",
            `The handoff to ${event.to_node_id} was aborted: ${event.error?.message ?? words(event.reason)}`,
          ),
        );
      case "session.subagent.started":
      case "session.subagent.completed":
      case "session.subagent.aborted":
        return this.add(
          remark(`Delegate ${event.subagent_name}: ${words(event.reason ?? type.split(".")[2])}`),
        );
      case "response.done": {
        const error = event.response.status_details?.error;
        return error && this.add(notice("bad", error.message));
      }
      case "warning":
        return this.add(notice("warn", event.warning.message));
      case "conversation.item.input_audio_transcription.failed":
      case "error":
        return this.add(notice("bad", event.error.message));
    }
  }

  #message({ id, role, text, status }) {
    const shown = this.#parts.get(id)?.querySelector(".bubble");
    // A screen reader reads a replaced element again from its start.
    if (status === "streaming" && shown && text.startsWith(shown.textContent))
      return this.#follow(() => shown.append(text.slice(shown.textContent.length)));
    const wordless = role === "user" && status === "done" && !text;
    const part = wordless
      ? remark("No words were heard.")
      : turn(role, text, status === "unsent" && badge("Not sent", "bad"));
    part.classList.add(status);
    part.hidden = status === "deleted" || (status === "cut" && !text);
    this.add(part, id);
  }

  #tool(tool) {
    const problem = tool.problem && notice("warn", tool.problem);
    if (tool.status !== "waiting") {
      const card = toolUse(tool);
      if (problem) card.lastChild.prepend(problem);
      card.open = Boolean(problem);
      return card;
    }
    const result = h("textarea", {
      rows: 2,
      "aria-label": `Result of ${tool.name}`,
      value: tool.output,
    });
    return h(
      ".card.stack.tight.client-tool",
      h("p", "The client runs ", h("code", tool.name), ". Type its result."),
      code("Arguments", tool.arguments),
      problem,
      result,
      button("Send result", () => this.call.answerTool(tool.id, result.value)),
    );
  }

  /** Keeps to the end, unless the reader has scrolled back. */
  #follow(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    change();
    if (scrollHeight - scrollTop - clientHeight < NEAR_END)
      this.element.scrollTop = this.element.scrollHeight;
  }
}
