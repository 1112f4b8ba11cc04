import { delegatePanel, documentPanel, fieldPanel, variablePanel } from "./data.js";
import { partActions } from "./lists.js";
import { hookPanel, stepPanel } from "./steps.js";
import { parameterPanel, toolPanel } from "./tools.js";

const PANELS = {
  field: fieldPanel,
  variable: variablePanel,
  delegate: delegatePanel,
  document: documentPanel,
  tool: toolPanel,
  parameter: parameterPanel,
  hook: hookPanel,
  step: stepPanel,
};

/** The form for the `part` at a `place`, which leads `back` to the form that lists it. */
export function partPanel(context, chosen) {
  const panel = PANELS[chosen.part](context, chosen);
  const [top, stage] = chosen.place;
  return {
    ...panel,
    body: [panel.form.faults, panel.body, partActions(context, chosen, panel)],
    back: chosen.back,
    mark: () => ({ node: top === "stages" ? stage : chosen.back.stage }),
  };
}
