// One call, over as many connections as it takes.

/** @import * as T from "./types.js" */

import { Conversation } from "./conversation.js";
import { Microphone } from "./microphone.js";
import { SocketConnection } from "./socket.js";
import { WebRtcConnection } from "./webrtc.js";

const CONNECTIONS = { webrtc: WebRtcConnection, websocket: SocketConnection };
const OPEN_TIMEOUT_MS = 15_000;
const PATIENCE_MS = 60_000;
const STEADY_MS = 5000;

export class Call {
  /** @type {T.State} */
  state = "connecting";
  /** The session's id, once the call has opened. @type {string | null} */
  id = null;
  /** @type {T.Transport | null} */
  transport = null;

  #events = new EventTarget();
  #conversation;
  /** @type {T.Ticket | undefined} */
  #ticket;
  /** @type {T.Transport[]} */
  #transports = [];
  /** @type {T.Connection | null} */
  #connection = null;
  /** It carries the call until its successor has opened, so that the server sees no hang-up.
   * @type {T.Connection | null} */
  #replaced = null;
  /** @type {Microphone | null} */
  #microphone = null;
  /** @type {number | null} */
  #lostAt = null;
  #tries = 0;
  #timer = 0;
  #leave = () => this.hangUp();

  /** @param {T.CallOptions} options */
  constructor(options) {
    this.#conversation = new Conversation(
      (event) => (this.#replaced ?? this.#connection)?.send(event),
      (name, value) => this.#emit(name, value),
      () => this.#lose(),
    );
    addEventListener("pagehide", this.#leave);
    this.#begin(options).catch((error) =>
      this.#end({ reason: error.message, failed: true, error }),
    );
  }

  /**
   * @template {keyof T.CallEvents} K
   * @param {K} name
   * @param {(value: T.CallEvents[K]) => void} listener
   * @param {AddEventListenerOptions} [options]
   */
  on(name, listener, options) {
    const hear = (/** @type {any} */ event) => listener(event.detail);
    this.#events.addEventListener(name, hear, options);
    return this;
  }

  /** Whether the call is spoken. */
  get voice() {
    return this.#microphone?.isOpen ?? false;
  }

  /** The microphone's loudness, from 0 to 1. */
  get level() {
    return this.#microphone?.level ?? 0;
  }

  get muted() {
    return this.#microphone?.muted ?? false;
  }

