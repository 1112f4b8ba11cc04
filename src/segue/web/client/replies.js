// Asks for exactly one reply to what the client has added.
//
// Events come in the server's order, so a response that begins after an item was reported has that
// item in view, whoever asked for it.

/** @import * as T from "./types.js" */

const EXPECTED_ERRORS = [
  "conversation_already_has_active_response",
  "handoff_in_progress",
  "response_cancel_not_active",
];

export class Replies {
  #send;
  /** What no response has had in view. @type {Set<"message" | "result">} */
  #owed = new Set();
  /** The response in progress. @type {string | null} */
  #response = null;
  #handingOff = false;
  /** The agent has yet to finish its turn, which can span tools and handoffs. */
  #unfinished = false;
  /** A voice agent takes up an unfinished turn by itself after a drop. A text agent is asked to. */
  #textAgent = false;

  /** @param {T.Send} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {"message" | "result"} kind @param {boolean} beforeDrop */
  owe(kind, beforeDrop) {
    if (this.#textAgent || !beforeDrop) this.#owed.add(kind);
  }

  /** The server replies unasked when it gives up on a tool. */
  forgetResults() {
    this.#owed.delete("result");
  }

  /** @param {boolean} toolsOpen Some of the client's tools have no result yet. */
  ask(toolsOpen) {
    const due = this.#owed.has("message") || (this.#owed.has("result") && !toolsOpen);
    if (!due || this.#response || this.#handingOff) return;
    this.#owed.clear();
    this.#unfinished = true;
    this.#send({ type: "response.create" });
  }

  cancel() {
    if (this.#response) this.#send({ type: "response.cancel", response_id: this.#response });
  }

  /** True for an error that only says the server was ahead of the client.
   * @param {T.ProtocolEvent} event */
  hear({ type, response, error }) {
    if (type === "response.created") {
      this.#owed.clear();
      [this.#response, this.#unfinished] = [response.id, true];
    } else if (type === "response.done") {
      const answered =
        response.output.at(-1)?.type === "message" && response.status !== "cancelled";
      [this.#response, this.#unfinished] = [null, !answered || this.#handingOff];
    } else if (type === "session.handoff.started") {
      this.#handingOff = this.#unfinished = true;
    } else if (type === "session.handoff.completed" || type === "session.handoff.aborted") {
      this.#handingOff = false;
    } else if (type === "session.tool.started") {
      this.#unfinished = true;
    }
    return type === "error" && EXPECTED_ERRORS.includes(error.code);
  }

  /** @param {boolean} textAgent */
  connected(textAgent) {
    this.#textAgent = textAgent;
    if (!textAgent) this.#owed.clear();
    else if (this.#unfinished) this.#owed.add("message");
  }

  disconnected() {
    [this.#response, this.#handingOff] = [null, false];
  }
}
