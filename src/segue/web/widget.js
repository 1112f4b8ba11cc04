// The one script that a page includes. It is no module, so that any way of adding a tag works.
{
  const script = /** @type {HTMLScriptElement} */ (
    document.currentScript ?? document.querySelector("script[src$='/web/widget.js']")
  );
  const parsed = new Promise((resolve) => {
    if (document.readyState !== "loading") resolve(null);
    else document.addEventListener("DOMContentLoaded", resolve);
  });
  Promise.all([import(new URL("widget/element.js", script.src).href), parsed]).then(() => {
    // Without a key, the page means to place a <segue-widget> itself.
    if (!("key" in script.dataset)) return;
    const widget = document.createElement("segue-widget");
    Object.assign(widget.dataset, script.dataset);
    document.body.append(widget);
  });
}
