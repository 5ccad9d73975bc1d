// The form fields of one parameter: its values, role and conditions.

import { DraftDescriptors } from "../files/descriptors.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { asText, compact, isNumber, items, parseList, parseNumber } from "../lib/parse.js";
import { byLabel, isOutside, optionsOf, parseValue, positionIn, valueText } from "../lib/study.js";
import { Field, More, Rows, useFields } from "../ui/fields.js";

const TYPES = [
  ["float", "A number in a range"],
  ["int", "A whole number in a range"],
  ["categorical", "One of several choices"],
  ["ordinal", "One of several levels, in order"],
  ["bool", "On or off: true or false"],
];
const ROLES = {
  "": ["Quantiler chooses it", ""],
  context: ["It is given, not chosen", "Such as the substrate. You state it each time you ask."],
  fidelity: [
    "The fidelity: lower is cheaper and rougher",
    "Such as epochs. Only results at the highest value can be the best.",
  ],
};

/** `parameters` are all of the study's, by name. `given` is the name that it came with. */
export function parameterFields(name = "", parameters = {}) {
  const parameter = Object.hasOwn(parameters, name) ? parameters[name] : { type: "float" };
  const { type, when, guess, context, fidelity, choices, descriptors, tolerance } = parameter;
  return {
    name,
    given: name,
    type,
    shape: ["choices", "values", "low"].find((field) => field in parameter) ?? "",
    ...valueFields(parameter),
    guess: valueText(parameter, guess === null && !choices?.includes(null) ? undefined : guess),
    tolerance: asText(tolerance),
    role: context ? "context" : fidelity ? "fidelity" : "",
    when: conditionRows(when, parameters),
    described: descriptors ? { choices, descriptors } : null,
    backfill: "",
    baseline: "",
  };
}

/** A name that came from elsewhere keeps its spaces. */
export const readName = (row) =>
  row.values.name && row.values.name === row.values.given
    ? row.values.name
    : row.text("name", { required: true });

/**
 * All but its conditions, which need the other parameters.
 * @param {import("../lib/parse.js").Reader} row
 */
export function readParameter(row) {
  const { type, role } = row.values;
  /** @type {any} */
  const parameter = { type, ...readValues(row) };
  const guess = role === "context" ? undefined : readSetting(row, "guess", parameter);
  if (isOutside(parameter, guess)) row.error("guess", "This lies outside the range.");
  const descriptors = type === "categorical" ? readDescriptors(row, parameter.choices) : undefined;
  const tolerance = hasTolerance(row.values) ? row.number("tolerance") : undefined;
  return compact({ ...parameter, guess, tolerance, ...(role && { [role]: true }), descriptors });
}

/** @param {Record<string, any>} fields */
const hasTolerance = (fields) =>
  ["low", "values"].includes(shapeOf(fields)) && fields.role !== "fidelity";

export const readSetting = (row, name, parameter) =>
  row.parsed(name, () => parseValue(parameter, row.text(name)));

/** They follow their choices, wherever those now stand in the list. */
function readDescriptors(row, choices) {
  const { described } = row.values;
  if (!described) return undefined;
  // A sheet's names are text, even those of choices that are numbers.
  const rows = described.choices.map((choice, index) => [choice, index]);
  const text = (choice) => format.value(parseList(String(choice)) ?? choice);
  const known = new Map([...rows.map(([choice, index]) => [text(choice), index]), ...rows]);
  const places = choices.map((choice) => known.get(choice) ?? known.get(text(choice)) ?? -1);
  const unknown = choices.filter((_, index) => places[index] < 0).map(text);
  if (unknown.length) {
    const names = format.shorten(format.list(unknown), 200);
    row.warn("options", `There are no descriptors for ${names}. A sheet can add them later.`);
  }
  const columns = Object.entries(described.descriptors);
  return Object.fromEntries(
    columns.map(([name, cells]) => [name, places.map((at) => cells[at] ?? null)]),
  );
}

/**
 * `names` are those of the study's parameters. With `exists`, the name and the kind stay.
 * With `hasHistory`, it asks what the trials that lack it were run with, and with
 * `hasBaseline`, what its value is in the baseline.
 */
