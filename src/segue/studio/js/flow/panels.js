// The forms for the agent, a stage and a route. Each gives {title, form, body, mark, refresh}.

import { ANY, endingOf } from "../graph/stages.js";
import { button, notice } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { unusedName } from "../ui/format.js";
import { checkbox, Form } from "./form.js";
import { delegateList, fieldList, knowledgeList, variableList } from "./parts/data.js";
import { hookList, targetsOf } from "./parts/steps.js";
import { toolChoices, toolList } from "./parts/tools.js";
import { modelPicker, voicePicker } from "./pickers.js";
import { formOf } from "./places.js";
import { arrivalList, routeList } from "./routes.js";

const more = (...fields) => h("details.more", h("summary", "More options"), h(".stack", fields));
const remove = (label, action) => button(label, action, { kind: "danger-quiet", glyph: "trash" });
const grounding = (form, inherited) =>
  form.choice("grounding", "Figures that the model was not given", [
    ["", inherited],
    ["figures", "Drop them from its replies"],
    ["off", "Allow them"],
  ]);
const greeting = (form, hint) => [
  form.part("greeting", "text", "Greeting", { hint }),
  form.part("greeting", "prompt", "Greeting prompt", {
    short: "text",
    placeholder: "Or have the model write the greeting",
  }),
];
const ownerOf = ({ config }, stage) => (stage === null ? config : config.stages?.[stage]);
const sharedLists = (...given) =>
  [hookList, knowledgeList, delegateList].map((list) => list(...given));

export function agentPanel(context) {
  const { draft } = context;
  const form = new Form(
    draft,
    draft.reading.config,
    () => [],
    (values) => ({ kind: "agent", values }),
  );
  const body = [
    form.text("name", "Name", { placeholder: draft.stored.name }),
    form.text("instructions", "Shared instructions", {
      rows: 5,
      hint: "Every stage gets these first. Keep each stage's task out of them.",
    }),
    greeting(form),
    modelPicker(form, "The server's default"),
    voicePicker(form, "The server's default", () => draft.reading.config),
    routeList(context, "Routes from any stage", () => null),
    toolList(context),
    variableList(context),
    sharedLists(
      context,
      () => [],
      () => ({ kind: "agent" }),
    ),
    more(
      form.choice("channel", "Channel", [
        ["voice", "Voice"],
        ["text", "Text"],
        ["video", "Video"],
      ]),
      grounding(form, "Whichever suits the model"),
      form.choice("handoff_tool", "Handoff tools", [
        ["per_route", "One for each route"],
        ["single", "One for all routes"],
      ]),
      form.toggle("recording", "Record calls"),
    ),
  ];
  return { title: "Agent", form, body, mark: () => ({}) };
}

