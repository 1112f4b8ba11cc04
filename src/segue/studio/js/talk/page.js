import { Call } from "/web/client/index.js";
import { get, link, path, post, session } from "../api.js";
import { drawStages, stageCanvas } from "../graph/stages.js";
import { badge, button, empty, field, notice, select } from "../ui/controls.js";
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

export async function talkPage({ agent, params, signal }) {
  if (!session.admin)
    return empty(
      "mic",
      "Calling needs an admin key",
      "You signed in with a key that can only read.",
    );
  const live = agent.published_version;
  const version = params.version === "live" && live ? live : "draft";
  let { graph } =
    version === "draft"
      ? (await get(path`/studio/api/agents/${agent.id}`)).reading
      : await get(path`/studio/api/agents/${agent.id}/versions/${version}`);

  const canvas = stageCanvas();
  const where = h(".corner", { role: "status" });
  const side = h(".side.call");
  const json = (placeholder) => h("textarea.mono", { rows: 2, spellcheck: "false", placeholder });
  const vars = json(JSON.stringify(Object.fromEntries(graph.vars.map((name) => [name, ""]))));
  const userdata = json("{}");
  const failure = h("div");
  let call;

  function moved({ model, handoff }) {
    const stage = handoff?.active_node_id ?? graph.nodes[0].name;
    const node = model === graph.name ? stage : `agent:${model}`;
    canvas.mark({ node });
    canvas.reveal(node);
    fill(where, badge(model === graph.name ? `In ${stage}` : `In ${model}: ${stage}`, "accent"));
  }

  function crossed({ from_node_id: from }) {
    canvas.element.querySelector(`[data-node="${CSS.escape(from)}"]`)?.classList.add("visited");
  }

  function dial(voice) {
    const asked = { vars: objectIn(vars, "vars"), userdata: objectIn(userdata, "userdata") };
    let panel;
    async function ticket() {
      const body = { agent_id: agent.id, agent_version: version, ...asked };
      const dialed = await post("/studio/api/dial", body);
      if (call !== attempt || attempt.state === "ended") return dialed;
      graph = dialed.graph; // The draft may have been saved since this page was drawn.
      drawStages(canvas, graph);
      const spoken = voice && dialed.channel !== "text";
      panel = new CallPanel(attempt, agent.id, spoken, { moved, crossed, again: offer });
      fill(side, panel.parts);
      picker.disabled = true;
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
    const start = (spoken) => () => {
      try {
        dial(spoken);
      } catch (error) {
        fill(failure, notice("bad", error.message));
      }
    };
    const voice = graph.channel !== "text";
    const unsaved = version === "draft" && sessionStorage.getItem(agent.id);
    fill(
      failure,
      unsaved &&
        notice(
          "warn",
          "Your unsaved edits are not part of this call. ",
          h("a", { href: link("flow", { agent: agent.id }) }, "Save the draft"),
          " to try them.",
        ),
    );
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
    picker.disabled = false;
    drawStages(canvas, graph);
    canvas.mark({});
    side.querySelector("button").focus();
  }

  const picker = select(
    [["draft", "The draft"], ...(live ? [["live", `Version ${live} (live)`]] : [])],
    {
      "aria-label": "Version",
      value: version === "draft" ? "draft" : "live",
      onchange: ({ target }) =>
        (location.hash = link("talk", { agent: agent.id, version: target.value })),
    },
  );
  askBeforeLeaving(
    {
      inCall: () => Boolean(call?.id) && call.state !== "ended",
      hangUp: () => call.hangUp(),
      stay: () => (document.querySelector(".top-bar select").value = agent.id),
    },
    signal,
  );
  signal.addEventListener("abort", () => call?.hangUp());
  canvas.element.classList.add("following");
  canvas.element.append(where);
  offer();
  return h(
    ".workspace",
    h(".toolbar", h("h1.clip.grow", agent.name), picker),
    h(".split", h(".stage-area", canvas.element), side),
  );
}
