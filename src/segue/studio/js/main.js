// Shows the page that the address names. A page is an async function that gives its element.

import { agentsPage } from "./agents.js";
import { get, link, listAgents, session } from "./api.js";
import { callsPage } from "./calls/list.js";
import { callPage } from "./calls/page.js";
import { flowPage } from "./flow/page.js";
import { funnelPage } from "./funnel/page.js";
import { topBar } from "./shell.js";
import { redeemLink, signInPage } from "./signin.js";
import { talkPage } from "./talk/page.js";
import { button, empty, toasts } from "./ui/controls.js";
import { fill, h } from "./ui/dom.js";

const PAGES = new Map([
  ["agents", { title: "Agents", make: agentsPage }],
  ["flow", { title: "Flow", make: flowPage, needsAgent: true }],
  ["talk", { title: "Talk", make: talkPage, needsAgent: true }],
  ["calls", { title: "Calls", make: callsPage }],
  ["call", { title: "Call", make: callPage }],
  ["funnel", { title: "Funnel", make: funnelPage, needsAgent: true }],
]);

let visit = new AbortController();
let signedIn = false;

function leave() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

function askToSignIn(why) {
  signedIn = false;
  leave();
  fill(document.body, signInPage(why, start), toasts);
}

async function start() {
  let why;
  await redeemLink()?.catch((error) => (why = error.message));
  try {
    session.admin = (await get("/studio/session")).scope === "admin";
  } catch (error) {
    return askToSignIn(error.status === 401 ? why : error.message);
  }
  signedIn = true;
  await show();
}

async function show() {
  const signal = leave();
  const [name, search] = location.hash.slice(2).split(/\?(.*)/);
  const params = Object.fromEntries(new URLSearchParams(search));
  const page = PAGES.has(name) ? name : "agents";
  const { title, make, needsAgent } = PAGES.get(page);
  let agents = [],
    agent,
    content;
  document.body.ariaBusy = "true";
  try {
    agents = await listAgents();
    agent = agents.find(({ id, name }) => params.agent === id || params.agent === name);
    if (needsAgent && !agent && params.agent) throw new Error("There is no such agent any more.");
    if (needsAgent) agent ??= agents[0];
    content = await (needsAgent && !agent ? agentsPage : make)({
      params,
      agents,
      agent,
      signal,
      reload: show,
    });
  } catch (error) {
    content = empty(
      "error",
      "This page could not be shown",
      error.message,
      button("Try again", show),
      h("a.button", { href: link("agents") }, "All agents"),
    );
  }
  if (signal.aborted) return;
  const focused = document.activeElement.getAttribute("aria-label");
  const main = h("main", { tabindex: -1 }, content);
  document.title = [title, agent?.name, "Segue Studio"].filter(Boolean).join(" · ");
  fill(document.body, topBar(page, agents, agent), main, toasts);
  document.body.ariaBusy = null;
  // A filter that has redrawn the page keeps the keyboard.
  const again = [...document.querySelectorAll("select, input")].find(
    (each) => focused && each.ariaLabel === focused,
  );
  (again ?? main).focus();
}

session.addEventListener("ended", () => {
  if (signedIn) askToSignIn("Your session has ended. Any unsaved edits are kept in this tab.");
});
session.addEventListener("left", () => {
  askToSignIn();
  sessionStorage.clear();
});
addEventListener("hashchange", () =>
  signedIn && !location.hash.startsWith("#sign-in=") ? show() : start(),
);
start();
