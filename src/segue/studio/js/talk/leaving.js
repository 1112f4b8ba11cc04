// Asks before a change of page ends a call.

import { confirmed } from "../ui/dialogs.js";

let guard = null;

// This module runs before main.js does, so this listener comes before the one that changes page.
addEventListener("hashchange", async (event) => {
  if (!guard?.inCall()) return;
  const { hangUp, stay } = guard;
  event.stopImmediatePropagation();
  history.pushState(null, "", event.oldURL);
  stay();
  if (document.querySelector("dialog[open]")) return;
  const text = "The call is still going. Leaving this page ends it.";
  if (!(await confirmed("Hang up and leave?", text, "Hang up and leave"))) return;
  hangUp();
  location.replace(event.newURL);
});
addEventListener("beforeunload", (event) => guard?.inCall() && event.preventDefault());

/** `page` has inCall(), hangUp(), and stay() to put back the control that was used to leave. */
export function askBeforeLeaving(page, signal) {
  if (!signal.aborted) guard = page;
}
