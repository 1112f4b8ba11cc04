// Plays the audio of a socket's events, and knows how much of each message was heard.

import { RATE } from "./microphone.js";

const LEAD_S = 0.08;

// A greeting can begin in the agent's own format, before the server has heard which one is wanted.
/** @type {Record<string, (byte: number) => number>} */
export const G711 = {
  "audio/pcmu"(byte) {
    const size = ((((~byte & 15) << 3) + 132) << ((~byte >> 4) & 7)) - 132;
    return byte & 128 ? size : -size;
  },
  "audio/pcma"(byte) {
    const [step, segment] = [(byte ^ 85) & 15, ((byte ^ 85) >> 4) & 7];
    const size = segment ? ((step << 4) + 264) << (segment - 1) : (step << 4) + 8;
    return byte & 128 ? size : -size;
  },
};

export class Player {
  #context;
  /** @type {Set<{id: string, source: AudioBufferSourceNode, start: number, seconds: number, offset: number}>} */
  #playing = new Set();
  #endsAt = 0;
  /** @type {{id: string, seconds: number} | null} */
  #item = null;
  /** @type {Set<string>} */
  #cut = new Set();

  /** @param {AudioContext} context */
  constructor(context) {
    this.#context = context;
  }

  /** @param {string} id @param {string} base64 @param {{type: string, rate?: number}} format */
  play(id, base64, { type, rate = 8000 }) {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    const samples =
      type in G711 ? Int16Array.from(bytes, G711[type]) : new Int16Array(bytes.buffer);
    if (!samples.length || this.#cut.has(id)) return;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
    buffer.copyToChannel(
      Float32Array.from(samples, (sample) => sample / 32768),
      0,
    );
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    const now = this.#context.currentTime;
    const start = this.#endsAt > now ? this.#endsAt : Math.round((now + LEAD_S) * RATE) / RATE;
    if (this.#item?.id !== id) this.#item = { id, seconds: 0 };
    const piece = { id, source, start, seconds: buffer.duration, offset: this.#item.seconds };
    source.onended = () => this.#playing.delete(piece);
    source.connect(this.#context.destination);
    source.start(start);
    this.#playing.add(piece);
    this.#endsAt = start + piece.seconds;
    this.#item.seconds += piece.seconds;
  }

  /** The server has sent all of this message. @param {string} id */
  finish(id) {
    if (this.#item?.id === id) this.#item = null;
  }

  /** Stops at once. For each message that was cut short, gives how many milliseconds were heard. */
  flush() {
    /** @type {Map<string, number>} */
    const heard = new Map();
    for (const { id, source, start, seconds, offset } of this.#playing) {
      const played = Math.max(0, this.#context.currentTime - start);
      if (played < seconds && !heard.has(id)) heard.set(id, Math.round((offset + played) * 1000));
      source.stop();
    }
    // The server pauses when the caller begins, so all that it had sent may have been played.
    const last = this.#item;
    if (last && !heard.has(last.id)) heard.set(last.id, Math.round(last.seconds * 1000));
    this.#cut = new Set([...this.#cut, ...heard.keys()]);
    this.#item = null;
    this.#playing.clear();
    this.#endsAt = 0;
    return heard;
  }
}
