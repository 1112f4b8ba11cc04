import { link, post, session } from "./api.js";
import { badge, button, empty, field, notice } from "./ui/controls.js";
import { ask, dialog } from "./ui/dialogs.js";
import { h } from "./ui/dom.js";
import { FORMATS, moment } from "./ui/format.js";
import { icon } from "./ui/icons.js";

const STARTER = `
instructions: You answer the phone. Reply in one or two short sentences.
greeting: Hello, how can I help?
stages:
  welcome:
    instructions: Find out what the caller needs.
`;
const MAX_FILE_BYTES = 1_000_000;

async function textOf(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is larger than the limit of 1 MB.`);
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text; save the file as UTF-8.`);
  }
}

async function startAfresh() {
  const name = h("input", { required: true, autofocus: true, maxlength: 200 });
  const hint = "Clients dial it by this name. It starts as a draft with one stage.";
  const made = await ask("New agent", field("Name", name, hint), "Create", () =>
    post("/studio/api/agents", { text: `name: ${JSON.stringify(name.value.trim())}${STARTER}` }),
  );
  if (made) location.hash = link("flow", { agent: made.id });
}

const showLosses = ({ vendor, notes }) =>
  dialog(
    `Imported from ${vendor}`,
    (close) => ({
      body: [
        h("p", "Check these before you publish. They are also at the end of the draft's YAML."),
        notes.map((note) => notice("warn", note)),
      ],
      actions: button("Open the draft", () => close(), { kind: "primary" }),
    }),
    "wide",
  );

async function importFile() {
  const accept = ".yaml,.yml,.json";
  const input = h("input", { type: "file", required: true, multiple: true, accept });
  const hint =
    "YAML or JSON, in the native, Retell, Vapi, Foundry, Talqing or TalkifAI format. " +
    "Choose a Vapi squad together with its assistants and tools.";
  let imported;
  const made = await ask("Import an agent", field("File", input, hint), "Create", async () => {
    const read = async (file) => ({ name: file.name, text: await textOf(file) });
    const files = await Promise.all([...input.files].map(read));
    imported = await post("/studio/api/import", { files });
    const name = files[0].name.replace(/\.\w+$/, "");
    return post("/studio/api/agents", { text: imported.text, name });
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
