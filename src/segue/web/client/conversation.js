// What is said and done in a call, whichever connection carries it.

/** @import * as T from "./types.js" */

import { Messages } from "./messages.js";
import { Outbox } from "./outbox.js";
import { Replies } from "./replies.js";
import { Tools } from "./tools.js";

export class Conversation {
  #emit;
  #outbox;
  #messages;
  #tools;
  #replies;

  /** @param {T.Send} send @param {T.Emit} emit @param {() => void} stalled */
  constructor(send, emit, stalled) {
    this.#emit = emit;
    this.#outbox = new Outbox(send, stalled);
    this.#messages = new Messages(emit);
    this.#tools = new Tools(emit);
    this.#replies = new Replies(send);
  }

  /** @param {string} text */
  write(text) {
    this.#replies.cancel();
    const item = { type: "message", role: "user", content: [{ type: "input_text", text }] };
    const id = this.#outbox.add(item, (outcome) => {
      this.#messages.change(id, { status: outcome.stored ? "done" : "unsent" });
      if (outcome.stored) this.#replies.owe("message", outcome.earlier);
    });
    this.#messages.add({ id, role: "user", text, status: "sending" });
  }

  /** @param {string} id @param {string} output */
  answerTool(id, output) {
    if (!this.#tools.answer(id, output)) return;
    this.#outbox.add({ type: "function_call_output", call_id: id, output }, (outcome) => {
      this.#tools.answered(id, outcome);
      if (outcome.stored) this.#replies.owe("result", outcome.earlier);
    });
  }

  /** @param {T.ProtocolEvent} event */
  hear(event) {
    const settled = this.#outbox.hear(event);
    const handled = this.#replies.hear(event);
    this.#messages.hear(event);
    if (this.#tools.hear(event)) this.#replies.forgetResults();
    if (this.#outbox.isEmpty) this.#replies.ask(this.#tools.anyOpen);
    if (!(event.type === "error" && (settled || handled))) this.#emit("event", event);
  }

  /** @param {boolean} textAgent */
  connected(textAgent) {
    this.#replies.connected(textAgent);
    this.#outbox.connected();
  }

  disconnected() {
    this.#outbox.disconnected();
    this.#replies.disconnected();
    this.#messages.cutOff();
    this.#tools.cutOff("The connection dropped");
  }

  ended() {
    this.#outbox.abandon();
    this.#tools.cutOff("The call ended");
  }
}
