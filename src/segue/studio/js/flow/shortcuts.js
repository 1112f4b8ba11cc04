/** `actions` has `save`, `undo` and `redo`. */
export function listenForShortcuts(actions, signal) {
  function pressed(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    const name = { s: "save", y: "redo", z: event.shiftKey ? "redo" : "undo" }[
      event.key.toLowerCase()
    ];
    // A text field has an undo of its own.
    if (!name || (name !== "save" && event.target.closest("input, textarea, dialog"))) return;
    event.preventDefault();
    actions[name]();
  }
  addEventListener("keydown", pressed, { signal });
}
