// The text being edited, and the stored draft that it began from. It emits "change".

import { get, path, post, request } from "../api.js";

const PAUSE_MS = 150;
const REVIEW_PAUSE_MS = 700;
const RETRY_MS = 2000;
const MAX_UNDO = 100;
const KEPT = "What you typed is kept in this tab.";

/** The server did not refuse it, so the same request may work later. */
const mayPass = ({ status }) => !status || [401, 429, 502, 503, 504].includes(status);

export class Draft extends EventTarget {
  /** The design review's warnings, which come later than the other problems. */
  advice = [];
  /** Why the last edit could not be made or checked. */
  refusal = null;
  /** Earlier texts, each with the revision that it came from. */
  history = [];
  /** The texts that Undo has left, until the next edit. */
  future = [];
  /** The last edit, until the server has answered it. Only the server can turn it into text. */
  #unsent = null;
  #working = null;
  #reviewing;
  #retrying;
  #signal;

  static async open(id, signal) {
    const draft = new Draft();
    draft.#signal = signal;
    draft.#adopt(await get(path`/studio/api/agents/${id}`));
    return draft;
  }

  get dirty() {
    return this.text !== this.stored.reading.text || Boolean(this.#unsent?.edit);
  }

  get problems() {
    return [...this.reading.problems, ...this.advice];
  }

  /** Picks up whatever this tab left unsaved, with the revision that it came from. */
  async recover() {
    const kept = JSON.parse(sessionStorage.getItem(this.stored.id));
    if (kept && (kept.edit || kept.text !== this.text)) {
      this.checkpoint();
      Object.assign(this, { text: kept.text, revision: kept.revision });
      await this.#check({ text: kept.text, edit: kept.edit });
    } else {
      this.#keep();
      this.#review();
    }
  }

  /** For a key that cannot edit, and so has only the stored draft. */
  reviewStored() {
    this.#review(() => get(path`/studio/api/agents/${this.stored.id}/review`));
  }

  checkpoint(text = this.text) {
    this.history = [...this.history, { text, revision: this.revision }].slice(-MAX_UNDO);
    this.future = [];
  }

  undo() {
    return this.#travel("history", "future");
  }

  redo() {
    return this.#travel("future", "history");
  }

  async #travel(from, to) {
    await this.settled();
    if (!this[from].length) return;
    const { text, revision } = this[from].pop();
    this[to].push({ text: this.text, revision: this.revision });
    this.revision = text === this.stored.reading.text ? this.stored.revision : revision;
    await this.write(text);
  }

  write(text) {
    this.text = text;
    return this.#check({ text });
  }

  /** A form makes each of its edits to the text that it opened on, so the last one is enough. */
  edit(base, edit) {
    return this.#check({ text: base, edit });
  }

  async change(edit) {
    await this.settled();
    // Going on would drop the edit that was refused, with no word of it.
    if (this.refusal) throw new Error(this.refusal);
    const before = this.text;
    await this.edit(before, edit);
    if (this.refusal) {
      // A click is not kept for later, since no form would show that it is waiting.
      const cause = this.refusal.replace(` ${KEPT}`, "");
      [this.#unsent, this.refusal] = [null, null];
      this.#keep();
      this.#announce();
      throw new Error(cause);
    }
    this.checkpoint(before);
    this.#announce();
  }

  /** Throws while an edit cannot reach the server, so that nothing closes the form that has it. */
  async settled() {
    await this.#send();
    if (this.#unsent) throw new Error(this.refusal);
  }

  /** `over` is the revision to replace, which is a newer one once the editor has seen it. */
  async save(over = this.revision) {
    const { text } = this;
    const stored = await request("PUT", path`/studio/api/agents/${this.stored.id}`, {
      text,
      revision: over,
    });
    this.#follow(stored.revision);
    // Whatever was typed meanwhile stays.
    this.#adopt(stored, this.text !== text || this.#unsent !== null);
    this.#keep();
  }

  async rollBack(version, over = this.revision) {
    const address = path`/v1/agents/${this.stored.id}/versions/${version}/rollback`;
    this.#follow((await post(address, { revision: over })).revision);
    await this.reload();
  }

  /** Takes the stored draft in place of the text, which Undo can bring back. */
  async reload() {
    await this.settled();
    const stored = await get(path`/studio/api/agents/${this.stored.id}`);
    if (stored.reading.text !== this.text) this.checkpoint();
    this.#adopt(stored);
    this.#keep();
    this.#review();
  }

  /** Learns what others have published or rolled back, and leaves the text as it is. */
  async checkLive() {
    const { stored } = this;
    const now = await get(path`/v1/agents/${stored.id}`);
    if (this.stored !== stored || now.published_version === stored.published_version) return now;
    const { name, published_version, published, reading } = await get(
      path`/studio/api/agents/${stored.id}`,
    );
    const same = published && reading.text === stored.reading.text;
    Object.assign(stored, { name, published_version, published: same });
    this.#announce();
    return now;
  }

  /** A revision that this editor made is no conflict for the texts that led up to it. */
  #follow(revision) {
    for (const earlier of [...this.history, ...this.future])
      if (earlier.revision === this.revision) earlier.revision = revision;
    this.revision = revision;
  }

  #adopt(stored, keepText = false) {
    Object.assign(this, { stored, revision: stored.revision });
    if (!keepText) this.#show(stored.reading);
    this.#announce();
  }

  #show(reading) {
    Object.assign(this, { reading, text: reading.text, refusal: null });
    this.graph = reading.graph ?? this.graph;
  }

  #check(ask) {
    this.#unsent = ask;
    this.#keep();
    this.#announce();
    return this.#send();
  }

  #send() {
    clearTimeout(this.#retrying);
    return this.#unsent && !this.#signal.aborted && (this.#working ??= this.#work());
  }

  async #work() {
    while (this.#unsent) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      const ask = this.#unsent;
      try {
        const { id, name } = this.stored;
        const reading = await post("/studio/api/check", { ...ask, name, agent_id: id });
        if (ask === this.#unsent) this.#show(reading);
      } catch (error) {
        this.refusal = error.message;
        if (mayPass(error)) {
          this.refusal += ` ${KEPT}`;
          this.#retrying = setTimeout(() => this.#send(), RETRY_MS);
          break;
        }
      }
      if (ask === this.#unsent) this.#unsent = null;
    }
    this.#working = null;
    if (!this.reading.saveable) this.advice = [];
    this.#keep();
    this.#announce();
    this.#review();
  }

  #review(ask = (source) => post("/studio/api/review", source)) {
    clearTimeout(this.#reviewing);
    this.#reviewing = setTimeout(async () => {
      const {
        text,
        stored: { name },
      } = this;
      if (!this.reading.saveable || this.#unsent || this.#signal.aborted) return;
      const advice = await ask({ text, name }).catch((error) => [
        { level: "warning", place: [], message: `The design was not reviewed. ${error.message}` },
      ]);
      if (text !== this.text) return;
      this.advice = advice;
      this.#announce();
    }, REVIEW_PAUSE_MS);
  }

  #keep() {
    if (this.#signal.aborted) return; // Another page may be editing this agent by now.
    const kept = { text: this.text, revision: this.revision, ...this.#unsent };
    if (this.dirty) sessionStorage.setItem(this.stored.id, JSON.stringify(kept));
    else sessionStorage.removeItem(this.stored.id);
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}
