// Values that hold for one request: the contexts, and whatever else the user wants to fix.

import { html } from "../lib/html.js";
import { describeValues, isOutside } from "../lib/parameters.js";
import { useStudy } from "../study/context.js";
import { Field, More, useFields } from "../ui/fields.js";
import { SettingField } from "./fields.js";
import { readSettings } from "./result.js";

/** @param {Study} study */
const namesWhere = (study, holds) =>
  Object.keys(study.parameters).filter((name) => holds(study.parameters[name]));

/**
 * @param {import("../lib/reader.js").Reader} form
 * @param {Study} study
 */
export function readFixed(form, study) {
  for (const name of namesWhere(study, ({ context, when }) => context && !when))
    form.text(`params.${name}`, { required: true });
  const fixed = readSettings(form, study, Object.keys(study.parameters));
  for (const [name, value] of Object.entries(fixed))
    if (isOutside(study.parameters[name], value))
      form.fault(`params.${name}`, `The plan allows ${describeValues(study.parameters[name])}.`);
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
  const held = free.filter((name) => values[`params.${name}`] || values[`same.${name}`]);
  const title = `${mayShare ? "Fix or share values" : "Fix values"}${held.length ? `: ${held.join(", ")}` : ""}`;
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
    <${More} title=${title} isUsed=${held.length}>
      <div class="fields">${free.map(field)}</div>
    <//>`;
}