export function ParameterFields({ names, exists, hasHistory, hasBaseline }) {
  const { values, set } = useFields();
  const { name, type, role, guess, when, described, options, known } = values;
  const listed = type === "bool" ? ["false", "true"] : isListed(values) && items(options);
  const menu = (none, chosen) =>
    listed && [["", none], ...[...new Set([...listed, chosen])].filter(Boolean)];
  const roles = Object.entries(ROLES).map(([key, [label]]) => [key, label]);
  const backfill = html`
    <${Field} label="Past trials had" name="backfill" options=${menu("Choose…", values.backfill)}
      hint="The value that it had in the trials so far, where they have none on record." />`;
  const title = `First guess, conditions${type === "categorical" ? ", descriptors" : hasTolerance(values) ? ", tolerance" : ""} and role`;
  return html`
    <div class="parameter">
      <${Field} label="Name" name="name" api="" readonly=${exists} placeholder="Temperature (°C)" />
      <${Field} label="Kind" name="type" options=${type in SHAPES ? TYPES : [...TYPES, type]} disabled=${exists} />
      <${ValueFields} />
      ${hasHistory && !exists && backfill}
      ${hasBaseline && html`<${Field} label="In the baseline" name="baseline" options=${menu(when.length ? "Not used" : "Choose…", values.baseline)} />`}
      <${More} title=${title} isUsed=${guess || values.tolerance || role || when.length || described}>
        <div class="fields wide">
          <${Field} label="Role" name="role" api=${role || "role"} options=${roles} hint=${ROLES[role][1]} />
          ${
            role !== "context" &&
            html`
            <${Field} label="First guess" name="guess" options=${menu("None", guess)}
              hint="What you would try first. The search leans to it, less with each result." />`
          }
          ${
            hasTolerance(values) &&
            html`
            <${Field} label="Tolerance" name="tolerance" placeholder="none"
              hint="In production the real value misses the set one by up to this much. The search looks for settings that allow for it." />`
          }
        </div>
        <${Conditions} names=${names.filter((each) => each && each !== name)} />
        ${hasHistory && exists && backfill}
        ${
          type === "categorical" &&
          !exists &&
          html`<${DraftDescriptors} described=${described} choices=${() => parseOptions(options, known)}
          onChange=${(to) => set({ described: to, ...(to && !options.trim() && valueFields(to)) })} />`
        }
      <//>
    </div>`;
}

const SHAPES = {
  float: "low",
  int: "low",
  categorical: "choices",
  ordinal: "values",
  bool: "only",
};
const PREVIEWED = 120;
// A code such as 007 is text, as is one with more digits than a number holds.
const CODE = /^[-+]?(0\d|\d{16,}$)/;

/** The field that gives a row's values. A type that the menu lacks has the one that it came with. */
const shapeOf = (row) => SHAPES[row.type] ?? row.shape;
const isListed = (row) => ["choices", "values"].includes(shapeOf(row));

function valueFields(parameter) {
  const known = optionsOf(parameter) ?? [];
  return {
    only: parameter.type === "bool" && known.length === 1 ? String(known[0]) : "",
    low: asText(parameter.low),
    high: asText(parameter.high),
    step: asText(parameter.step),
    log: Boolean(parameter.log),
    options: [...byLabel(known).keys()].join("\n"),
    known,
  };
}

/** Values that were there keep their types. New ones are numbers if all the values are. */
function parseOptions(text, known) {
  const [texts, labels] = [items(text), byLabel(known)];
  const areNumbers = texts.every((each) =>
    labels.has(each) ? typeof labels.get(each) === "number" : isNumber(each) && !CODE.test(each),
  );
  return texts.map((each) => {
    if (labels.has(each)) return labels.get(each);
    return areNumbers ? parseNumber(each) : (parseList(each) ?? each.replace(/^"(.+)"$/, "$1"));
  });
}

/** @param {import("../lib/parse.js").Reader} row */
function readValues(row) {
  const [shape, { only }] = [shapeOf(row.values), row.values];
  if (isListed(row.values)) return { [shape]: readOptions(row) };
  if (shape === "low") return readRange(row);
  return only ? { choices: [only === "true"] } : {};
}

function readOptions(row) {
  const { options: text, known } = row.values;
  const options = row.parsed("options", () => parseOptions(text, known)) ?? [];
  const twice = options.find((option, index) => positionIn(options, option) < index);
  if (!options.length) row.error("options", "List the values, one on each line.");
  if (twice !== undefined) row.error("options", `“${format.value(twice)}” is in the list twice.`);
  const joined = options.find(
    (option) =>
      typeof option === "string" &&
      !known.includes(option) &&
      (options.length > 1 ? /[,;] |\t/ : /[,/ ]/).test(option),
  );
  if (joined !== undefined)
    row.warn("options", `“${joined}” is one value. If it is several, put each on its own line.`);
  return options;
}

