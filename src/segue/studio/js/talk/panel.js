// The side of the Talk page that holds one call: its state, its transcript and its controls.

import { link } from "../api.js";
import { badge, button, notice } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { remark } from "../ui/pieces.js";
import { Transcript } from "./transcript.js";

const STATES = {
  connecting: ["Connecting", "warn"],
  live: ["Live", "live"],
  reconnecting: ["Reconnecting", "warn"],
  ended: ["Ended"],
};
const METER_MS = 50;

export class CallPanel {
  #state = h("div", { role: "status" }, badge(...STATES.connecting));
  #buttons = h(".row");
  #footer = h("footer");
  #face = h("video.face", { hidden: true, autoplay: true, playsinline: true });
  #meter;
  #resumed = false;

  /** `on` has moved(session), crossed(handoff), and again() for a new call. */
  constructor(call, agent, spoken, on) {
    Object.assign(this, { call, agent, on, transcript: new Transcript(call) });
    call.on("state", (state) => this.#show(state));
    call.on("event", (event) => this.#follow(event));
    call.on("ended", (ending) => this.#end(ending));
    call.on("face", (stream) =>
      Object.assign(this.#face, { srcObject: stream, hidden: !stream, muted: true }),
    );
    this.#face.ariaLabel = "The agent's face";
    fill(
      this.#buttons,
      spoken && this.#microphone(),
      button("Hang up", () => call.hangUp(), { kind: "danger" }),
    );
    this.input = h("input", {
      "aria-label": "Message",
      placeholder: "Type as the caller",
      autocomplete: "off",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      const text = this.input.value.trim();
      if (text) call.write(text);
      this.input.value = "";
    };
    fill(
      this.#footer,
      h("form.row.grow", { onsubmit }, this.input, h("button.button.primary", "Send")),
    );
    this.parts = [
      h("header.row", this.#state, h(".grow"), this.#buttons),
      this.#face,
      this.transcript.element,
      this.#footer,
    ];
  }

  #microphone() {
    const level = h(".level", { "aria-hidden": "true" });
    const measure = () => level.style.setProperty("--level", Math.sqrt(this.call.level));
    this.#meter = setInterval(measure, METER_MS);
    const toggle = () => (mute.ariaPressed = String((this.call.muted = !this.call.muted)));
    const mute = button("Mute", toggle, { glyph: "mic", "aria-pressed": "false" });
    return [level, mute];
  }

  #show(state) {
    fill(this.#state, badge(...STATES[state]));
    this.#resumed ||= state === "reconnecting";
    if (state === "live" && this.#resumed)
      this.transcript.add(remark("The connection dropped, and the call was resumed."));
  }

  #follow(event) {
    // A resumed call names its stage only in the update that follows.
    if (event.session && (event.session.handoff || !this.#resumed)) this.on.moved(event.session);
    if (event.type === "session.handoff.completed") this.on.crossed(event);
  }

  #end({ reason, failed }) {
    const { id } = this.call;
    const again = button("New call", this.on.again, { kind: "primary" });
    const over =
      reason === "hung_up" ? "You hung up." : `The call is over${reason && `: ${words(reason)}`}.`;
    clearInterval(this.#meter);
    this.transcript.add(failed ? notice("bad", reason) : remark(over));
    fill(this.#buttons);
    fill(
      this.#footer,
      id && h("a.button", { href: link("call", { id, agent: this.agent }) }, "Open the timeline"),
      again,
    );
    again.focus();
  }
}
