// Makes tests from a call.

import { get, path, post } from "../api.js";
import { button, download, toast } from "../ui/controls.js";
import { dialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";

export async function saveAsTest({ id, agent }) {
  const name = `${agent}-${id.slice(-8)}.test.yaml`;
  download(name, (await get(path`/studio/api/calls/${id}/scenario`)).text);
  toast(`Saved ${name}. Its first line says how to run it.`);
}

export async function correctHandoff(call, handoffId) {
  const address = path`/studio/api/calls/${call.id}/handoffs/${handoffId}`;
  const { words, routes } = await get(address);
  const choose = async (route, close) => {
    const name = `${call.agent}-${call.id.slice(-8)}-${route}.test.yaml`;
    download(name, (await post(address, { route })).text);
    toast(`Added to the examples of ${route} in the draft, and saved ${name}.`);
    close();
  };
  dialog("Which route was right?", (close) => ({
    body: [
      h("p", "The caller said ", h("q", words)),
      h(
        "p.muted",
        routes.length > 0
          ? "Choosing a route adds these words to its examples in the draft, and saves a test."
          : "The draft has no other route from this stage.",
      ),
      routes.map(({ route, when }) =>
        h(
          ".row",
          button(route, () => choose(route, close)),
          h("span.muted", when),
        ),
      ),
    ],
  }));
}
