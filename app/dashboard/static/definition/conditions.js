// The conditions that switch a parameter on.

import { html } from "../lib/html.js";
import { optionLabel, parseValue } from "../lib/parameters.js";
import { items } from "../lib/parse.js";
import { asText, compact } from "../lib/reader.js";
import { Field, Rows, useFields } from "../ui/fields.js";

const BLANK = { parent: "", kind: "values", values: "", min: "", max: "" };
const KINDS = [
  ["values", "is one of"],
  ["bounds", "lies in a range"],
];

/** `parameters` are all of the study's, by name. */
export const conditionRows = (when, parameters) =>
  Object.entries(when ?? {}).map(([parent, condition]) => {
    if (!Array.isArray(condition))
      return {
        ...BLANK,
        parent,
        kind: "bounds",
        min: asText(condition.min),
        max: asText(condition.max),
      };
    const options = parameters[parent]?.choices ?? parameters[parent]?.values ?? [];
    return {
      ...BLANK,
      parent,
      values: condition.map((each) => optionLabel(each, options)).join("\n"),
    };
  });

/** @param {import("../lib/reader.js").Reader} owner */
export function readConditions(owner, parameters) {
  if (!owner.values.when.length) return undefined;
  return owner.record("when", "parent", (row) => {
    const { parent, kind, values } = row.values;
    if (!parent || !Object.hasOwn(parameters, parent))
      return [parent, row.fault("parent", "Choose a parameter.")];
    if (kind === "bounds") {
      if (!row.text("min") && !row.text("max")) row.fault("min", "Enter one end, or both.");
      return [parent, compact({ min: row.number("min"), max: row.number("max") })];
    }
    row.text("values", { required: true });
    const parse = () => items(values).map((text) => parseValue(parameters[parent], text));
    return [parent, row.parsed("values", parse)];
  });
}

/** `names` are the parameters that this one may depend on. */
export const Conditions = ({ names }) =>
  html`<${Rows} name="when" noun="condition" blank=${BLANK} api=${(row) => row.parent} Row=${Condition} names=${names} />`;

function Condition({ names }) {
  const { kind, values } = useFields().values;
  const parents = [["", "Choose…"], ...names.map((name) => [name, name])];
  return html`
    <div class="parameter">
      <${Field} label="Used only when" name="parent" api="" options=${parents} />
      <${Field} label="Test" name="kind" options=${KINDS} />
      ${
        kind === "values"
          ? html`<${Field} label="These values" name="values" type="area" rows=${Math.min(values.split("\n").length, 5)} />`
          : html`
            <div class="range">
              <${Field} label="At least" name="min" placeholder="no limit" />
              <${Field} label="At most" name="max" placeholder="no limit" />
            </div>`
      }
    </div>`;
}
