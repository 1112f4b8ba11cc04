// One call's timeline.

import { get, link, path, request, session } from "../api.js";
import { badge, button, facts } from "../ui/controls.js";
import { confirmed } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { clock, count, moment, number, span, versionName, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { billCard, hiddenShare } from "./bill.js";
import { narrator } from "./events.js";
import { collectedCard } from "./fields.js";
import { lastList, outcomeBadge } from "./list.js";
import { resultCard } from "./results.js";
import { saveAsTest } from "./tests.js";

async function deleteCall({ id }, list) {
  if (!(await confirmed("Delete this call?", "Its log and its recording go for good.", "Delete")))
    return;
  await request("DELETE", path`/v1/calls/${id}`);
  location.hash = list;
}

function stays(timeline) {
  const narrate = narrator(timeline);
  const lists = timeline.stages.map(() => h("ol"));
  for (const event of timeline.events) {
    // A response is logged when it ends, but it belongs before the handoff that it made.
    const shown = narrate(event);
    if (!shown) continue;
    const row = h("li", { "data-at": event.at_ms }, h("time", clock(event.at_ms)), h("div", shown));
    const later =
      event.type === "response" &&
      [...lists[event.stay].children].find((each) => Number(each.dataset.at) > event.at_ms);
    lists[event.stay].insertBefore(row, later || null);
  }
  return timeline.stages.map((stay, index) =>
    h(
      "section.stay",
      { tabindex: -1 },
      h(
        "header.row",
        h("h2.clip", stay.stage),
        stay.agent !== timeline.call.agent && badge(stay.agent, "accent"),
        stay.private && badge([icon("lock"), "Private"]),
        h(".grow"),
        h(
          "span.muted",
          `${span(stay.ended_ms - stay.started_ms)} · ${count(stay.tokens.input + stay.tokens.output, "token")}`,
        ),
      ),
      lists[index],
    ),
  );
}

export async function callPage({ params, agent, reload }) {
  const timeline = await get(path`/v1/calls/${params.id}/timeline`);
  const { call, stages, tokens, events, recording_s } = timeline;
  const sections = stays(timeline);
  const list = lastList ?? link("calls", { agent: agent?.id });
  const waits = events.map(({ timing }) => timing?.wait_ms).filter((ms) => ms != null);
  const strip = stages.map(({ stage, started_ms, ended_ms }, index) =>
    h(
      "button.clip",
      {
        type: "button",
        title: stage,
        style: { "flex-grow": ended_ms - started_ms + 1 },
        onclick: () => sections[index].focus(),
      },
      stage,
    ),
  );
  const heard = recording_s > 0 && events.some(({ spoken }) => spoken);
  const recording =
    heard &&
    h(
      "section.card.stack.tight",
      h("h2", "Recording"),
      call.outcome === "live"
        ? h("p.muted", "It can be played once the call has ended.")
        : h("audio", {
            controls: true,
            preload: "metadata",
            src: path`/v1/calls/${call.id}/recording`,
          }),
    );

  return h(
    ".page.stack",
    h("a.row.crumb", { href: list }, icon("back"), "Calls"),
    h(
      ".row.wrap",
      h("h1.clip", `${call.agent} · ${moment(call.started_at)}`),
      outcomeBadge(call),
      h(".grow"),
      call.outcome === "live" && button("Refresh", reload),
      session.admin &&
        button("Delete", () => deleteCall(call, list), { kind: "danger-quiet", glyph: "trash" }),
      button("Save as test", () => saveAsTest(call), { kind: "primary", glyph: "download" }),
    ),
    h("nav.strip", { "aria-label": "Stages" }, strip),
    h(
      ".call-layout",
      h(".stack", sections),
      h(
        "aside.stack",
        resultCard(timeline),
        collectedCard(timeline),
        recording,
        billCard(timeline.bill),
        h(
          "section.card.stack.tight",
          h("h2", "Details"),
          facts([
            ["Version", versionName(call.version)],
            ["Channel", `${call.channel}, by ${call.type}`],
            ["Contact", call.contact_key],
            ["Length", clock(call.duration_ms)],
            ["Ended", call.end_reason && words(call.end_reason)],
            ["Caller's turns", call.turns],
            ["Longest wait", waits.length > 0 && span(Math.max(...waits))],
            ["Hidden handoffs", hiddenShare(timeline.handoffs)],
            ["Tokens", `${number(tokens.input)} in, ${number(tokens.output)} out`],
            ["Unused tokens", tokens.wasted > 0 && number(tokens.wasted)],
            ["Recording", !recording && "None"],
            ["Id", h("code", call.id)],
          ]),
        ),
      ),
    ),
  );
}
