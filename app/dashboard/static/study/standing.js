// A study's state, progress and best result, in few words.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { goalsOf } from "../lib/metrics.js";
import { Badge } from "../ui/basics.js";

export const titleOf = (study) => study.name ?? study.id;
export const studyLink = (study, tab = "") => `#/studies/${titleOf(study)}${tab && `/${tab}`}`;
export const resultsOf = ({ counts }) => counts.completed + counts.failed + counts.stopped;

/** @param {Study} study */
export const costWords = ({ cost }) =>
  cost === "duration" ? "Seconds spent" : cost ? `${cost} spent` : "Cost spent, in full trials";

/** Each has a `max`, the `value` used, and a `text`. @param {Study} study */
function budgetsOf({ max_trials, budget_used, max_cost, cost, cost_spent }) {
  const spent = cost_spent ?? 0;
  const ofTrials = (max) => `${format.whole(budget_used)} of ${format.count(max, "trial")}`;
  const ofCost = (max) =>
    cost === "duration"
      ? `${format.duration(spent)} of ${format.duration(max)}`
      : `${format.estimate(spent)} of ${format.value(max)} ${cost ?? "full trials"}`;
  return [
    ...(max_trials === null
      ? []
      : [{ max: max_trials, value: budget_used, text: ofTrials(max_trials) }]),
    ...(max_cost === null ? [] : [{ max: max_cost, value: spent, text: ofCost(max_cost) }]),
  ];
}

export const isBudgetSpent = (study) => budgetsOf(study).some(({ max, value }) => value >= max);

/** @param {{study: Study}} props */
export function StateBadge({ study }) {
  if (study.deleted_at) return html`<${Badge} kind="deleted" />`;
  const hasEnded = study.state === "active" && isBudgetSpent(study) && !study.counts.running;
  return hasEnded
    ? html`<${Badge} kind="finished">budget used<//>`
    : html`<${Badge} kind=${study.state} />`;
}

export const countsInWords = ({ counts }) =>
  ["completed", "running", "failed", "stopped", "queued", "expired"]
    .filter((state) => counts[state])
    .map((state) => `${format.whole(counts[state])} ${state}`)
    .join(" · ") || "No trials yet";

export const Budgets = ({ study }) =>
  budgetsOf(study).map(
    ({ max, value, text }) => html`
      <div class="budget">
        <progress max=${max} value=${value} aria-label="Budget used" /><small class="muted">${text}</small>
      </div>`,
  );

/** Whether the study seeks one outstanding result, and not a good average. @param {Study} study */
export const seeksRecord = (study) => study.is_bandit && study.strategy.name !== "ucb";

/** The figure of a study with one goal and a best trial. @param {Study} study */
export function bestFigure(study) {
  const [{ value, estimate = null, interval }] = study.best;
  return estimate === null || seeksRecord(study)
    ? format.result(value, goalsOf(study)[0])
    : `≈ ${format.estimate(estimate, interval)}`;
}

/** @param {{study: Study}} props */
export function BestInWords({ study }) {
  const goals = goalsOf(study);
  if (!study.best.length) return "–";
  if (goals.length > 1) return `${format.count(study.best_count, "trial")} on the Pareto front`;
  return html`<strong>${bestFigure(study)}</strong> <span class="muted">${format.shorten(goals[0].name, 30)}</span>`;
}
