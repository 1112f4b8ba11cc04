export const number = (value) => value.toLocaleString();

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function unusedName(base, taken) {
  let name = base;
  for (let n = 2; taken.includes(name); n++) name = `${base}_${n}`;
  return name;
}

export const words = (code) => code.replaceAll("_", " ");

const QUESTIONS = new Map([
  ["(read-back)", "the read-back"],
  ["(correction)", "a correction"],
]);

/** A field's name, or one of the two questions that are logged in place of one. */
export const question = (field) => QUESTIONS.get(field) ?? field;

export const span = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export function clock(ms) {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export const moment = (iso) =>
  new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const versionName = (version) => (version ? `v${version}` : "draft");

export const HOOKS = {
  on_enter: "On arrival",
  on_exit: "On leaving",
  on_user_turn_completed: "After each caller turn",
  on_collected: "When the fields are collected",
  on_collect_failed: "When a field is given up",
  on_silence: "On silence",
  on_failure: "On a failure",
  on_voicemail: "On voicemail",
};

export const FORMATS = {
  native: "Native",
  foundry: "Foundry",
  talqing: "Talqing",
  talkifai: "TalkifAI",
};
