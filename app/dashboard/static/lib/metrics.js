// Goals and limits.

import * as format from "./format.js";

/** Lower is better. @param {Metric} metric */
export function lossOf({ goal, target }, value) {
  if (goal === "target") return Math.abs(value - (target ?? 0));
  return goal === "maximize" ? -value : value;
}

/** @param {Metric} metric */
export const breaksLimit = ({ min, max }, value) =>
  value < (min ?? value) || value > (max ?? value);

/** @param {{min?: number | null, max?: number | null}} bounds */
export const limitWords = ({ min = null, max = null }) =>
  [min !== null && `at least ${format.value(min)}`, max !== null && `at most ${format.value(max)}`]
    .filter(Boolean)
    .join(" and ");

/** @param {Metric} metric */
export function goalWords(metric) {
  const goals = {
    maximize: "higher is better",
    minimize: "lower is better",
    target: `closer to ${format.value(metric.target)} is better`,
  };
  const words = [metric.goal && goals[metric.goal], limitWords(metric)];
  return words.filter(Boolean).join(", ") || "recorded only";
}

/** @param {Study} study */
export const goalsOf = (study) => study.outcomes.filter((metric) => metric.goal);

/** Those that a person enters. @param {Study} study */
export const reportedOf = (study) => study.outcomes.filter((metric) => !metric.formula);

/** What the server's `best` is called. @param {Study} study */
export const bestName = (study) => (goalsOf(study).length > 1 ? "Pareto front" : "Best");
