// <segue-widget>: a launcher and its dialog, in a shadow root that the page's styles cannot reach.

import { button, h, icon } from "./dom.js";
import { Panel } from "./panel.js";
import { wordsFor } from "./words.js";

const PHONE = matchMedia("(max-width: 480px), (max-height: 480px)");
const DARK = matchMedia("(prefers-color-scheme: dark)");

// Unlike a <link>, this never shows the widget unstyled, and needs no `style-src` of the page.
const styles = new CSSStyleSheet();
await styles.replace(await (await fetch(new URL("widget.css", import.meta.url))).text());

class SegueWidget extends HTMLElement {
  #shadow = Object.assign(this.attachShadow({ mode: "open" }), { adoptedStyleSheets: [styles] });
  #removed = new AbortController();

  connectedCallback() {
    const { signal } = (this.#removed = new AbortController());
    const { theme, color, position } = this.dataset;
    const words = wordsFor(this.dataset.lang ?? document.documentElement.lang);
    const title = this.dataset.title ?? words.title;
    const panel = new Panel(this, title, words, () => close());
    const dialog = h("dialog", { "aria-label": title }, panel.element);
    const toggle = () => (dialog.open ? close() : open());
    const launcher = button("launcher", title, toggle, icon("chat"), icon("down"));
    const root = h("div", { class: "root", lang: words.lang }, launcher, dialog);

    function open() {
      if (PHONE.matches) dialog.showModal();
      else dialog.show();
      launcher.ariaExpanded = "true";
      panel.opened(PHONE.matches);
    }
    function close() {
      dialog.close();
      launcher.ariaExpanded = "false";
      launcher.focus();
    }
    const paint = () =>
      root.classList.toggle("dark", theme === "dark" || (theme !== "light" && DARK.matches));
    // A phone's keyboard covers the page without resizing it.
    const fit = () => {
      root.style.setProperty("--view-height", `${visualViewport?.height}px`);
      root.style.setProperty("--view-top", `${visualViewport?.offsetTop}px`);
    };

    Object.assign(launcher, { ariaHasPopup: "dialog", ariaExpanded: "false" });
    root.classList.toggle("left", position === "left");
    if (color && CSS.supports("color", color)) root.style.setProperty("--brand", color);
    dialog.addEventListener("cancel", close);
    for (const part of /** @type {HTMLElement[]} */ ([launcher, dialog])) {
      part.addEventListener("keydown", (event) => {
        if (event.key === "Escape" && !event.isComposing && dialog.open) close();
      });
    }
    // The page cannot see that a field has the keyboard, so typing would fire its shortcuts.
    for (const type of ["keydown", "keypress", "keyup"]) {
      dialog.addEventListener(type, (event) => event.stopPropagation());
    }
    // It is modal only while it fills the screen, which turning a tablet can change.
    const reopen = () => dialog.open && (dialog.close(), open());
    PHONE.addEventListener("change", reopen, { signal });
    DARK.addEventListener("change", paint, { signal });
    for (const type of ["resize", "scroll"])
      visualViewport?.addEventListener(type, fit, { signal });
    signal.addEventListener("abort", () => panel.hangUp());
    paint();
    fit();
    this.#shadow.replaceChildren(root);
  }

  disconnectedCallback() {
    this.#removed.abort();
  }
}

if (!customElements.get("segue-widget")) customElements.define("segue-widget", SegueWidget);
