// Every element is built here. A string child is always a text node, so data is never markup.

const ICONS = {
  chat: "M12 3.5c5 0 8.5 3.4 8.5 7.7S17 19 12 19c-.9 0-1.8-.1-2.6-.3L5 20.5l.7-3.9c-1.4-1.4-2.2-3.3-2.2-5.4C3.5 6.9 7 3.5 12 3.5ZM8.8 10.2v2M12 8.2v6M15.2 10.2v2",
  down: "M6 9.5l6 6 6-6",
  mic: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0ZM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  muted: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0ZM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21M4 3l16 18",
  send: "M12 19V5.5M6 11l6-6 6 6",
};

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} kind @param {string} label @param {() => void} act @param {(Node | string)[]} content */
export function button(kind, label, act, ...content) {
  const element = h("button", { type: "button", class: kind, "aria-label": label }, ...content);
  element.addEventListener("click", act);
  return element;
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", `icon-${name}`);
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** Bars that move with a voice. @param {string} kind */
export const bars = (kind) =>
  h(
    "span",
    { class: `bars ${kind}`, "aria-hidden": "true" },
    ...[1, 2, 3, 4, 5].map(() => h("i", {})),
  );
