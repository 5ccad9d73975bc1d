// The form fields of a trial, and of the values that a request holds fixed.

import { html } from "../lib/html.js";
import { useStudy } from "../lib/live.js";
import {
  byLabel,
  describeConditions,
  describeValues,
  isOutside,
  reportedOf,
} from "../lib/study.js";
import { Field, More, useFields } from "../ui/fields.js";
import { optionsFor, readSettings } from "./result.js";

export const RESULT_SYNTAX =
  "A number can have its standard error, as in 71 ± 1.5 or 71 +- 1.5, or be a bound, as in <0.05.";

/** @param {Metric} metric */
export const placeholderOf = ({ type }) => (type === "binary" ? "pass or fail" : "");

export const BlockField = ({ api }) => html`
  <${Field} label="Block" name="block" api=${api} maxlength="200"
    hint="Optional: the day, plate or lot. The model removes each block's offset." />`;

/** `api` is where the trial lies in the request. */
export function OutcomeFields({ api }) {
  const { study } = useStudy();
  const { failed, state } = useFields().values;
  const metrics = reportedOf(study);
  return html`
    <div class="fields">
      ${metrics.map((metric) => html`<${Field} label=${metric.name} name="metrics.${metric.name}" api="${api}.metrics.${metric.name}" placeholder=${placeholderOf(metric)} disabled=${failed} />`)}
    </div>
    <small class="muted">${RESULT_SYNTAX}${metrics.length > 1 && " Leave empty what is not measured yet, and add it later."}</small>
    <${Field} label="It failed" name="failed" type="checkbox" hint="These settings gave no result, and the model should avoid them." />
    ${failed && html`<${Field} label="Why it failed" name="reason" api="${api}.reason" type="area" />`}
    ${state === "stopped" && !failed && html`<${Field} label="It was stopped early" name="stopped" type="checkbox" />`}
    <${BlockField} api="${api}.block" />
    <${Field} label="Note" name="note" api="${api}.metadata" type="area" spellcheck=${true} />`;
}

/** One parameter's value. `own` is a value to offer even if the study has lost it. */
export function SettingField({ name, api, own, empty = "" }) {
  const parameter = useStudy().study.parameters[name];
  const options = optionsFor(parameter, own);
  const none = ["", empty || (parameter.when ? "Not used" : "Choose…")];
  const menu = options && [none, ...byLabel(options).keys()];
  return html`
    <${Field} label=${name} name="params.${name}" api="${api}.${name}" options=${menu} placeholder=${empty}
      hint=${[!menu && describeValues(parameter), describeConditions(parameter)].filter(Boolean).join("; ")} />`;
}

/** `api` is where the settings lie in the request. */
export function SettingFields({ api, params }) {
  const names = Object.keys(useStudy().study.parameters);
  return html`
    <div class="fields">
      ${names.map((name) => html`<${SettingField} name=${name} api=${api} own=${params?.[name]} />`)}
    </div>`;
}

/** @param {Study} study */
const namesWhere = (study, holds) =>
  Object.keys(study.parameters).filter((name) => holds(study.parameters[name]));

/**
 * @param {import("../lib/parse.js").Reader} form
 * @param {Study} study
 */
export function readFixed(form, study) {
  for (const name of namesWhere(study, ({ context, when }) => context && !when))
    form.text(`params.${name}`, { required: true });
  const fixed = readSettings(form, study, Object.keys(study.parameters));
  for (const [name, value] of Object.entries(fixed))
    if (isOutside(study.parameters[name], value))
      form.error(`params.${name}`, `The study allows ${describeValues(study.parameters[name])}.`);
  return fixed;
}

export const readShared = (form, study) =>
  Object.keys(study.parameters).filter(
    (name) => form.values[`same.${name}`] && !form.text(`params.${name}`),
  );

/** With `mayShare`, a parameter can also be one value, of the model's choice, for the whole batch. */
export function FixedFields({ mayShare }) {
  const { study } = useStudy();
  const { values } = useFields();
  const contexts = namesWhere(study, ({ context }) => context);
  const free = namesWhere(study, ({ context }) => !context);
  const used = free.filter((name) => values[`params.${name}`] || values[`same.${name}`]);
  const title = `${mayShare ? "Fix or share values" : "Fix values"}${used.length ? `: ${used.join(", ")}` : ""}`;
  const field = (name) => html`
    <div class="field">
      <${SettingField} name=${name} api="fixed" empty="The model chooses" />
      ${
        mayShare &&
        !values[`params.${name}`] &&
        html`<${Field} label="Same for all" aria-label="Same ${name} for all" name="same.${name}" type="checkbox" />`
      }
    </div>`;
  return html`
    ${contexts.length > 0 && html`<div class="fields">${contexts.map((name) => html`<${SettingField} name=${name} api="fixed" />`)}</div>`}
    <${More} title=${title} isUsed=${used.length}>
      <div class="fields">${free.map(field)}</div>
    <//>`;
}
