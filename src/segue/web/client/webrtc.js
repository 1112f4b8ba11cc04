// A call over WebRTC. Audio and the face travel on tracks, and the server knows what was heard.

/** @import * as T from "./types.js" */
/** @import { Microphone } from "./microphone.js" */

import { onClose } from "./socket.js";

const GATHER_MS = 1000;
/** A browser takes up to half a minute to call a silent connection failed. */
const SILENT_MS = 4000;

/** @implements {T.Connection} */
export class WebRtcConnection {
  #peer;
  #channel;
  #on;
  #loudspeaker = Object.assign(new Audio(), { autoplay: true });
  #closed = new AbortController();
  #parts = "";
  #playing = false;
  #timer = 0;

  /** @param {T.Ticket} ticket @param {Microphone | null} microphone @param {T.ConnectionEvents} on */
  constructor(ticket, microphone, on) {
    const peer = new RTCPeerConnection({
      iceServers: ticket.ice_servers ?? [],
      bundlePolicy: "max-bundle",
    });
    this.#peer = peer;
    this.#on = on;
    peer.addTransceiver(microphone?.track ?? "audio");
    if (ticket.channel === "video") peer.addTransceiver("video", { direction: "recvonly" });
    peer.ontrack = ({ track }) => {
      if (track.kind === "audio") this.#loudspeaker.srcObject = new MediaStream([track]);
      else track.onunmute = () => ((track.onunmute = null), on.face(new MediaStream([track])));
    };
    peer.oniceconnectionstatechange = () => this.#watch();
    peer.onconnectionstatechange = () => peer.connectionState === "failed" && on.lost();
    this.#channel = peer.createDataChannel("oai-events");
    this.#channel.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    this.#channel.onclose = () => on.lost();
    this.#negotiate(ticket).catch(() => on.lost());
  }

  /** @param {T.ProtocolEvent} event */
  send(event) {
    if (this.#channel.readyState !== "open") return;
    const text = JSON.stringify(event);
    const limit = this.#peer.sctp?.maxMessageSize ?? Infinity;
    if (new Blob([text]).size <= limit) return this.#channel.send(text);
    const message = `The event is larger than the data channel's limit of ${limit} bytes.`;
    const error = { code: "event_too_large", message, event_id: event.event_id };
    queueMicrotask(() => this.#on.event({ type: "error", error }));
  }

  /** @param {any} session */
  start({ audio }) {
    const input = { turn_detection: audio.input.turn_detection ?? { type: "server_vad" } };
    const session = { type: "realtime", output_modalities: ["audio"], audio: { input } };
    this.send({ type: "session.update", session });
  }

  interrupt() {
    if (this.#playing) this.send({ type: "output_audio_buffer.clear" });
  }

  close() {
    clearTimeout(this.#timer);
    this.#closed.abort();
    this.#peer.close();
    this.#loudspeaker.srcObject = null;
  }

  /** @param {T.Ticket} ticket */
  async #negotiate({ server_url, session_id, participant_token: token }) {
    const peer = this.#peer;
    await peer.setLocalDescription();
    // No candidate can follow the offer. The server also finds a client by the checks it sends.
    await new Promise((resolve) => {
      peer.onicecandidate = ({ candidate }) => candidate ?? resolve(null);
      setTimeout(resolve, peer.iceGatheringState === "complete" ? 0 : GATHER_MS);
    });
    const address = new URL(`${server_url.replace(/^ws/, "http")}/calls`);
    address.searchParams.set("agent_session_id", session_id);
    const reply = await fetch(address, {
      method: "POST",
      headers: {
        "content-type": "application/sdp",
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body: peer.localDescription?.sdp,
      signal: this.#closed.signal,
    });
    if (!reply.ok) throw new Error(`The offer was answered with ${reply.status}.`);
    await peer.setRemoteDescription({ type: "answer", sdp: await reply.text() });
    this.#watch();
  }

  #watch() {
    clearTimeout(this.#timer);
    if (["connected", "completed", "closed"].includes(this.#peer.iceConnectionState)) return;
    this.#timer = setTimeout(this.#on.lost, SILENT_MS);
  }

  /** @param {T.ProtocolEvent} event @returns {void} */
  #hear(event) {
    const { type } = event;
    if (type === "session.closed") return onClose(event.code, event.reason, this.#on);
    if (type.startsWith("output_audio_buffer.")) this.#playing = type.endsWith(".started");
    if (type !== "event.part") return this.#on.event(event);
    this.#parts += event.data;
    if (!event.last) return;
    const whole = JSON.parse(this.#parts);
    this.#parts = "";
    this.#hear(whole);
  }
}
