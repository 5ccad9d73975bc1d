// A parameter's values: a range, or a list.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { byLabel, optionsOf } from "../lib/parameters.js";
import { isNumber, items, parseNumber } from "../lib/parse.js";
import { asText } from "../lib/reader.js";
import { Field, useFields } from "../ui/fields.js";

const LISTS = { categorical: "choices", ordinal: "values" };
const PREVIEWED = 120;
// A code such as 007 is text.
const CODE = /^[-+]?0\d/;

export function valueFields(parameter) {
  const known = optionsOf(parameter) ?? [];
  return {
    low: asText(parameter.low),
    high: asText(parameter.high),
    step: asText(parameter.step),
    log: Boolean(parameter.log),
    options: [...byLabel(known).keys()].join("\n"),
    known,
  };
}

/** Values that were there keep their types. New ones are numbers if all the values are. */
export function parseOptions(text, known) {
  const [texts, labels] = [items(text), byLabel(known)];
  const areNumbers = texts.every((each) =>
    labels.has(each) ? typeof labels.get(each) === "number" : isNumber(each) && !CODE.test(each),
  );
  return texts.map((each) => {
    if (labels.has(each)) return labels.get(each);
    return areNumbers ? parseNumber(each) : each.replace(/^"(.+)"$/, "$1");
  });
}

/** @param {import("../lib/reader.js").Reader} row */
export function readValues(row) {
  const list = LISTS[row.values.type];
  return list ? { [list]: readOptions(row) } : readRange(row);
}

function readOptions(row) {
  const { options: text, known } = row.values;
  const options = row.parsed("options", () => parseOptions(text, known)) ?? [];
  const twice = options.find((option, index) => options.indexOf(option) < index);
  if (!options.length) row.fault("options", "List the values, one on each line.");
  if (twice !== undefined) row.fault("options", `“${twice}” is in the list twice.`);
  const joined = options.find(
    (option) => !known.includes(option) && (options.length > 1 ? /[,;] |\t/ : /[,/ ]/).test(option),
  );
  if (joined !== undefined)
    row.doubt("options", `“${joined}” is one value. If it is several, put each on its own line.`);
  return options;
}

function readRange(row) {
  const { type, log } = row.values;
  const whole = type === "int";
  const [low, high] = ["low", "high"].map((end) => row.number(end, { required: true, whole }));
  const step = row.number("step", { whole, above: 0 });
  if (low > high) row.fault("high", `Enter at least ${format.value(low)}, where the range starts.`);
  if (log && low <= 0)
    row.fault("low", "A log scale starts above 0. Raise this, or untick the box.");
  if (low < high && step > (high - low) * (1 + 1e-9))
    row.fault("step", `This is wider than the range, so only ${format.value(low)} would be tried.`);
  return { low, high, step, log: log || undefined };
}

export function ValueFields() {
  const { type, options } = useFields().values;
  if (!LISTS[type])
    return html`
      <div class="range">
        <${Field} label="From" name="low" />
        <${Field} label="To" name="high" />
        <${Field} label="Step" name="step" placeholder=${type === "int" ? "1" : "any"} />
        <${Field} label="Log scale" name="log" type="checkbox" />
      </div>`;
  const found = items(options);
  const preview = `${format.count(found.length, "value")}: ${format.shorten(found.join(" · "), PREVIEWED)}`;
  return html`
    <${Field} label="Values, one on each line" name="options" api=${LISTS[type]} type="area"
      rows=${Math.min(Math.max(found.length, 3), 8)} hint=${found.length > 0 && preview} />`;
}