function readRange(row) {
  const { type, log } = row.values;
  const whole = type === "int";
  const [low, high] = ["low", "high"].map((end) => row.number(end, { required: true, whole }));
  const step = row.number("step", { whole, above: 0 });
  if (low > high) row.error("high", `Enter at least ${format.value(low)}, where the range starts.`);
  if (log && low <= 0)
    row.error("low", "A log scale starts above 0. Raise this, or untick the box.");
  if (low < high && step > (high - low) * (1 + 1e-9))
    row.error("step", `This is wider than the range, so only ${format.value(low)} would be tried.`);
  return { low, high, step, log: log || undefined };
}

const SWITCHED = [
  ["", "Both"],
  ["true", "Only true"],
  ["false", "Only false"],
];

function ValueFields() {
  const { values } = useFields();
  const [shape, { type, options, known }] = [shapeOf(values), values];
  if (!shape) return null;
  if (shape === "only")
    return html`<${Field} label="Values" name="only" api="choices" options=${SWITCHED} />`;
  if (shape === "low")
    return html`
      <div class="range">
        <${Field} label="From" name="low" />
        <${Field} label="To" name="high" />
        <${Field} label="Step" name="step" placeholder=${type === "int" ? "1" : "any"} />
        <${Field} label="Log scale" name="log" type="checkbox" />
      </div>`;
  const found = items(options);

  return html`
    <${Field} label="Values, one on each line" name="options" api=${shape} type="area"
      rows=${Math.min(Math.max(found.length, 3), 8)} hint=${found.length > 0 && describeOptions(options, known)} />`;
}

/** Says how the list is read, so that a version 3.10 is not taken for the number 3.1 unseen. */
function describeOptions(text, known) {
  try {
    const options = parseOptions(text, known);
    const isRespelt = items(text).some((each, at) => /\.\d+0$/.test(each) && each !== options[at]);
    const advice = isRespelt ? ". To keep one as it is spelt, put it in double quotes." : "";
    return `${format.count(options.length, "value")}: ${format.shorten(options.map((x) => format.value(x)).join(" · "), PREVIEWED)}${advice}`;
  } catch (error) {
    return error.message;
  }
}

const BLANK = { parent: "", kind: "values", values: "", min: "", max: "" };
const KINDS = [
  ["values", "is one of"],
  ["bounds", "lies in a range"],
];

/** `parameters` are all of the study's, by name. */
const conditionRows = (when, parameters) =>
  Object.entries(when ?? {}).map(([parent, condition]) => {
    const row = { ...BLANK, parent };
    if (!Array.isArray(condition))
      return { ...row, kind: "bounds", min: asText(condition.min), max: asText(condition.max) };
    const texts = condition.map((each) => valueText(parameters[parent] ?? {}, each));
    return { ...row, values: texts.join("\n") };
  });

/** @param {import("../lib/parse.js").Reader} owner */
export function readConditions(owner, parameters) {
  if (!owner.values.when.length) return undefined;
  return owner.record("when", "parent", (row) => {
    const { parent, kind, values } = row.values;
    if (!parent || !Object.hasOwn(parameters, parent))
      return [parent, row.error("parent", "Choose a parameter.")];
    if (kind === "bounds") {
      if (!row.text("min") && !row.text("max")) row.error("min", "Enter one end, or both.");
      return [parent, compact({ min: row.number("min"), max: row.number("max") })];
    }
    row.text("values", { required: true });
    const parse = () => items(values).map((text) => parseValue(parameters[parent], text));
    return [parent, row.parsed("values", parse)];
  });
}

/** `names` are the parameters that this one may depend on. */
const Conditions = ({ names }) =>
  html`<${Rows} name="when" noun="condition" blank=${BLANK} api=${(row) => row.parent} Row=${Condition} names=${names} />`;

function Condition({ names }) {
  const { kind, values } = useFields().values;
  return html`
    <div class="parameter">
      <${Field} label="Used only when" name="parent" api="" options=${[["", "Choose…"], ...names]} />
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
