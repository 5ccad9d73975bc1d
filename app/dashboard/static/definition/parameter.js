// The fields of one parameter.

import { DraftDescriptors } from "../files/descriptors.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { isOutside, parseValue, valueText } from "../lib/parameters.js";
import { items } from "../lib/parse.js";
import { compact } from "../lib/reader.js";
import { Field, More, useFields } from "../ui/fields.js";
import { Conditions, conditionRows } from "./conditions.js";
import { parseOptions, readValues, ValueFields, valueFields } from "./values.js";

const TYPES = [
  ["float", "A number in a range"],
  ["int", "A whole number in a range"],
  ["categorical", "One of several choices"],
  ["ordinal", "One of several levels, in order"],
];
const ROLES = {
  "": ["Quantiler chooses it", ""],
  context: ["It is given, not chosen", "Such as the substrate. You state it each time you ask."],
  fidelity: ["Lower values are cheap previews", "Such as epochs. The highest is the real thing."],
};

/** `parameters` are all of the study's, by name. `given` is the name that it came with. */
export function parameterFields(name = "", parameters = {}) {
  const parameter = Object.hasOwn(parameters, name) ? parameters[name] : { type: "float" };
  const { type, when, guess, context, fidelity, choices, descriptors } = parameter;
  return {
    name,
    given: name,
    type,
    ...valueFields(parameter),
    guess: valueText(parameter, guess === null && !choices?.includes(null) ? undefined : guess),
    role: context ? "context" : fidelity ? "fidelity" : "",
    when: conditionRows(when, parameters),
    described: descriptors ? { choices, descriptors } : null,
    backfill: "",
  };
}

/** A name that came from elsewhere keeps its spaces. */
export const readName = (row) =>
  row.values.name && row.values.name === row.values.given
    ? row.values.name
    : row.text("name", { required: true });

/**
 * All but its conditions, which need the other parameters.
 * @param {import("../lib/reader.js").Reader} row
 */
export function readParameter(row) {
  const { type, role } = row.values;
  /** @type {any} */
  const parameter = { type, ...readValues(row) };
  const guess = role === "context" ? undefined : readSetting(row, "guess", parameter);
  if (isOutside(parameter, guess)) row.fault("guess", "This lies outside the range.");
  const descriptors = parameter.choices && readDescriptors(row, parameter.choices);
  return compact({ ...parameter, guess, ...(role && { [role]: true }), descriptors });
}

export const readSetting = (row, name, parameter) =>
  row.parsed(name, () => parseValue(parameter, row.text(name)));

/** They follow their choices, wherever those now stand in the list. */
function readDescriptors(row, choices) {
  const { described } = row.values;
  if (!described) return undefined;
  // A sheet's names are text, even those of choices that are numbers.
  const rows = described.choices.map((choice, index) => [choice, index]);
  const known = new Map([...rows.map(([choice, index]) => [String(choice), index]), ...rows]);
  const places = choices.map((choice) => known.get(choice) ?? known.get(String(choice)) ?? -1);
  const unknown = choices.filter((_, index) => places[index] < 0).map(String);
  if (unknown.length) {
    const names = format.shorten(format.list(unknown), 200);
    row.doubt("options", `There are no descriptors for ${names}. A sheet can add them later.`);
  }
  const columns = Object.entries(described.descriptors);
  return Object.fromEntries(
    columns.map(([name, cells]) => [name, places.map((at) => cells[at] ?? null)]),
  );
}

/**
 * `names` are those of the study's parameters. With `exists`, the name and the kind stay.
 * With `hasHistory`, it asks what the trials that lack it were run with.
 */
export function ParameterFields({ names, exists, hasHistory }) {
  const { values, set } = useFields();
  const { name, type, role, guess, when, described, options, known } = values;
  const listed = type === "categorical" || type === "ordinal";
  const menu = (none, chosen) =>
    listed
      ? [
          ["", none],
          ...[...new Set([...items(options), chosen])].filter(Boolean).map((x) => [x, x]),
        ]
      : undefined;
  const roles = Object.entries(ROLES).map(([key, [label]]) => [key, label]);
  const backfill = html`
    <${Field} label="Past trials had" name="backfill" options=${menu("Choose…", values.backfill)}
      hint="The value that it had in the trials so far, where they have none on record." />`;
  const title = `First guess, conditions${type === "categorical" ? ", descriptors" : ""} and role`;
  return html`
    <div class="parameter">
      <${Field} label="Name" name="name" api="" readonly=${exists} placeholder="Temperature (°C)" />
      <${Field} label="Kind" name="type" options=${TYPES} disabled=${exists} />
      <${ValueFields} />
      ${hasHistory && !exists && backfill}
      <${More} title=${title} isUsed=${guess || role || when.length || described}>
        <div class="fields wide">
          <${Field} label="Role" name="role" api=${role || "role"} options=${roles} hint=${ROLES[role][1]} />
          ${
            role !== "context" &&
            html`
            <${Field} label="First guess" name="guess" options=${menu("None", guess)}
              hint="What you would try first. The search leans to it, less with each result." />`
          }
        </div>
        <${Conditions} names=${names.filter((each) => each && each !== name)} />
        ${hasHistory && exists && backfill}
        ${
          type === "categorical" &&
          !exists &&
          html`<${DraftDescriptors} described=${described} choices=${() => parseOptions(options, known)}
          onChange=${(to) => set({ described: to, ...(!options.trim() && valueFields(to)) })} />`
        }
      <//>
    </div>`;
}
