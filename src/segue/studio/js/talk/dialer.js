// Offers a call in a side column, and follows it on the graph.

import { Call } from "/web/client/index.js";
import { post } from "../api.js";
import { badge, button, empty, field, notice } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { askBeforeLeaving } from "./leaving.js";
import { CallPanel } from "./panel.js";

function objectIn(input, name) {
  try {
    const value = JSON.parse(input.value.trim() || "{}");
    if (value?.constructor === Object) return value;
  } catch (error) {
    throw new Error(`${name} is not valid JSON: ${error.message}`);
  }
  throw new Error(`${name} should be a JSON object, such as {"plan": "gold"}.`);
}

/**
 * `page` has the `agent`'s id, its `version`, a `signal`, `graph()`, and `note()` for the offer.
 * It may have `before()`, which a call waits for, `offered()`, `dialed(graph)` and `reached(node)`.
 */
export function dialer(side, canvas, page) {
  const { agent, version, signal } = page;
  const where = h(".corner.where", { role: "status" });
  const visited = new Set();
  let graph = page.graph();
  const json = (placeholder) => h("textarea.mono", { rows: 2, spellcheck: "false", placeholder });
  const vars = json(JSON.stringify(Object.fromEntries(graph.vars.map((name) => [name, ""]))));
  const userdata = json("{}");
  const failure = h("div");
  let call;

  function moved({ model, handoff }) {
    const stage = handoff?.active_node_id ?? graph.nodes[0].name;
    const node = model === graph.name ? stage : `agent:${model}`;
    canvas.flag("speaking", [node]);
    page.reached?.(node);
    canvas.reveal(node);
    fill(where, badge(model === graph.name ? `In ${stage}` : `In ${model}: ${stage}`, "accent"));
  }

  function crossed({ from_node_id: from }) {
    canvas.flag("visited", visited.add(from));
  }

  function dial(voice) {
    const asked = { vars: objectIn(vars, "vars"), userdata: objectIn(userdata, "userdata") };
    let panel;
    async function ticket() {
      await page.before?.();
      const body = { agent_id: agent, agent_version: version, ...asked };
      const dialed = await post("/studio/api/dial", body);
      if (call !== attempt || attempt.state === "ended") return dialed;
      graph = dialed.graph; // The draft may have been saved since this page was drawn.
      page.dialed?.(graph);
      const spoken = voice && dialed.channel !== "text";
      panel = new CallPanel(attempt, agent, spoken, { moved, crossed, again: offer });
      fill(side, panel.parts);
      if (!spoken) panel.input.focus();
      return { ...dialed, server_url: `${location.origin.replace("http", "ws")}/v1/realtime` };
    }
    call?.hangUp();
    // Only a face needs WebRTC, and the socket gets through any proxy that Studio itself does.
    const transports = ({ channel }) => [...(channel === "video" ? ["webrtc"] : []), "websocket"];
    const attempt = (call = new Call({ ticket, voice, transports }));
    call.on("ended", ({ reason, failed }) => {
      if (failed && !panel) fill(failure, notice("bad", reason));
    });
  }

  function offer() {
    graph = page.graph();
    const start = (spoken) => () => {
      try {
        dial(spoken);
      } catch (error) {
        fill(failure, notice("bad", error.message));
      }
    };
    const voice = graph.channel !== "text";
    fill(failure, page.note());
    visited.clear();
    for (const name of ["visited", "speaking"]) canvas.flag(name, []);
    fill(where);
    fill(
      side,
      h(
        ".dialer.stack",
        empty(
          voice ? "mic" : "keyboard",
          `Call ${graph.name}`,
          "Be the caller. The active stage lights up as you go.",
          voice && button("Use the microphone", start(true), { kind: "primary", glyph: "mic" }),
          button("Use the keyboard", start(false), {
            kind: !voice && "primary",
            glyph: "keyboard",
          }),
        ),
        failure,
        h(
          "details.more",
          { open: graph.vars.length > 0 },
          h("summary", "Starting values"),
          h(".stack", field("vars", vars), field("userdata", userdata)),
        ),
      ),
    );
    page.offered?.();
    side.querySelector("button").focus();
  }

  const hangUp = () => call?.hangUp();
  askBeforeLeaving(
    {
      inCall: () => Boolean(call?.id) && call.state !== "ended",
      hangUp,
      stay: () => (document.querySelector(".top-bar select").value = agent),
    },
    signal,
  );
  signal.addEventListener("abort", hangUp);
  canvas.element.append(where);
  return { offer, hangUp };
}
