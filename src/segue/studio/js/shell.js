import { link, request, session } from "./api.js";
import { badge, button, select } from "./ui/controls.js";
import { confirmed } from "./ui/dialogs.js";
import { h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";

const TABS = [
  ["flow", "Flow", "flow"],
  ["talk", "Talk", "mic"],
  ["calls", "Calls", "list"],
  ["funnel", "Funnel", "funnel"],
];
/** The parameters that mean nothing once another agent is chosen. */
const OF_ONE_AGENT = ["version", "stage", "cell", "name", "offset"];
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", root.dataset.theme);
}

async function signOut() {
  // Ask before the session ends. The browser's own question would come too late to stay.
  const busy = !dispatchEvent(new Event("beforeunload", { cancelable: true }));
  const text = "Unsaved edits in this tab are discarded, and a call in progress ends.";
  if (busy || sessionStorage.length)
    if (!(await confirmed("Sign out?", text, "Sign out", "danger", "Stay"))) return;
  await request("DELETE", "/studio/session");
  session.dispatchEvent(new Event("left"));
}

export function topBar(page, agents, agent) {
  const tab = page === "call" ? "calls" : page;
  const onchange = ({ target: { value } }) => {
    const within = value ? tab.replace("agents", "flow") : tab === "calls" ? tab : "agents";
    const filters = new URLSearchParams(within === page ? location.hash.split("?")[1] : "");
    for (const key of OF_ONE_AGENT) filters.delete(key);
    location.hash = link(within, { ...Object.fromEntries(filters), agent: value });
  };
  const choices = [["", "All agents"], ...agents.map(({ id, name }) => [id, name])];
  return h(
    "header.top-bar",
    h(
      "a.brand",
      { href: link("agents"), "aria-label": "Segue Studio: all agents" },
      h("img", { src: "/studio/static/logo.svg", alt: "", width: 26, height: 26 }),
      h("span", "Segue"),
    ),
    select(choices, { "aria-label": "Agent", value: agent?.id ?? "", onchange }),
    h(
      "nav",
      { "aria-label": "Pages" },
      TABS.map(([name, label, glyph]) =>
        h(
          "a",
          { href: link(name, { agent: agent?.id }), "aria-current": name === tab && "page" },
          icon(glyph),
          label,
        ),
      ),
    ),
    h(
      ".row.tools",
      !session.admin && badge("Read only"),
      button("Switch between light and dark", switchTheme, { glyph: "theme", bare: true }),
      button("Sign out", signOut, { glyph: "leave", bare: true }),
    ),
  );
}
