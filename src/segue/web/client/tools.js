// Follows each tool call to its one ending. Only the server can say that a result was taken.

/** @import * as T from "./types.js" */
/** @import { Outcome } from "./outbox.js" */

const TOO_LATE = "The server had stopped waiting, so it did not use this result.";

export class Tools {
  /** @type {Map<string, T.Tool>} */
  #all = new Map();
  #emit;

  /** @param {T.Emit} emit */
  constructor(emit) {
    this.#emit = emit;
  }

  /** Whether the server is waiting for a result from this client. */
  get anyOpen() {
    return [...this.#all.keys()].some((id) => this.#isOpen(id));
  }

  /** False if the tool wants no result. @param {string} id @param {string} output */
  answer(id, output) {
    const wanted = this.#all.get(id)?.status === "waiting";
    if (wanted) this.#change(id, { status: "sending", output, problem: undefined });
    return wanted;
  }

  /** @param {string} id @param {Outcome} outcome */
  answered(id, outcome) {
    if (outcome.stored) return this.#change(id, { status: "ok" });
    if (outcome.code === "invalid_tool_call_id") {
      return this.#change(id, { status: "unknown", problem: TOO_LATE });
    }
    // A result that was refused for its size or shape can be given again.
    const again = outcome.code && this.#isOpen(id);
    this.#change(id, { status: again ? "waiting" : "unknown", problem: outcome.cause });
  }

  /** True if the server has given up on one of the client's tools. @param {T.ProtocolEvent} event */
  hear({ type, item, call_id: id, name, arguments: given, status = "running", output }) {
    if (type === "response.function_call_arguments.done") {
      this.#change(id, { id, name, arguments: given, status: "waiting" });
    } else if (type === "session.tool.started" || type === "session.tool.completed") {
      this.#change(id, { id, name, arguments: given, status, output });
    } else if (type === "conversation.item.added" && item.type === "function_call_output") {
      if (!this.#isOpen(item.call_id)) return false;
      this.#change(item.call_id, { status: "unknown", problem: item.output });
      return true;
    }
    return false;
  }

  /** @param {string} cause */
  cutOff(cause) {
    for (const { id, status } of this.#all.values()) {
      if (status !== "waiting" && status !== "running") continue;
      this.#change(id, { status: "unknown", problem: `${cause} before it had a result.` });
    }
  }

  /** @param {string} id */
  #isOpen(id) {
    const status = this.#all.get(id)?.status;
    return status === "waiting" || status === "sending";
  }

  /** @param {string} id @param {Partial<T.Tool>} changes */
  #change(id, changes) {
    const tool = /** @type {T.Tool} */ ({ ...this.#all.get(id), ...changes });
    this.#all.set(id, tool);
    this.#emit("tool", tool);
  }
}
