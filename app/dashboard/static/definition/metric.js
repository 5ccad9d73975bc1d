// The fields of one measured result.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { asText, compact } from "../lib/reader.js";
import { Field, More, useFields } from "../ui/fields.js";

// None is chosen at first, since a wrong guess wastes the whole study.
const GOALS = [
  ["", "Choose…"],
  ["maximize", "As high as possible"],
  ["minimize", "As low as possible"],
  ["target", "Close to a target"],
  ["none", "No goal; record or limit it"],
];

/** @param {Partial<Metric> | null} metric null if its goal is yet to be chosen */
export const metricFields = (name = "", metric = null) => ({
  name,
  given: name,
  goal: metric ? (metric.goal ?? "none") : "",
  target: asText(metric?.target),
  min: asText(metric?.min),
  max: asText(metric?.max),
  formula: asText(metric?.formula),
  isComputed: Boolean(metric?.formula),
});

/** @param {import("../lib/reader.js").Reader} row */
export function readMetric(row) {
  const { goal } = row.values;
  const [min, max] = [row.number("min"), row.number("max")];
  if (!goal) row.fault("goal", "Say which way is better.");
  if (min > max) row.fault("max", `Enter at least ${format.value(min)}, the lower limit.`);
  return compact({
    goal: goal === "none" ? undefined : goal,
    target: goal === "target" ? row.number("target", { required: true }) : undefined,
    min,
    max,
    formula: row.text("formula") || undefined,
  });
}

/** With `exists`, the name and the goal stay, as does whether it is computed. */
export function MetricFields({ exists }) {
  const { goal, formula, isComputed } = useFields().values;
  const syntax = html`Such as <code>${"0.8 * gold + 0.1 * `Time (h)`"}</code>. It is worked out from parameters and other results, and never entered.`;
  return html`
    <div class="parameter">
      <${Field} label="Name" name="name" api="" readonly=${exists} placeholder="Yield (%)" />
      <${Field} label="Goal" name="goal" options=${GOALS} disabled=${exists} />
      <div class="range">
        ${goal === "target" && html`<${Field} label="Target" name="target" />`}
        <${Field} label="At least" name="min" placeholder="no limit" />
        <${Field} label="At most" name="max" placeholder="no limit" />
      </div>
      ${
        (isComputed || !exists) &&
        html`<${More} title="Compute it by a formula" isUsed=${formula}><${Field} label="Formula" name="formula" hint=${syntax} /><//>`
      }
    </div>`;
}
