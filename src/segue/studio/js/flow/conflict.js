// What to do with a save, a publish or a rollback that was made from a stale draft.

import { get, path } from "../api.js";
import { badge, button, notice } from "../ui/controls.js";
import { dialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { difference } from "./difference.js";

/** After a 409. The button `verb` runs `force` with the revision that the editor has now seen. */
export async function settleConflict(draft, error, verb, force) {
  const theirs = await get(path`/studio/api/agents/${draft.stored.id}`);
  if (theirs.revision === draft.revision) throw error; // Some other conflict, such as a taken name.
  const [shown] = await Promise.all([
    difference(theirs.reading.text, draft.text),
    draft.checkLive(),
  ]);
  const choice = await dialog(
    "The draft has changed since you opened it",
    (close) => ({
      body: [
        notice(
          "warn",
          "Nothing was changed, and your text is still here. ",
          "If you replace the newer draft, it is kept under Versions.",
        ),
        h(".row", badge("− only in the newer draft", "bad"), badge("+ only in yours", "good")),
        shown,
      ],
      actions: [
        button("Take the newer draft", () => close("theirs")),
        button(verb, () => close("mine"), { kind: "danger" }),
        button("Keep editing", () => close(), { kind: "primary", autofocus: true }),
      ],
    }),
    "wide",
  );
  if (choice === "theirs") await draft.reload();
  if (choice === "mine") await force(theirs.revision);
}
