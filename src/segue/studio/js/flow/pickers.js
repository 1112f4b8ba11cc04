// Model and voice fields, which list the server's own and take any other name.

import { post } from "../api.js";
import { button, menu, toast } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { isByLanguage, isMapping } from "./form.js";

const SAMPLE = "Hello, this is how I sound.";
let playing;

/** A datalist would hide every name unlike the one in the field, as after an import. */
function addChoices(field, label, names, ...more) {
  const input = field.querySelector("input");
  const choose = (name) => {
    input.value = name;
    input.dispatchEvent(new Event("input"));
  };
  const options = names.map((name) => [name, name]);
  const row = h(".row.picker");
  input.replaceWith(row);
  fill(row, input, names.length > 0 && menu(label, options, choose), more);
}

export function modelPicker(form, placeholder) {
  const [field] = form.text("model", "Model", { placeholder });
  addChoices(field, "Choose a model", form.draft.choices.models);
  return field;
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
  const fields = form.part("voice", "name", "Voice", { placeholder });
  for (const field of fields) {
    const input = field.querySelector("input");
    const { language } = input.dataset;
    const suffix = language ? ` (${language})` : "";
    const listen = () => play(form.draft, owner, input.value, language);
    const sample = button(`Listen${suffix}`, listen, { glyph: "play", bare: true });
    addChoices(field, `Choose a voice${suffix}`, form.draft.choices.voices, sample);
  }
  return fields;
}
