// A study's state, progress, best result and model health, in few words.

import { inFormWords } from "../lib/errors.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { goalsOf, resultsOf } from "../lib/study.js";
import { Badge, Notice } from "../ui/basics.js";

/** Each has a `max`, the `value` used, and a `text`. @param {Study} study */
function budgetsOf(study) {
  const { max_trials, budget_used, max_cost, cost } = study;
  const [spent, reserved] = [study.cost_spent ?? 0, study.cost_reserved ?? 0];
  const ofTrials = (max) => `${format.whole(budget_used)} of ${format.count(max, "trial")}`;
  const ofCost = (max) =>
    cost === "duration"
      ? `${format.duration(spent)} of ${format.duration(max)}`
      : `${format.estimate(spent)} of ${format.value(max)} ${cost ?? "full trials"}`;
  const budgets = [];
  if (max_trials !== null)
    budgets.push({ max: max_trials, value: budget_used, text: ofTrials(max_trials) });
  if (max_cost !== null) {
    const text = ofCost(max_cost) + describeReserved(study);
    budgets.push({ max: max_cost, value: spent + reserved, text });
  }
  return budgets;
}

/** @param {Study} study */
export const describeReserved = ({ cost, cost_reserved: reserved }) =>
  reserved
    ? `, and ${cost === "duration" ? format.duration(reserved) : format.estimate(reserved)} reserved for running trials`
    : "";

export const isBudgetSpent = (study) => budgetsOf(study).some(({ max, value }) => value >= max);

/** @param {{study: Study}} props */
export function StateBadge({ study }) {
  if (study.deleted_at) return html`<${Badge} kind="deleted" />`;
  const hasEnded = study.state === "active" && isBudgetSpent(study) && !study.counts.running;
  return hasEnded
    ? html`<${Badge} kind="finished">budget used<//>`
    : html`<${Badge} kind=${study.state} />`;
}

export const describeCounts = ({ counts }) =>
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
export const seeksExtreme = (study) => study.is_bandit && study.strategy.name !== "ucb";

/** The figure of a study with one goal and a best trial. @param {Study} study */
export function bestFigure(study) {
  const [[best], [goal]] = [study.best, goalsOf(study)];
  const { estimate = null, interval } = best;
  return estimate === null || seeksExtreme(study)
    ? format.resultOf(best, goal.name, goal)
    : `≈ ${format.estimateOf(goal, estimate, interval)}`;
}

/** @param {{study: Study}} props */
export function BestSummary({ study }) {
  const goals = goalsOf(study);
  if (!study.best.length || !goals.length) return "–";
  if (study.within_noise) return html`<span class="muted">Cannot be told from noise</span>`;
  if (goals.length > 1) return `${format.count(study.best_count, "trial")} on the Pareto front`;
  return html`<strong>${bestFigure(study)}</strong> <span class="muted">${format.shorten(goals[0].name, 30)}</span>`;
}

const NOMINAL_COVERAGE = 0.8;
const FEWEST_TO_JUDGE = 10;

/**
 * Checks the model's health. Each finding has a `kind`, a short `title` and a `text`; the gravest comes first.
 * One that `isUrgent` stands above every tab.
 * @param {Study} study
 */
export function health(study) {
  const { model, recent } = study;
  const found = [];
  const add = (kind, title, text, isUrgent = false) => found.push({ kind, title, text, isUrgent });
  if (study.pulse.model_forbidden)
    add("warn", "This token may not use the model", inFormWords(study.pulse.model_forbidden), true);
  if (model.last_error) {
    const text = html`Your results are safe, and suggestions go on. The cause: <code>${model.last_error}</code>`;
    add("bad", "The last fit failed", text, true);
  }
  if (!study.pulse.worker_alive) {
    const effect = study.is_bandit
      ? "A bandit chooses without one, but the Model tab stands still."
      : "Results are saved, but the model does not learn from them.";
    const text = html`${effect} Whoever runs the server can start one with <code>quantiler-server worker</code>.`;
    add("warn", "No worker is running", text, true);
  }
  if (model.effort < 1) {
    const share = format.percent(model.effort);
    add(
      "warn",
      "A smaller model",
      `A full fit ran out of time or memory, so this one rests on ${share} of the usual rows.`,
    );
  }
  if (!resultsOf(study)) {
    const start = study.learn_from.length
      ? "come from the earlier studies"
      : "are spread over the parameters";
    add("info", "Waiting for results", `The first suggestions ${start}.`);
  } else if (model.lag > 0) {
    const unseen = format.count(model.lag, "new result or change", "new results or changes");
    add("info", "Catching up", `The model has yet to see ${unseen}.`);
  } else if (!model.last_error) {
    const when = model.fitted_at ? ` Last fitted ${format.ago(model.fitted_at)}.` : "";
    add(
      "good",
      "Up to date",
      `It has learned from ${format.count(model.results_seen, "result")}.${when}`,
    );
  }
  if (recent.fallbacks) {
    const share = `${recent.fallbacks} of the last ${format.count(recent.suggested, "suggestion")}`;
    const text = `${share} came from a space-filling sequence, because no model was ready. They are valid, but less well aimed.`;
    add("warn", "Some suggestions had no model", text);
  }
  return found;
}

export const HealthNotices = ({ findings }) =>
  findings.map(({ kind, title, text }) => html`<${Notice} kind=${kind} title=${title}>${text}<//>`);

/** How many of `count` results fell inside their 80% prediction intervals, and whether chance can explain the gap. */
export function Coverage({ subject, inside, count }) {
  if (!count) return null;
  const share = inside / count;
  const margin = Math.max(0.05, 2 * Math.sqrt((NOMINAL_COVERAGE * (1 - NOMINAL_COVERAGE)) / count));
  const [kind, verdict] =
    count < FEWEST_TO_JUDGE
      ? ["info", "That is too few to judge by."]
      : share < NOMINAL_COVERAGE - margin
        ? ["warn", "The intervals are too narrow: expect more surprises than they show."]
        : share > NOMINAL_COVERAGE + margin
          ? ["info", "The intervals are wider than they need to be."]
          : ["good", "That agrees with the stated 80%."];
  const figure = `${format.whole(inside)} of ${format.whole(count)} (${format.percent(share)})`;
  return html`<${Notice} kind=${kind}>${subject}, <strong>${figure}</strong> fell inside the 80% interval. ${verdict}<//>`;
}

/** @param {Study} study */
export function whyNoModel(study) {
  if (study.pulse.model_forbidden) return "This token may not use the model.";
  if (study.counts.completed < 2) return "The model needs at least two completed trials.";
  if (study.model.last_error) return "The model could not be fitted.";
  if (!study.pulse.worker_alive) return "There is no model, as no worker is running.";
  return study.model.lag ? "The model is not fitted yet." : "Too few trials have this result yet.";
}
