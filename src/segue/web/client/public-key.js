// A public key, with which a page gets call tokens and needs no backend of its own.

/** @import * as T from "./types.js" */

const TIMEOUT_MS = 20_000;

export class PublicKey {
  #key;
  #server;

  /**
   * @param {string} key
   * @param {string | URL} [server] By default, the Segue that served this module.
   */
  constructor(key, server = new URL("../..", import.meta.url)) {
    this.#key = key;
    this.#server = String(server).replace(/\/$/, "");
  }

  /** What the key's agent can do. This counts against no limit.
   * @returns {Promise<{channel: T.Channel}>} */
  agent() {
    return this.#post("agent");
  }

  /** @returns {Promise<T.Ticket>} */
  ticket() {
    return this.#post("token");
  }

  /** Throws an Error with the server's message, and its `status`. @param {string} path */
  async #post(path) {
    // With no header of its own, the request needs no preflight.
    const reply = await fetch(`${this.#server}/v1/public/${path}`, {
      method: "POST",
      body: JSON.stringify({ key: this.#key }),
      credentials: "omit",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      throw new Error("The server did not answer.");
    });
    const data = await reply.json().catch(() => null);
    if (reply.ok && data) return data;
    const message = data?.detail?.message ?? `The server answered ${reply.status}.`;
    throw Object.assign(new Error(message), { status: reply.status });
  }
}
