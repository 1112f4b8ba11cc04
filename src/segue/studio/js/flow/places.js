// From a place in the agent to the form that edits it.

const PARTS = { hooks: "hook", delegates: "delegate", knowledge: "document" };
const AGENT_PARTS = { ...PARTS, tools: "tool", vars: "variable" };
const STAGE_PARTS = { ...PARTS, collect: "field" };

export const within = (place, prefix) => prefix.every((part, index) => place[index] === part);
export const valueAt = (data, place) => place.reduce((each, key) => each?.[key], data);

/** The form of a stage or, for null, of the agent. */
export const formOf = (stage) => (stage === null ? { kind: "agent" } : { kind: "stage", stage });

/** `from` is the stage to go back to from a part that the agent itself holds. */
export function formAt(place, from = null) {
  const owner = place[0] === "stages" && place.length > 1 ? place.slice(0, 2) : [];
  const [key, name] = place.slice(owner.length);
  const stage = owner[1] ?? from;
  if (name === undefined) return formOf(stage);
  if (key === "routes") return { kind: "route", stage, index: name };
  const part = (owner.length ? STAGE_PARTS : AGENT_PARTS)[key];
  if (!part) return formOf(stage);
  return { kind: "part", part, stage, place: [...owner, key, name], back: formOf(stage) };
}
