// What the widget's dialog holds, and the call that it shows.

/** @import * as T from "../client/types.js" */
/** @import { Words } from "./words.js" */

import { Call, PublicKey } from "../client/index.js";
import { Composer } from "./composer.js";
import { bars, button, h, icon } from "./dom.js";
import { Transcript } from "./transcript.js";

const METER_MS = 60;
const NO_HANDLER = "Error: this page cannot run that tool. Go on without it.";

export class Panel {
  #status = h("p", { class: "status" });
  #announcer = h("div", { class: "unseen", "aria-live": "polite" });
  #problem = h("p", { class: "problem", role: "alert" });
  #face = h("video", { class: "face", autoplay: "", playsinline: "", "aria-hidden": "true" });
  #level = bars("level");
  /** @type {T.Channel | null} */
  #channel = null;
  /** @type {Call | null} */
  #call = null;
  /** @type {T.CallEvents["speaker"]} */
  #speaker = null;
  #meter = 0;
  #host;
  #words;
  #key;
  #transcript;
  #composer;
  #start;
  #mute;
  #end;

  /** @param {HTMLElement} host @param {string} title @param {Words} words @param {() => void} close */
  constructor(host, title, words, close) {
    this.#host = host;
    this.#words = words;
    this.#key = new PublicKey(host.dataset.key ?? "");
    this.#transcript = new Transcript(title, words);
    const speak = () => this.#speak();
    const write = (/** @type {string} */ text) => (this.#call ?? this.#dial(false)).write(text);
    this.#composer = new Composer(words, { write, speak });
    this.#start = button("start", words.speak, speak, icon("mic"), words.speak);
    this.#mute = button("round", words.mute, () => this.#toggleMute(), icon("mic"), icon("muted"));
    this.#end = button("end", words.end, () => this.hangUp(), words.end);
    this.#face.muted = true;
    const names = h("div", { class: "names" }, h("h2", {}, title), this.#status);
    const hide = button("round", words.close, close, icon("down"));
    const welcome = h("p", {}, host.dataset.welcome ?? words.welcome);
    this.element = h(
      "div",
      { class: "panel", tabindex: "-1" },
      h("div", { class: "top" }, bars("agent"), names, this.#end, hide),
      h("div", { class: "portrait" }, this.#face),
      h("div", { class: "welcome" }, bars("agent"), welcome, this.#start),
      this.#transcript.element,
      this.#problem,
      h(
        "div",
        { class: "bottom" },
        h("div", { class: "voice" }, this.#mute, this.#level),
        this.#composer.element,
      ),
      this.#announcer,
    );
    this.#draw();
  }

  /** @param {boolean} phone There, a focused field would bring up the keyboard unasked. */
  async opened(phone) {
    (phone ? this.element : this.#composer.field).focus();
    if (this.#channel) return;
    this.#problem.textContent = "";
    try {
      this.#channel = (await this.#key.agent()).channel;
    } catch (error) {
      this.#problem.textContent = this.#explain(error);
    }
    this.#draw();
  }

  hangUp() {
    this.#call?.hangUp();
  }

  async #speak() {
    this.#problem.textContent = "";
    const call = this.#call ?? this.#dial(true);
    await call.startVoice().catch((error) => (this.#problem.textContent = this.#explain(error)));
    this.#draw();
  }

  #toggleMute() {
    if (this.#call) this.#call.muted = !this.#call.muted;
    this.#draw();
  }

  /** @param {boolean} voice */
  #dial(voice) {
    const call = new Call({
      voice,
      ticket: () => this.#key.ticket(),
      transports: this.#host.dataset.transport === "websocket" ? ["websocket"] : undefined,
    });
    call.on("state", (state) => {
      this.#draw();
      if (state !== "ended") this.#announce(this.#status.textContent ?? "");
    });
    call.on("speaker", (speaker) => {
      this.#speaker = speaker;
      this.#draw();
    });
    call.on("face", (stream) => {
      this.#face.srcObject = stream;
      this.#draw();
    });
    call.on("message", (message) => this.#show(message));
    call.on("tool", (tool) => tool.status === "waiting" && this.#run(call, tool));
    call.on("event", (event) => this.#follow(event));
    call.on("ended", (ending) => this.#ended(call, ending));
    [this.#call, this.#problem.textContent] = [call, ""];
    const measure = () => this.#level.style.setProperty("--level", `${Math.sqrt(call.level)}`);
    this.#meter = setInterval(measure, METER_MS);
    this.#draw();
    this.#tellPage("segue-call", call);
    return call;
  }

  /** @param {T.Message} message */
  #show(message) {
    const { role, text, status } = message;
    this.#transcript.show(message);
    if (status === "unsent") this.#composer.restore(text);
    // A screen reader that repeated a spoken reply would talk over it, and into the microphone.
    if (role === "assistant" && status === "done" && !this.#call?.voice) this.#announce(text);
    this.#draw();
  }

  /** @param {T.ProtocolEvent} event */
  #follow({ type, to_node_id: stage }) {
    if (type !== "session.handoff.completed" || this.#host.dataset.handoffs === "hide") return;
    const name = stage.replace(/^.*:/, "").replace(/[_-]+/g, " ");
    this.#transcript.note(name.charAt(0).toUpperCase() + name.slice(1));
  }

  /** The page answers with `respondWith`. If it does not, the caller is not kept waiting.
   * @param {Call} call @param {T.Tool} tool */
  async #run(call, { id, name, arguments: given, problem }) {
    // The tool has run already, and the server refused its result.
    if (problem) return call.answerTool(id, `Error: ${problem}`);
    /** @type {unknown} */
    let result = NO_HANDLER;
    const respondWith = (/** @type {unknown} */ value) => (result = value);
    try {
      this.#tellPage("segue-tool", { name, arguments: JSON.parse(given), respondWith });
      const value = await result;
      call.answerTool(id, typeof value === "string" ? value : JSON.stringify(value ?? null));
    } catch (error) {
      call.answerTool(id, `Error: ${error instanceof Error ? error.message : error}`);
    }
  }

  /** @param {Call} call @param {T.Ending} ending */
  #ended(call, { reason, failed, error }) {
    clearInterval(this.#meter);
    this.#call = null;
    if (failed) this.#problem.textContent = this.#explain(error ?? reason);
    if (call.id) {
      this.#transcript.note(this.#words.ended);
      this.#announce(this.#words.ended);
    }
    this.#draw();
  }

  /** The visitor gets plain words, and the page's author the cause. @param {any} error */
  #explain(error) {
    console.error("Segue:", error.message ?? error);
    if (error.name === "MicrophoneError") return this.#words.noMicrophone;
    if (error.status === 429) return this.#words.busy;
    return error.status < 500 ? this.#words.unavailable : this.#words.failed;
  }

  #draw() {
    const [call, words, speaker] = [this.#call, this.#words, this.#speaker];
    const spoken = Boolean(call?.voice);
    const speaks = this.#channel === "voice" || this.#channel === "video";
    const focused = /** @type {ShadowRoot} */ (this.element.getRootNode()).activeElement;
    const waiting = call?.muted ? words.muted : spoken ? words.listening : words.live;
    const live = speaker ? words[speaker] : waiting;
    const state = call?.state ?? "ended";
    this.#status.textContent = state === "ended" ? "" : state === "live" ? live : words[state];
    Object.assign(this.element.dataset, { state, speaker: speaker ?? "" });
    this.element.classList.toggle("spoken", spoken);
    this.element.classList.toggle("begun", Boolean(call || this.#transcript.element.firstChild));
    this.#face.hidden = !this.#face.srcObject;
    this.#start.hidden = !speaks;
    this.#composer.microphone.hidden = !speaks || spoken;
    this.#end.hidden = !call;
    this.#mute.ariaPressed = String(Boolean(call?.muted));
    // A button that has just been hidden must not take the keyboard away with it.
    if (focused && this.element.contains(focused) && !focused.getClientRects().length) {
      (spoken ? this.#mute : this.element).focus();
    }
  }

  /** @param {string} text */
  #announce(text) {
    this.#announcer.append(h("p", {}, text));
    if (this.#announcer.childElementCount > 3) this.#announcer.firstChild?.remove();
  }

  /** @param {string} name @param {unknown} detail */
  #tellPage(name, detail) {
    this.#host.dispatchEvent(new CustomEvent(name, { detail, bubbles: true }));
  }
}
