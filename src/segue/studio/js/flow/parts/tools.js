import { attempt, badge, button, field, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { checkbox, isMapping } from "../form.js";
import { formOf, valueAt } from "../places.js";
import { PartForm } from "./form.js";
import { change, namedAdder, namedForm, namedList, section } from "./lists.js";
import { httpFields, pythonFields, stepList } from "./steps.js";

const TYPES = ["string", "number", "integer", "boolean", "array", "object"];

function mcpFields(owner) {
  const expand = (own) =>
    isMapping(own) ? own : { [String(own).includes("://") ? "url" : "server"]: own || null };
  const form = owner.child("mcp", expand);
  return [
    form.text("url", "URL"),
    form.text("server", "Or a registered server"),
    form.pairs("headers", "Headers", { placeholder: "Authorization: Bearer {{secrets.KEY}}" }),
    form.lines("only", "Only these tools", "One a line."),
  ];
}

const stepFields = (_, context, chosen) =>
  stepList(context, "Steps", [...chosen.place, "steps"], chosen);

/** Each runner's name, the value that it starts with, and its fields. */
const RUNNERS = {
  http: ["An HTTP request", "", httpFields],
  steps: ["Steps", [], stepFields],
  python: ["A Python function", "", pythonFields],
  mcp: ["An MCP server", {}, mcpFields],
};
const runnerOf = (tool) => Object.keys(RUNNERS).find((key) => tool[key] != null);

const TOOLS = {
  title: "Tools",
  part: "tool",
  place: () => ["tools"],
  back: () => ({ kind: "agent" }),
  blank: { parameters: { type: "object", properties: {} } },
  row: (name, tool) => [[h("code", name), badge(runnerOf(tool) ?? "client")], tool.description],
};

export const toolList = (context) => namedList(context, TOOLS);

/** The agent's tools, with those of the stage that `form` edits ticked. `stage()` is its name. */
export function toolChoices(context, form, stage) {
  const { nodes, tools } = context.draft.graph;
  const chosen = new Set(nodes.find(({ name }) => name === stage()).tools);
  const kind = {
    ...TOOLS,
    back: () => formOf(stage()),
    first: (name) => [{ place: ["stages", stage(), "tools"], value: [...chosen, name] }],
  };
  const row = (tool) =>
    h(
      ".row.choice",
      checkbox(h("code", tool), chosen.has(tool), (on) => {
        chosen[on ? "add" : "delete"](tool);
        form.set("tools", chosen.size ? [...chosen] : null);
      }),
      tools.includes(tool) &&
        button(`Open ${tool}`, () => context.leave(() => namedForm(kind, tool)), {
          glyph: "next",
          bare: true,
        }),
    );
  return section("Tools", namedAdder(context, kind), [...new Set([...chosen, ...tools])].map(row));
}

export function toolPanel(context, chosen) {
  const { draft, open } = context;
  const { place } = chosen;
  const form = new PartForm(draft, place);
  const runner = runnerOf(form.own);
  form.kept = [runner];
  const run = async (key) => {
    const old = runner ? [{ place: [...place, runner] }] : [];
    const made = key ? [{ place: [...place, key], value: RUNNERS[key][1] }] : [];
    await change(draft, ...old, ...made);
    await open(() => chosen);
  };
  const runners = Object.entries(RUNNERS).map(([key, [label]]) => [key, label]);
  const onchange = ({ target }) => attempt(() => run(target.value));
  const body = [
    form.text("description", "Description", { rows: 3, hint: "The model decides by this." }),
    namedList(context, {
      title: "Parameters",
      part: "parameter",
      place: () => [...place, "parameters", "properties"],
      back: () => chosen,
      blank: { type: "string" },
      first: () =>
        form.own.parameters ? [] : [{ place: [...place, "parameters", "type"], value: "object" }],
      row: (name, { type, description }) => [[h("code", name), type && badge(type)], description],
    }),
    field(
      "Run by",
      select([["", "The connected client"], ...runners], { value: runner ?? "", onchange }),
    ),
    RUNNERS[runner]?.[2](form, context, chosen),
    form.text("requires", "Only if", { placeholder: "userdata.verified" }),
    form.text("interim", "Said while it is slow"),
    form.number("timeout_s", "Timeout in seconds", { placeholder: 60 }),
    form.toggle("silent", "No reply after it succeeds"),
  ];
  return { title: `Tool ${place.at(-1)}`, form, body };
}

export function parameterPanel({ draft }, { place }) {
  const form = new PartForm(draft, place);
  const [name, list] = [place.at(-1), [...place.slice(0, -2), "required"]];
  const required = () => [valueAt(draft.reading.config, list) ?? []].flat();
  const others = required().filter((each) => each !== name);
  const body = [
    form.choice("type", "Type", [["", "Any"], ...TYPES.map((type) => [type, type])]),
    form.text("description", "Description", { rows: 3 }),
    form.json("enum", "Allowed values", { placeholder: '["small", "large"]' }),
    form.text("pattern", "Pattern"),
    checkbox("Required", required().includes(name), (on) =>
      form.change(list, on ? [...others, name] : others.length ? others : null),
    ),
  ];
  return { title: `Parameter ${name}`, form, body };
}
