// A call over the Realtime WebSocket. Audio travels in its events, so the page plays it.

/** @import * as T from "./types.js" */
/** @import { Microphone } from "./microphone.js" */

import { RATE } from "./microphone.js";
import { Player } from "./player.js";

const MAX_UNSENT_BYTES = 1_000_000;
const [NORMAL, BROKE_A_LIMIT, TOO_LARGE] = [1000, 1008, 1009];

/** @param {number} code @param {string} reason @param {T.ConnectionEvents} on */
export function onClose(code, reason, on) {
  if (![NORMAL, BROKE_A_LIMIT, TOO_LARGE].includes(code)) on.lost();
  else on.ended({ reason, failed: code !== NORMAL });
}

/** @implements {T.Connection} */
export class SocketConnection {
  #socket;
  #microphone;
  #player;
  #on;
  #started = false;
  /** @type {any} */
  #format;

  /** @param {T.Ticket} ticket @param {Microphone | null} microphone @param {T.ConnectionEvents} on */
  constructor({ server_url, session_id, participant_token: token }, microphone, on) {
    this.#microphone = microphone;
    this.#on = on;
    this.#player = microphone && new Player(microphone.context);
    const address = new URL(server_url);
    address.searchParams.set("agent_session_id", session_id);
    this.#socket = new WebSocket(
      address,
      token && ["realtime", `openai-insecure-api-key.${token}`],
    );
    this.#socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    this.#socket.onclose = ({ code, reason }) => onClose(code, reason, on);
    microphone?.capture().then(
      ({ port }) => (port.onmessage = ({ data }) => this.#append(data)),
      (error) => on.ended({ reason: `Audio cannot be sent: ${error.message}`, failed: true }),
    );
  }

  /** @param {T.ProtocolEvent} event */
  send(event) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(event));
  }

  /** @param {any} session */
  start({ audio }) {
    const format = { type: "audio/pcm", rate: RATE };
    const turn_detection = audio.input.turn_detection ?? { type: "server_vad" };
    const session = this.#microphone
      ? {
          output_modalities: ["audio"],
          audio: { input: { format, turn_detection }, output: { format } },
        }
      : { output_modalities: ["text"] };
    this.send({ type: "session.update", session: { type: "realtime", ...session } });
    this.#started = true;
  }

  interrupt() {
    for (const [item_id, audio_end_ms] of this.#player?.flush() ?? []) {
      this.send({ type: "conversation.item.truncate", item_id, content_index: 0, audio_end_ms });
    }
  }

  close() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close(NORMAL);
  }

  /** Audio may follow the `session.update` that names its format, and never precede it.
   * @param {Int16Array} samples */
  #append(samples) {
    if (!this.#started) return;
    // The network has gone without saying so.
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) return this.#on.lost();
    const audio = btoa(String.fromCharCode(...new Uint8Array(samples.buffer)));
    this.send({ type: "input_audio_buffer.append", audio });
  }

  /** @param {T.ProtocolEvent} event */
  #hear(event) {
    const { type, item } = event;
    if (type === "response.output_audio.delta") {
      return this.#player?.play(event.item_id, event.delta, this.#format);
    }
    if (type === "response.created") this.#format = event.response.audio?.output.format;
    if (type === "input_audio_buffer.speech_started") this.interrupt();
    if (type === "conversation.item.done" && item.status === "completed") {
      this.#player?.finish(item.id);
    }
    this.#on.event(event);
  }
}
