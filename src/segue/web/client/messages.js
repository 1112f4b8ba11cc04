// The transcript, and who is speaking, from the server's events.

/** @import * as T from "./types.js" */

export class Messages {
  /** @type {Map<string, T.Message>} */
  #all = new Map();
  #speaking = { user: false, assistant: false };
  #emit;

  /** @param {T.Emit} emit */
  constructor(emit) {
    this.#emit = emit;
  }

  /** @param {T.Message} message */
  add(message) {
    this.#all.set(message.id, message);
    this.#emit("message", message);
  }

  /** @param {string} id @param {Partial<T.Message>} changes */
  change(id, changes) {
    const message = this.#all.get(id);
    if (message) this.add({ ...message, ...changes });
  }

  /** @param {T.ProtocolEvent} event */
  hear(event) {
    const { item, item_id: id } = event;
    switch (event.type) {
      case "input_audio_buffer.speech_started":
        this.#speak({ user: true });
        return this.add({ id, role: "user", text: "", status: "streaming" });
      case "input_audio_buffer.speech_stopped":
        return this.#speak({ user: false });
      case "response.content_part.added":
        return this.#speak({ assistant: event.part.type === "audio" });
      case "response.done":
        return this.#speak({ assistant: false });
      case "conversation.item.added":
      case "conversation.item.done":
        return item.type === "message" && item.role !== "system" && this.#item(item);
      case "conversation.item.input_audio_transcription.delta":
      case "response.output_audio_transcript.delta":
      case "response.output_text.delta":
        return this.change(id, { text: this.#all.get(id)?.text + event.delta });
      case "conversation.item.input_audio_transcription.completed":
        return this.change(id, { text: event.transcript, status: "done" });
      case "conversation.item.input_audio_transcription.failed":
      case "conversation.item.truncated":
        return this.change(id, { status: "cut" });
      case "conversation.item.deleted":
        return this.change(id, { status: "deleted" });
    }
  }

  cutOff() {
    for (const { id, status } of this.#all.values()) {
      if (status === "streaming") this.change(id, { status: "cut" });
    }
    this.#speak({ user: false, assistant: false });
  }

  /** @param {{id: string, role: T.Message["role"], status: string, content: any[]}} item */
  #item({ id, role, status, content }) {
    const known = this.#all.get(id);
    const spoken = content.some(({ type }) => type.endsWith("audio"));
    // The words of a spoken turn follow it, and may have begun to come already.
    if (role === "user" && known) return;
    const text = content.map((part) => part.text ?? part.transcript ?? "").join("");
    const open = status === "in_progress" || (role === "user" && spoken && !text);
    const cut = status === "incomplete" || known?.status === "cut";
    this.add({ id, role, text, status: open ? "streaming" : cut ? "cut" : "done" });
  }

  /** @param {{user?: boolean, assistant?: boolean}} changes */
  #speak(changes) {
    const before = this.#speaker();
    Object.assign(this.#speaking, changes);
    if (this.#speaker() !== before) this.#emit("speaker", this.#speaker());
  }

  #speaker() {
    return this.#speaking.user ? "user" : this.#speaking.assistant ? "assistant" : null;
  }
}
