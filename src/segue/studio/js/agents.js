import { get, link, listAgents, path, post, session } from "./api.js";
import { attempt, badge, button, empty, field, select, toast } from "./ui/controls.js";
import { ask, dialog } from "./ui/dialogs.js";
import { h } from "./ui/dom.js";
import { upload } from "./ui/files.js";
import { FORMATS, moment } from "./ui/format.js";
import { icon } from "./ui/icons.js";

const STARTER = `
instructions: You answer the phone. Reply in one or two short sentences.
greeting: Hello, how can I help?
stages:
  welcome:
    instructions: Find out what the caller needs.
`;

/** Creates the agent, and those that came with it unless their names are taken. */
async function create({ text, name, others = [] }) {
  const made = await post("/studio/api/agents", { text, name });
  const taken = new Set((await listAgents()).map((each) => each.name));
  for (const other of others) {
    await attempt(async () => {
      if (taken.has(other.name))
        return toast(`${other.name} exists, and was kept as it is.`, "warn");
      await post("/studio/api/agents", other);
      toast(`${other.name} was added as a draft. Publish it first.`);
    });
  }
  return made;
}

async function startAfresh() {
  const examples = (await get("/studio/api/examples")).map((each) => [each, `The ${each} example`]);
  const name = h("input", { required: true, autofocus: true, maxlength: 200 });
  const from = select([["", "One empty stage"], ...examples]);
  const fields = [
    field("Name", name, "Clients dial it by this name. It starts as a draft."),
    field("Start from", from),
  ];
  const made = await ask("New agent", fields, "Create", async () => {
    const values = { name: name.value.trim() };
    if (!from.value) return create({ text: `name: ${JSON.stringify(values.name)}${STARTER}` });
    const { text, others } = await get(path`/studio/api/examples/${from.value}`);
    const named = await post("/studio/api/check", { text, edit: { kind: "agent", values } });
    return create({ text: named.text, others });
  });
  if (made) location.hash = link("flow", { agent: made.id });
}

const showLosses = ({ vendor, notes }) =>
  dialog(
    `Imported from ${vendor}`,
    (close) => ({
      body: [
        h("p", "Check these before you publish. They are also at the end of the draft's YAML."),
        h(
          "ul.losses",
          notes.map((note) => h("li", note)),
        ),
      ],
      actions: button("Open the draft", () => close(), { kind: "primary" }),
    }),
    "wide",
  );

async function importFile() {
  const accept = ".yaml,.yml,.json,.md,.txt,.pdf";
  const input = h("input", { type: "file", required: true, multiple: true, accept });
  const hint =
    "YAML or JSON, in the native, Retell, Vapi, Foundry, Talqing or TalkifAI format. " +
    "Choose its knowledge files and delegates with it, or a Vapi squad's assistants and tools.";
  let imported;
  const made = await ask("Import an agent", field("File", input, hint), "Create", async () => {
    const files = await Promise.all([...input.files].map(upload));
    imported = await post("/studio/api/import", { files });
    return create(imported);
  });
  if (!made) return;
  if (imported.notes.length) await showLosses(imported);
  location.hash = link("flow", { agent: made.id });
}

const card = (agent) =>
  h(
    "a.card.agent",
    { href: link("flow", { agent: agent.id }) },
    h(
      ".row",
      h(".emblem", icon("flow")),
      h("h2.clip.grow", agent.name),
      agent.published_version ? badge(`v${agent.published_version} live`, "good") : badge("Draft"),
    ),
    h("p.muted", `${FORMATS[agent.format]} format · edited ${moment(agent.updated_at)}`),
  );

export function agentsPage({ agents }) {
  const actions = session.admin && [
    button("Import a file", importFile),
    button("New agent", startAfresh, { kind: "primary", glyph: "plus" }),
  ];
  if (!agents.length) {
    const text = "An agent is a set of stages, and the routes that take a caller between them.";
    return empty("flow", "No agents yet", text, actions);
  }
  return h(
    ".page.stack",
    h(".row.wrap", h("h1.grow", "Agents"), actions),
    h(".agents", agents.map(card)),
  );
}
