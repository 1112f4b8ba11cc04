// Items are kept until the server reports them stored, and are sent again after a drop.
// Each has an id of its own, so the server takes it only once.

/** @import * as T from "./types.js" */
/** @typedef {{stored: true, earlier: boolean} | {stored: false, code?: string, cause: string}} Outcome */

const STALLED_MS = 15_000;

export class Outbox {
  /** @type {Map<string, {item: object, settle: (outcome: Outcome) => void}>} */
  #waiting = new Map();
  #send;
  #stalled;
  #connected = false;
  #timer = 0;

  /**
   * @param {T.Send} send
   * @param {() => void} stalled Called if the network has gone without saying so.
   */
  constructor(send, stalled) {
    this.#send = send;
    this.#stalled = stalled;
  }

  get isEmpty() {
    return this.#waiting.size === 0;
  }

  /** @param {object} fields @param {(outcome: Outcome) => void} settle */
  add(fields, settle) {
    const random = crypto.getRandomValues(new Uint32Array(3));
    const id = `item_${Array.from(random, (each) => each.toString(36)).join("")}`;
    this.#waiting.set(id, { item: { id, ...fields }, settle });
    if (this.#connected) this.#post(id);
    return id;
  }

  /** True if the event needs no more telling. @param {T.ProtocolEvent} event */
  hear({ type, item, error }) {
    if (type === "conversation.item.added") this.#settle(item.id, { stored: true, earlier: false });
    if (type !== "error" || !this.#waiting.has(error.event_id)) return false;
    const { event_id: id, code, message } = error;
    const earlier = code === "item_create_duplicate_item_id";
    this.#settle(id, earlier ? { stored: true, earlier } : { stored: false, code, cause: message });
    return earlier || code === "invalid_tool_call_id";
  }

  connected() {
    this.#connected = true;
    for (const id of this.#waiting.keys()) this.#post(id);
  }

  disconnected() {
    this.#connected = false;
    clearTimeout(this.#timer);
  }

  abandon() {
    const cause = "The call ended before the server confirmed it.";
    for (const id of this.#waiting.keys()) this.#settle(id, { stored: false, cause });
  }

  /** @param {string} id */
  #post(id) {
    this.#send({
      type: "conversation.item.create",
      event_id: id,
      item: this.#waiting.get(id)?.item,
    });
    this.#watch();
  }

  /** @param {string} id @param {Outcome} outcome */
  #settle(id, outcome) {
    const entry = this.#waiting.get(id);
    if (!entry) return;
    this.#waiting.delete(id);
    this.#watch();
    entry.settle(outcome);
  }

  #watch() {
    clearTimeout(this.#timer);
    if (this.#connected && !this.isEmpty) this.#timer = setTimeout(this.#stalled, STALLED_MS);
  }
}
