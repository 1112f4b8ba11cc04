import { get, link, path, session } from "../api.js";
import { drawStages, stageCanvas } from "../graph/stages.js";
import { empty, notice, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { dialer } from "./dialer.js";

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
  const side = h(".side.call");
  const picker = select(
    [["draft", "The draft"], ...(live ? [["live", `Version ${live} (live)`]] : [])],
    {
      "aria-label": "Version",
      value: version === "draft" ? "draft" : "live",
      onchange: ({ target }) =>
        (location.hash = link("talk", { agent: agent.id, version: target.value })),
    },
  );
  const note = () =>
    version === "draft" &&
    sessionStorage.getItem(agent.id) &&
    notice(
      "warn",
      "Your unsaved edits are not part of this call. ",
      h("a", { href: link("flow", { agent: agent.id }) }, "Save the draft"),
      " to try them.",
    );
  function show(newest, inCall) {
    picker.disabled = inCall;
    drawStages(canvas, (graph = newest));
    canvas.mark({});
  }
  canvas.element.classList.add("following");
  dialer(side, canvas, {
    agent: agent.id,
    version,
    signal,
    note,
    graph: () => graph,
    offered: () => show(graph, false),
    dialed: (newest) => show(newest, true),
    reached: (node) => canvas.mark({ node }),
  }).offer();
  return h(
    ".workspace",
    h(".toolbar", h("h1.clip.grow", agent.name), picker),
    h(".split", h(".stage-area", canvas.element), side),
  );
}
