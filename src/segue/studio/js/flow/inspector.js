// The side panel: the form for whatever is selected, or a summary where there can be no form.

import { link, path, post, request, session } from "../api.js";
import { endingOf } from "../graph/stages.js";
import { button, download, facts, field, notice } from "../ui/controls.js";
import { ask, confirmed } from "../ui/dialogs.js";
import { fill, h } from "../ui/dom.js";
import { FORMATS } from "../ui/format.js";
import { agentPanel, routePanel, stagePanel } from "./panels.js";
import { fieldTitle } from "./parts/data.js";
import { section } from "./parts/lists.js";
import { partPanel } from "./parts/panel.js";
import { valueAt } from "./places.js";
import { arrivalList, routeList } from "./routes.js";

const PANELS = { agent: agentPanel, stage: stagePanel, route: routePanel, part: partPanel };

export const hasForms = ({ reading }) =>
  session.admin && reading.format === "native" && !("subagents" in reading.config);

async function copyAsNative({ stored }) {
  const name = h("input", { required: true, autofocus: true, value: `${stored.name}_native` });
  const hint = "The copy is made from the saved draft. This agent stays as it is.";
  const copy = () => post(path`/studio/api/agents/${stored.id}/copy`, { name: name.value });
  const made = await ask("Make a native copy", field("Name", name, hint), "Make the copy", copy);
  if (made) location.hash = link("flow", { agent: made.id });
}

async function deleteAgent({ stored }) {
  const text = "Its draft and all its versions go, and nobody can dial it. Its calls are kept.";
  if (!(await confirmed(`Delete ${stored.name}?`, text, "Delete"))) return;
  await request("DELETE", path`/v1/agents/${stored.id}`);
  sessionStorage.removeItem(stored.id);
  location.hash = link("agents");
}

const prose = (title, texts) =>
  texts.some(Boolean) &&
  section(
    title,
    null,
    texts.map((text) => h("p.prose", text)),
  );

function summaryPanel(context, { stage = null }) {
  const { draft } = context;
  const node = draft.graph.nodes.find(({ name }) => name === stage);
  const { format } = draft.reading;
  const why = !format
    ? "The forms come back once the YAML can be read."
    : format === "native"
      ? "This agent has sub-agents, so it is edited as YAML."
      : `This agent is kept in ${FORMATS[format]}'s format, so it is edited as YAML in that shape.`;
  const body = [
    session.admin &&
      notice(
        "info",
        h("p", why),
        format && button("Make a native copy", () => copyAsNative(draft), { kind: "small" }),
      ),
    facts(
      node
        ? [
            ["Name", node.name],
            ["On arrival", endingOf(node)],
            ["Hooks", node.hooks.join(", ")],
            ["Tools", node.tools.join(", ")],
          ]
        : [
            ["Name", draft.graph.name],
            ["Channel", draft.graph.channel],
            ["Stages", draft.graph.nodes.length],
          ],
    ),
    prose(node ? "Instructions" : "Shared instructions", [(node ?? draft.graph).instructions]),
    prose("Says", (node ?? draft.graph).lines),
    node?.fields.length > 0 &&
      section(
        "Fields",
        null,
        node.fields.map((each) =>
          h("div", h(".row", fieldTitle(each.name, each)), h("p.muted", each.ask)),
        ),
      ),
    routeList(context, node ? "Routes" : "Routes from any stage", () => stage),
    node && arrivalList(context, () => stage),
  ];
  return {
    title: node ? "Stage" : "Agent",
    body,
    mark: () => ({ node: stage }),
    back: node && { kind: "agent" },
  };
}

export class Inspector {
  element = h("aside.inspector", { "aria-label": "Inspector" });
  #refusal = h(".refusal");
  #widen = button(
    "Widen",
    () => (this.#widen.ariaPressed = String(this.element.classList.toggle("wide"))),
    { glyph: "widen", bare: true, kind: "widen", "aria-pressed": "false" },
  );

  constructor(draft, canvas) {
    Object.assign(this, { draft, canvas });
  }

  /** `choose` is asked what to show once the last edit has landed, since that may rename it. */
  open = async (choose = () => ({ kind: "agent" })) => {
    const { draft } = this;
    await draft.settled();
    draft.refusal = null;
    let chosen = choose();
    if (chosen.stage != null && !draft.graph.nodes.some(({ name }) => name === chosen.stage))
      chosen = { kind: "agent" };
    while (chosen.place && valueAt(draft.reading.config, chosen.place) === undefined)
      chosen = chosen.back;
    this.chosen = chosen;
    const context = { draft, open: this.open, leave: this.leave, editable: hasForms(draft) };
    const { title, body, back } = (this.panel = (
      context.editable ? PANELS[chosen.kind] : summaryPanel
    )(context, chosen));
    const hadFocus = this.element.contains(document.activeElement);
    const heading = h("h2.clip.grow", { tabindex: -1 }, title);
    fill(
      this.element,
      h(
        "header.row",
        back && button("Back", () => this.leave(() => back), { glyph: "back", bare: true }),
        heading,
        this.#widen,
      ),
      h(
        ".body.stack",
        this.#refusal,
        body,
        !back &&
          h(
            ".row.wrap",
            button("Download", () => download(`${draft.graph.name}.yaml`, draft.text), {
              glyph: "download",
            }),
            session.admin &&
              button("Delete agent", () => deleteAgent(draft), {
                kind: "danger-quiet",
                glyph: "trash",
              }),
          ),
      ),
    );
    this.refresh();
    this.canvas.revealMarked();
    if (chosen.focus) {
      const first = this.element.querySelector(chosen.focus);
      first?.focus();
      first?.select?.();
    } else if (hadFocus) heading.focus();
    if (back) this.element.scrollIntoView({ block: "nearest" });
  };

  /** Throws while a field holds text that could not be put into the draft. */
  requireValid() {
    const invalid = [...this.element.querySelectorAll("textarea")].find(
      (each) => each.validity.customError,
    );
    if (invalid) throw new Error(invalid.validationMessage);
  }

  /** As `open`, unless that would lose what is typed. */
  leave = async (choose) => {
    this.requireValid();
    await this.open(choose);
  };

  refresh() {
    if (!this.panel) return;
    fill(this.#refusal, this.draft.refusal && notice("bad", this.draft.refusal));
    this.panel.form?.refresh();
    this.panel.refresh?.();
    this.canvas.mark(this.panel.mark());
  }
}