  set muted(muted) {
    if (this.#microphone) this.#microphone.muted = muted;
  }

  /**
   * Interrupts the agent with a typed message. It waits for a connection if there is none.
   * @param {string} text
   */
  write(text) {
    if (this.state === "ended") throw new Error("The call is over.");
    if (this.state === "live") this.#connection?.interrupt();
    this.#conversation.write(text);
  }

  /**
   * Gives the result of a `waiting` tool. The agent replies once all of them have one.
   * @param {string} id
   * @param {string} output
   */
  answerTool(id, output) {
    this.#conversation.answerTool(id, output);
  }

  /** Makes a typed call a spoken one. If the microphone is refused, this throws and typing goes on. */
  async startVoice() {
    if (this.#microphone || this.state === "ended") return;
    if (this.#ticket?.channel === "text") throw new Error("This agent has no voice.");
    await this.#openMicrophone();
    if (!this.voice || !this.#ticket) return;
    if (this.state === "live") [this.#replaced, this.#connection] = [this.#connection, null];
    this.#disconnect();
    this.#setState("connecting");
    this.#connect();
  }

  hangUp() {
    this.#connection?.interrupt();
    this.#end({ reason: "hung_up", failed: false });
  }

  /** @param {T.CallOptions} options */
  async #begin({ ticket: getTicket, voice, transports = ["webrtc", "websocket"] }) {
    // The browser's question about the microphone can outlast both a ticket and the wish to call.
    await (voice && this.#openMicrophone());
    const ticket = this.#isOver() ? null : await getTicket();
    if (!ticket || this.#isOver()) return;
    this.#ticket = ticket;
    this.#transports = typeof transports === "function" ? transports(ticket) : transports;
    if (ticket.channel === "text") this.#closeMicrophone();
    this.#connect();
  }

  #isOver() {
    return this.state === "ended";
  }

  async #openMicrophone() {
    this.#microphone = new Microphone();
    try {
      await this.#microphone.open();
    } catch (error) {
      this.#closeMicrophone();
      throw error;
    }
  }

  #closeMicrophone() {
    this.#microphone?.close();
    this.#microphone = null;
  }

  /** @param {number} [choice] Which of the transports to try. @returns {void} */
  #connect(choice = 0) {
    const microphone = this.voice ? this.#microphone : null;
    /** @type {T.Transport[]} */
    const transports = microphone ? this.#transports : ["websocket"];
    const transport = transports[choice];
    let opened = false;
    /** @returns {void} */
    const fail = () => {
      if (opened || choice + 1 === transports.length) return this.#lose();
      this.#disconnect();
      this.#connect(choice + 1);
    };
    const current = () => this.#connection === connection;
    const replaced = () => this.#replaced === connection;
    /** @type {T.ConnectionEvents} */
    const on = {
      event: (event) => {
        if (current() && event.type === "session.created") {
          opened = true;
          // A transport that failed while a later one worked would only delay each resume.
          if (microphone) this.#transports = transports.slice(choice);
          this.#open(transport, event.session);
        }
        if (current() || replaced()) this.#conversation.hear(event);
      },
      face: (stream) => current() && this.#emit("face", stream),
      lost: () => current() && fail(),
      ended: (ending) =>
        (current() || (replaced() && ending.reason !== "moved")) && this.#end(ending),
    };
    /** @type {T.Connection} */
    let connection;
    try {
      connection = new CONNECTIONS[transport](
        /** @type {T.Ticket} */ (this.#ticket),
        microphone,
        on,
      );
    } catch (error) {
      // A browser can have WebRTC turned off.
      if (choice + 1 === transports.length) throw error;
      return fail();
    }
    this.#connection = connection;
    this.#after(OPEN_TIMEOUT_MS, fail);
  }

  /** @param {T.Transport} transport @param {any} session */
  #open(transport, session) {
    this.#dropReplaced();
    [this.id, this.transport] = [session.id, transport];
    // A call that fails as soon as it is back must not be retried for ever.
    this.#after(STEADY_MS, () => ([this.#lostAt, this.#tries] = [null, 0]));
    this.#connection?.start(session);
    this.#conversation.connected(this.#ticket?.channel === "text");
    this.#setState("live");
  }

  #lose() {
    this.#connection?.interrupt();
    this.#dropReplaced();
    this.#disconnect();
    this.#lostAt ??= performance.now();
    if (!this.id) return this.#end({ reason: "The server did not take the call.", failed: true });
    if (performance.now() - this.#lostAt > PATIENCE_MS) {
      const reason = "The connection was lost, and the call could not be resumed.";
      return this.#end({ reason, failed: true });
    }
    this.#after(Math.min(4000, 200 * 2 ** this.#tries++), () => this.#connect());
    this.#setState("reconnecting");
  }

  #disconnect() {
    const connection = this.#connection;
    this.#connection = null;
    clearTimeout(this.#timer);
    connection?.close();
    if (!this.#replaced) this.#conversation.disconnected();
    this.#emit("face", null);
  }

  #dropReplaced() {
    if (!this.#replaced) return;
    this.#replaced.close();
    this.#replaced = null;
    this.#conversation.disconnected();
  }

  /** @param {T.Ending} ending */
  #end(ending) {
    if (this.#isOver()) return;
    this.state = "ended";
    removeEventListener("pagehide", this.#leave);
    this.#conversation.ended();
    this.#dropReplaced();
    this.#disconnect();
    this.#closeMicrophone();
    this.#emit("state", "ended");
    this.#emit("ended", ending);
  }

  /** @param {T.State} state */
  #setState(state) {
    if (this.state === state || this.#isOver()) return;
    this.state = state;
    this.#emit("state", state);
  }

  /** @param {number} ms @param {() => void} act */
  #after(ms, act) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, ms);
  }

  /** @template {keyof T.CallEvents} K @param {K} name @param {T.CallEvents[K]} detail */
  #emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
