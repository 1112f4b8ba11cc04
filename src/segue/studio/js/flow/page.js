import { get, path, post, session } from "../api.js";
import { dragToConnect } from "../graph/connecting.js";
import { ANY, drawStages, stageCanvas } from "../graph/stages.js";
import { attempt, badge, button, toast } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { unusedName } from "../ui/format.js";
import { settleConflict } from "./conflict.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { hasForms, Inspector } from "./inspector.js";
import { formAt, formOf } from "./places.js";
import { Problems } from "./problems.js";
import { addRoute } from "./routes.js";
import { stageSearch } from "./search.js";
import { listenForShortcuts } from "./shortcuts.js";
import { testCall } from "./testing.js";
import { showVersions } from "./versions.js";

const LIVE_CHECK_MS = 10_000;

function status({ dirty, stored: { name, draft_name, published, published_version: live } }) {
  return [
    live ? badge(`v${live} live`, "good") : badge("Not published"),
    dirty
      ? badge("Unsaved changes", "warn")
      : live && !published && badge("Draft differs", "accent"),
    draft_name !== name && badge(`Publishes as ${draft_name}`),
  ];
}

export async function flowPage({ agent, agents, signal }) {
  const draft = await Draft.open(agent.id, signal);
  draft.peers = agents.filter(({ id }) => id !== agent.id);
  if (session.admin) {
    draft.choices = await get("/studio/api/choices");
    await draft.recover();
  } else draft.reviewStored();

  const canvas = stageCanvas(({ route }) => choose(formAt(route.place, route.source)));
  const inspector = new Inspector(draft, canvas);
  const editor = new Editor(draft, !session.admin);
  const [title, badges] = [h("h1.clip"), h(".row")];
  const problems = new Problems(async ({ line, place }) => {
    const part = formAt(place);
    if (!inYaml() && hasForms(draft) && part.kind !== "agent") return choose(part);
    await attempt(() => view(true).then(() => editor.goTo(line ?? 1)));
  });
  const side = h(".side", inspector.element);
  const inYaml = () => side.contains(editor.element);

  async function view(yaml) {
    inspector.requireValid();
    await draft.settled();
    fill(side, yaml ? editor.element : inspector.element);
    side.classList.toggle("yaml", yaml);
    problems.element.open ||= yaml;
    [tabs[0].ariaPressed, tabs[1].ariaPressed] = [String(!yaml), String(yaml)];
    const stage = chosenStage();
    await inspector.open(() => formOf(stage));
    refresh();
    if (yaml) editor.scrollTo(draft.reading.stage_lines[stage]);
  }

  function chosenStage() {
    const { node, edge } = inspector.panel?.mark() ?? {};
    const id = node ?? edge?.from ?? ANY;
    return id === ANY ? null : id;
  }

  const choose = (part) =>
    attempt(async () => {
      if (inYaml()) await view(false);
      await inspector.leave(() => part);
    });
  const openNode = (id) => choose(formOf(id === ANY ? null : id));

  async function newStage() {
    inspector.requireValid();
    await draft.settled();
    const taken = draft.graph.nodes.map(({ name }) => name);
    const stage = unusedName("new_stage", taken);
    await draft.change({ kind: "stage", stage });
    return stage;
  }

  const addStage = async () => choose({ ...formOf(await newStage()), focus: "input" });

  dragToConnect(canvas, (from, to) =>
    attempt(async () => {
      if (to === ANY || to?.startsWith("delegate:")) return;
      inspector.requireValid();
      await draft.settled();
      const route = await addRoute(draft, from === ANY ? null : from, to ?? (await newStage()));
      await choose({ ...route, focus: "textarea" });
    }),
  );

  /** Runs a save or a publish, which a stale draft turns into a comparison. */
  async function guarded(action) {
    inspector.requireValid();
    await draft.settled();
    if (draft.refusal) throw new Error(draft.refusal);
    try {
      toast(await action());
    } catch (error) {
      if (error.status !== 409) throw error;
      const overwrite = (revision) => draft.save(revision).then(() => toast("Draft saved."));
      await settleConflict(draft, error, "Overwrite it with mine", overwrite);
      await inspector.open();
    }
  }

  const save = () => guarded(() => draft.save().then(() => "Draft saved."));

  const publish = () =>
    guarded(async () => {
      if (draft.dirty) await draft.save();
      const { version } = await post(path`/v1/agents/${agent.id}/publish`, {
        revision: draft.revision,
      });
      const { draft_name: name } = draft.stored;
      Object.assign(draft.stored, { name, published: true, published_version: version });
      refresh();
      return `Version ${version} is live.`;
    });

  const afresh = (action) => async () => {
    await action();
    await inspector.open();
  };
  /** The form stays on its stage, if the other text has that. */
  const travel = (way) => async () => {
    await draft.settled();
    const stage = chosenStage();
    await draft[way]();
    await inspector.open(() => formOf(stage));
  };
  const tabs = [button("Forms", () => view(false)), button("YAML", () => view(true))];
  const actions = {
    add: button("Add stage", addStage, { glyph: "plus" }),
    undo: button("Undo", travel("undo"), { glyph: "undo", bare: true }),
    redo: button("Redo", travel("redo"), { glyph: "redo", bare: true }),
    discard: button(
      "Discard",
      afresh(() => draft.reload()),
      { kind: "quiet" },
    ),
    save: button("Save draft", save),
    publish: button("Publish", publish, { kind: "primary" }),
  };

  let drawn;
  function refresh() {
    const errors = draft.problems.filter(({ level }) => level === "error");
    if (drawn !== draft.graph) {
      const faulty = new Set(errors.map(({ place }) => formAt(place).stage));
      canvas.connects = hasForms(draft);
      drawStages(canvas, (drawn = draft.graph), { open: openNode, faulty });
    }
    fill(title, draft.stored.name);
    fill(badges, status(draft));
    const refusal =
      inYaml() && draft.refusal ? [{ level: "error", message: draft.refusal, place: [] }] : [];
    problems.show([...refusal, ...draft.problems]);
    actions.add.disabled = !hasForms(draft);
    actions.undo.disabled = !draft.history.length;
    actions.redo.disabled = !draft.future.length;
    actions.discard.hidden = !draft.dirty;
    actions.save.disabled = !draft.dirty || !draft.reading.saveable;
    actions.publish.disabled = errors.length > 0 || (draft.stored.published && !draft.dirty);
    if (inYaml()) editor.refresh();
    else inspector.refresh();
  }

  draft.addEventListener("change", refresh, { signal });
  addEventListener("beforeunload", (event) => draft.dirty && event.preventDefault(), { signal });
  signal.throwIfAborted();
  const checkLive = () => document.hidden || draft.checkLive().catch(() => {});
  const checking = setInterval(checkLive, LIVE_CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(checking));
  addEventListener("focus", checkLive, { signal });
  const press = (action) => () => action.click();
  const keys = { save: () => attempt(save), undo: press(actions.undo), redo: press(actions.redo) };
  if (session.admin) listenForShortcuts(keys, signal);
  await view(false);

  const versions = button(
    "Versions",
    afresh(() => showVersions(draft)),
    { glyph: "clock" },
  );
  const search = stageSearch(draft, canvas, openNode);
  canvas.element.append(h(".corner.row", session.admin && actions.add, search));
  const [test, call] = session.admin ? testCall(draft, canvas, save, signal) : [];
  return h(
    ".workspace",
    h(
      ".toolbar",
      h(".row.heading", title, badges),
      session.admin && [actions.undo, actions.redo, actions.discard],
      h(".segments", { role: "group", "aria-label": "Edit with" }, tabs),
      versions,
      session.admin && [test, actions.save, actions.publish],
    ),
    h(".split", h(".stage-area", canvas.element, problems.element), side, call),
  );
}