export function stagePanel(context, { stage }) {
  const { draft, open } = context;
  const { nodes } = draft.graph;
  const moves = {};
  const others = new Set(nodes.map(({ name }) => name).filter((name) => name !== stage));
  const current = () => draft.graph.nodes.find(({ name }) => !others.has(name))?.name ?? stage;
  const edit = (values) => ({ kind: "stage", stage, values, ...moves });
  const form = new Form(draft, ownerOf(draft.reading, stage), () => ["stages", current()], edit);
  const move = (change) => {
    Object.assign(moves, change);
    form.touch();
  };
  // A name that another stage has is not sent, so that it holds up none of the other fields.
  const name = h("input", {
    value: stage,
    oninput: () => move({ rename: clash() ? null : name.value }),
  });
  const clash = () => others.has(name.value) && `There is already a stage named '${name.value}'.`;
  const node = nodes.find(({ name }) => name === stage);
  const lists = [context, () => ["stages", current()], () => ({ kind: "stage", stage: current() })];
  const greets = greeting(form, "Said on arrival, in place of a reply.");
  async function duplicate() {
    await draft.settled();
    const from = current();
    const copy = unusedName(`${from}_copy`, [...others]);
    await draft.change({ kind: "copy_stage", stage: from, name: copy });
    await open(() => ({ kind: "stage", stage: copy, focus: "input" }));
  }
  const body = [
    node.ending && notice("info", `${endingOf(node)} on arrival. Its steps are under Hooks.`),
    form.checked(null, "Name", name, null, clash),
    form.text("instructions", "Instructions", {
      rows: 6,
      placeholder: "What should the agent do in this stage?",
    }),
    form.own.greeting && greets,
    fieldList(...lists),
    node.fields.length > 0 &&
      form.text("confirm", "Read-back", {
        rows: 3,
        hint: "Said once every field has a value.",
      }),
    routeList(context, "Routes", current),
    toolChoices(context, form, current),
    sharedLists(...lists),
    arrivalList(context, current),
    more(
      !form.own.greeting && greets,
      modelPicker(form, "The agent's"),
      voicePicker(form, "The agent's", () => ownerOf(draft.reading, current())),
      form.number("temperature", "Temperature", { min: 0, max: 2, step: 0.1 }),
      grounding(form, "As the agent does"),
      nodes[0].name !== stage &&
        checkbox("Answer calls in this stage", false, (first) => move({ first })),
      form.toggle("inherit_instructions", "Start with the shared instructions", true),
      form.toggle("private", "Private: keep its turns from other stages and the log"),
      form.text("outcome", "Outcome", {
        hint: "What the next stage is told in place of private turns.",
      }),
    ),
    h(
      ".row.wrap",
      button("Duplicate", duplicate, { glyph: "copy" }),
      nodes.length > 1 &&
        remove("Delete stage", async () => {
          await draft.settled();
          await draft.change({ kind: "drop_stage", stage: current() });
          await open();
        }),
    ),
  ];
  return { title: "Stage", form, body, mark: () => ({ node: current() }), back: { kind: "agent" } };
}

export function routePanel({ draft, open, leave }, { stage, index }) {
  const place = [...(stage === null ? [] : ["stages", stage]), "routes", index];
  const own = ownerOf(draft.reading, stage)?.routes?.[index];
  const form = new Form(
    draft,
    own,
    () => place,
    (values) => ({ kind: "route", stage, index, values }),
  );
  const edge = () =>
    draft.graph.edges.find((each) => each.source === stage && each.index === index);
  const tool = h("code.tool-name");
  const back = formOf(stage);
  const onward = button("Open the target", () => leave(() => formOf(edge().to)), { glyph: "arrow" });
  const body = [
    form.choice("to", "Go to", targetsOf(draft)),
    form.text("when", "When", {
      rows: 3,
      placeholder: "The caller asks about a bill or a payment.",
    }),
    form.text("name", "Route name", {
      placeholder: "The target's name",
      hint: ["The model sees the tool ", tool],
    }),
    form.lines("examples", "Examples", "Things that a caller might say, one a line."),
    form.choice("decide", "Decided by", [
      ["", "Whichever suits the model"],
      ["model", "The model"],
      ["router", "The router, with no model call"],
    ]),
    form.text("requires", "Only if", {
      placeholder: "userdata.verified",
      hint: "The server enforces this, whatever the model says.",
    }),
    more(
      form.choice("context", "The target is given", [
        ["transcript", "The transcript"],
        ["summary", "A summary"],
        ["none", "Nothing"],
      ]),
      form.text("announce", "Announcement", { hint: "Said while the handoff is made." }),
      form.number("delay_ms", "Delay in milliseconds", { min: 0, step: 100 }),
      form.choice("reply", "On arrival", [
        ["auto", "The target speaks"],
        ["none", "The target waits"],
      ]),
      form.toggle("cancel_on_interruption", "Abort if the caller interrupts"),
    ),
    h(
      ".row.wrap",
      onward,
      remove("Delete route", async () => {
        await draft.change({ kind: "route", stage, index });
        await open(() => back);
      }),
    ),
  ];
  return {
    title: `Route from ${stage ?? "any stage"}`,
    form,
    body,
    back,
    mark: () => ({ edge: { from: stage ?? ANY, to: edge()?.to } }),
    refresh() {
      tool.textContent = edge()?.tool ?? "";
      onward.hidden = !draft.graph.nodes.some(({ name }) => name === edge()?.to);
    },
  };
}
