// A study's metrics and parameters, in words and back.

import { isSame } from "./edits.js";
import * as format from "./format.js";
import { parseList, parseNumber } from "./parse.js";

/**
 * Says how a trial's result breaks the metric's limits, if it does. Those of a binary metric are on
 * the chance of a pass, which one result does not settle.
 * @param {Metric} metric
 * @param {Measured} trial
 */
export function describeBreach(metric, { metrics, censored }) {
  const [{ name, min, max }, value] = [metric, metrics[metric.name]];
  if (typeof value !== "number") return false;
  const isOpenEnded = ({ below: min, above: max }[censored?.[name] ?? ""] ?? null) !== null;
  const isBroken = isOpenEnded || value < (min ?? value) || value > (max ?? value);
  return isBroken && `${name} should be ${describeBounds(metric)}`;
}

/** @param {{min?: number | null, max?: number | null}} bounds */
const describeBounds = ({ min = null, max = null }) =>
  [min !== null && `at least ${format.value(min)}`, max !== null && `at most ${format.value(max)}`]
    .filter(Boolean)
    .join(" and ");

/** @param {Metric} metric */
export function describeGoal(metric) {
  const goals = {
    maximize: "higher is better",
    minimize: "lower is better",
    target: `closer to ${format.value(metric.target)} is better`,
  };
  const words = [metric.goal && goals[metric.goal], describeBounds(metric)].filter(Boolean);
  if (metric.type !== "binary") return words.join(", ") || "recorded only";
  return words.length ? `the chance of a pass: ${words.join(", ")}` : "pass or fail";
}

/** @param {Study} study */
export const goalsOf = (study) => study.outcomes.filter((metric) => metric.goal);

/** Those that a person enters. @param {Study} study */
export const reportedOf = (study) => study.outcomes.filter((metric) => !metric.formula);

/** @param {Study} study */
export const metricNamed = (study, name) => study.outcomes.find((each) => each.name === name);

/** The values of an ordinal, a categorical or a bool; undefined for a range. */
export const optionsOf = (parameter) =>
  parameter.choices ?? parameter.values ?? (parameter.type === "bool" ? [false, true] : undefined);

/** Whether the search chooses among several values of it. @param {Parameter} parameter */
export const isFree = (parameter) =>
  !parameter.context &&
  (optionsOf(parameter)?.length ?? 2) > 1 &&
  !(parameter.low >= parameter.high);

/** As `indexOf`, for values that may be lists. */
export const positionIn = (options, value) => options.findIndex((each) => isSame(each, value));

/** Text is quoted only where it could be misread: `"1"` beside `1`, or what a list would split. */
export function optionLabel(option, options) {
  if (typeof option !== "string") return format.json(option);
  const hasTwin =
    /^([-\d]|true$|false$|null$)/.test(option) &&
    options.some((other) => other !== option && String(other) === option);
  const isOdd =
    /^$|^["\s]|\s$|[\r\n]/.test(option) ||
    parseList(option) ||
    (options.length === 1 && /[,;\t]/.test(option));
  return hasTwin || isOdd ? JSON.stringify(option) : option;
}

/** @returns {Map<string, Scalar>} */
export const byLabel = (options) =>
  new Map(options.map((option) => [optionLabel(option, options), option]));

/** A value as the text of its field. */
export function valueText(parameter, value) {
  return value === undefined ? "" : optionLabel(value, optionsOf(parameter) ?? []);
}

/** The value that this text names; `undefined` for an empty text. */
export function parseValue(parameter, text) {
  const options = optionsOf(parameter);
  if (!options || !text) return parseNumber(text);
  const labels = byLabel(options);
  const label = parseList(text) ? format.json(parseList(text)) : text;
  if (labels.has(label)) return labels.get(label);
  throw new Error(`“${text}” is not one of the values.`);
}

/** @param {Parameter} parameter */
export const isOutside = ({ low, high }, value) => value < low || value > high;

/** @param {Parameter} parameter */
export function describeValues(parameter) {
  const options = optionsOf(parameter);
  if (options) return format.shorten(options.map((x) => format.value(x)).join(" · "), 300);
  const { low, high, step, type, log } = parameter;
  if (low === undefined) return type; // its values are the type's own
  if (low === high) return `fixed at ${format.value(low)}`;
  return [
    `${format.value(low)} to ${format.value(high)}`,
    step && (type === "float" || step > 1) && `in steps of ${format.value(step)}`,
    log && "on a log scale",
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {Parameter} parameter */
export function describeConditions({ when }) {
  const conditions = Object.entries(when ?? {}).map(([parent, condition]) =>
    Array.isArray(condition)
      ? `${parent} is ${condition.map((x) => format.value(x)).join(" or ")}`
      : `${parent} is ${describeBounds(condition)}`,
  );
  return conditions.length > 0 && `only when ${conditions.join(" and ")}`;
}

/**
 * All that a parameter has beside its values. `descriptors` are their names.
 * @param {Parameter} parameter
 */
export function describeExtras(parameter, descriptors) {
  const { guess, context, fidelity, tolerance } = parameter;
  return [
    describeConditions(parameter),
    context && "given, not chosen",
    fidelity && "the fidelity: lower values are cheaper and rougher",
    guess !== undefined && `first guess ${format.value(guess)}`,
    tolerance && `tolerance ± ${format.value(tolerance)}`,
    descriptors && format.count(descriptors.length, "descriptor"),
  ]
    .filter(Boolean)
    .join("; ");
}

export const titleOf = (study) => study.name ?? study.id;
export const studyLink = (study, tab = "") => `#/studies/${titleOf(study)}${tab && `/${tab}`}`;
export const resultsOf = ({ counts }) => counts.completed + counts.failed + counts.stopped;

/** @param {Study} study */
export const costLabel = ({ cost }) =>
  cost === "duration" ? "Seconds spent" : cost ? `${cost} spent` : "Cost spent, in full trials";
