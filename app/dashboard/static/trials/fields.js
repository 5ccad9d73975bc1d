// The fields of a trial: its outcome and its settings.

import { html } from "../lib/html.js";
import { reportedOf } from "../lib/metrics.js";
import { byLabel, describeConditions, describeValues } from "../lib/parameters.js";
import { useStudy } from "../study/context.js";
import { Field, useFields } from "../ui/fields.js";
import { optionsFor } from "./result.js";

/** `api` is where the trial lies in the request. */
export function OutcomeFields({ api }) {
  const { study } = useStudy();
  const { failed, state } = useFields().values;
  const metrics = reportedOf(study);
  return html`
    <div class="fields">
      ${metrics.map(({ name }) => html`<${Field} label=${name} name="metrics.${name}" api="${api}.metrics.${name}" disabled=${failed} />`)}
    </div>
    ${metrics.length > 1 && html`<small class="muted">Leave empty what is not measured yet, and add it later.</small>`}
    <${Field} label="It failed" name="failed" type="checkbox" hint="These settings gave no result, and the model should avoid them." />
    ${failed && html`<${Field} label="Why it failed" name="reason" api="${api}.reason" type="area" />`}
    ${state === "stopped" && !failed && html`<${Field} label="It was stopped early" name="stopped" type="checkbox" />`}
    <${Field} label="Note" name="note" api="${api}.metadata" type="area" spellcheck=${true} />`;
}

/** One parameter's value. `own` is a value to offer even if the plan has lost it. */
export function SettingField({ name, api, own, empty = "" }) {
  const parameter = useStudy().study.parameters[name];
  const options = optionsFor(parameter, own);
  const menu = options && [
    ["", empty || (parameter.when ? "Not used" : "Choose…")],
    ...[...byLabel(options).keys()].map((label) => [label, label]),
  ];
  return html`
    <${Field} label=${name} name="params.${name}" api="${api}.${name}" options=${menu} placeholder=${empty}
      hint=${[!menu && describeValues(parameter), describeConditions(parameter)].filter(Boolean).join("; ")} />`;
}

export function SettingFields({ api, params }) {
  const names = Object.keys(useStudy().study.parameters);
  return html`
    <div class="fields">
      ${names.map((name) => html`<${SettingField} name=${name} api="${api}.params" own=${params?.[name]} />`)}
    </div>`;
}
