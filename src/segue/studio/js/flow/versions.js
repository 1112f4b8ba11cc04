// Comparing versions and earlier drafts, rolling back, and restoring a draft.

import { get, path, session } from "../api.js";
import { attempt, badge, button, empty, select, toast } from "../ui/controls.js";
import { confirmed, dialog } from "../ui/dialogs.js";
import { fill, h } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { settleConflict } from "./conflict.js";
import { difference } from "./difference.js";

/** `which` is "versions/N" or "drafts/N", or is empty for the text in the editor. */
const textOf = async (draft, which) =>
  which ? (await get(path`/studio/api/agents/${draft.stored.id}/` + which)).text : draft.text;

function comparison(draft, versions, earlier) {
  const { published, published_version: live } = draft.stored;
  const options = [
    ["", "The draft"],
    ...versions.map(({ version }) => [`versions/${version}`, `Version ${version}`]),
    ...earlier.map(({ revision }) => [`drafts/${revision}`, `Earlier draft ${revision}`]),
  ];
  const result = h("div");
  const onchange = () =>
    attempt(async () => {
      const asked = [before.value, after.value];
      const texts = await Promise.all(asked.map((which) => textOf(draft, which)));
      const shown = await difference(...texts);
      if (before.value === asked[0] && after.value === asked[1]) fill(result, shown);
    });
  const previous = published && !draft.dirty && versions.find(({ version }) => version < live);
  const older = previous ? previous.version : live;
  const before = select(options, {
    "aria-label": "Compare",
    value: older ? `versions/${older}` : options[1][0],
    onchange,
  });
  const after = select(options, {
    "aria-label": "With",
    value: previous ? `versions/${live}` : "",
    onchange,
  });
  onchange();
  return h(".stack", h(".row.wrap", "Compare", before, "with", after), result);
}

async function rollBack(draft, version, close) {
  const text = "New calls get it at once, and it replaces the draft. Undo brings your text back.";
  if (!(await confirmed(`Roll back to version ${version}?`, text, "Roll back", "primary"))) return;
  const go = (over) =>
    draft.rollBack(version, over).then(() => toast(`Version ${version} is live.`));
  await go().catch((error) => {
    if (error.status !== 409) throw error;
    return settleConflict(draft, error, "Roll back anyway", go);
  });
  close();
}

async function restore(draft, revision, close) {
  const text = await textOf(draft, `drafts/${revision}`);
  draft.checkpoint();
  await draft.write(text);
  close();
  toast(`Earlier draft ${revision} is in the editor. Save it to keep it.`);
}

const row = (title, notes, action) =>
  h(
    "li.row",
    h(
      ".grow",
      h("strong", title),
      notes.map((note) => h("p.muted", note)),
    ),
    action,
  );

export async function showVersions(draft) {
  await draft.settled();
  const [{ versions, published_version: live }, { items: earlier }] = await Promise.all([
    draft.checkLive(),
    get(path`/v1/agents/${draft.stored.id}/drafts?limit=200`),
  ]);
  if (!versions.length && !earlier.length) {
    const text = "Publishing makes a version that never changes. Callers get the live one.";
    return dialog("Versions", () => ({ body: empty("clock", "Nothing is published yet", text) }));
  }
  const build = (close) => {
    const action = (label, act, number) =>
      session.admin && button(label, () => act(draft, number, close), { kind: "small" });
    const versionRow = ({ version, published_at }) =>
      row(
        `Version ${version}`,
        [moment(published_at)],
        version === live ? badge("Live", "good") : action("Roll back", rollBack, version),
      );
    const draftRow = ({ revision, replaced_by, replaced_at }) =>
      row(
        `Earlier draft ${revision}`,
        [`Replaced by a ${replaced_by}`, moment(replaced_at)],
        action("Restore", restore, revision),
      );
    const list = (title, rows) => rows.length > 0 && [h("h3", title), h("ul", rows)];
    return {
      body: h(
        ".versions",
        h(
          ".stack.tight",
          list("Published", versions.map(versionRow)),
          list("Earlier drafts", earlier.map(draftRow)),
        ),
        comparison(draft, versions, earlier),
      ),
    };
  };
  await dialog("Versions", build, "wide");
}
