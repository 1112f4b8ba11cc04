// Model and voice fields, which suggest the server's own and take any other name.

import { post } from "../api.js";
import { button, toast } from "../ui/controls.js";
import { h, newId } from "../ui/dom.js";
import { isByLanguage, isMapping } from "./form.js";

const SAMPLE = "Hello, this is how I sound.";
let playing;

const suggestions = (names) =>
  h(
    "datalist",
    { id: newId() },
    names.map((value) => h("option", { value })),
  );

export function modelPicker(form, placeholder) {
  const list = suggestions(form.draft.choices.models);
  return [form.text("model", "Model", { placeholder, list: list.id }), list];
}

/** One key of a value that may be written short, in one language. */
function partOf(value, key, language) {
  const own = isMapping(value) && !isByLanguage(value) ? value[key] : value;
  return isMapping(own) ? (own[language] ?? Object.values(own)[0]) : own;
}

/** Speaks the greeting, unless that is a template. */
async function play(draft, owner, name, language) {
  await draft.settled();
  const { config } = draft.reading;
  const [own, shared] = [owner() ?? {}, config];
  const greeting = partOf(own.greeting ?? shared.greeting, "text", language);
  const voice = own.voice ?? shared.voice;
  const { wav, warnings } = await post("/studio/api/voice", {
    voice: { name: name || partOf(voice, "name", language), speed: voice?.speed },
    text: greeting && !greeting.includes("{{") ? greeting.slice(0, 300) : SAMPLE,
    language: language ?? own.language ?? shared.language,
  });
  if (warnings.length) toast(warnings.join(" "), "warn");
  playing?.close();
  const context = (playing = new AudioContext());
  const bytes = Uint8Array.from(atob(wav), (each) => each.charCodeAt(0));
  const source = new AudioBufferSourceNode(context, {
    buffer: await context.decodeAudioData(bytes.buffer),
  });
  source.connect(context.destination);
  source.start();
}

/** `owner()` gives the agent or the stage as it is now. */
export function voicePicker(form, placeholder, owner) {
  const list = suggestions(form.draft.choices.voices);
  const fields = form.part("voice", "name", "Voice", { placeholder, list: list.id });
  for (const field of fields) {
    const input = field.querySelector("input");
    const { language } = input.dataset;
    const listen = () => play(form.draft, owner, input.value, language);
    const row = h(".row.picker");
    input.replaceWith(row);
    row.append(
      input,
      button(`Listen${language ? ` (${language})` : ""}`, listen, { glyph: "play", bare: true }),
    );
  }
  return [fields, list];
}
