// The model's health and honesty, in plain words.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { Notice } from "../ui/basics.js";
import { resultsOf } from "./standing.js";

const PROMISED = 0.8;
const FEWEST_TO_JUDGE = 10;

/**
 * Each finding has a `kind`, a short `title` and a `text`; the gravest comes first.
 * One that `isUrgent` stands above every tab.
 * @param {Study} study
 */
export function health(study) {
  const { model, recent } = study;
  const found = [];
  const add = (kind, title, text, isUrgent = false) => found.push({ kind, title, text, isUrgent });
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
    const text = `${share} came from an even spread, because no model was ready. They are valid, but less well aimed.`;
    add("warn", "Some suggestions had no model", text);
  }
  return found;
}

export const Findings = ({ findings }) =>
  findings.map(({ kind, title, text }) => html`<${Notice} kind=${kind} title=${title}>${text}<//>`);

/** How many of `count` results fell inside their 80% bands, and whether chance can explain the gap. */
export function Coverage({ subject, inside, count }) {
  if (!count) return null;
  const share = inside / count;
  const margin = Math.max(0.05, 2 * Math.sqrt((PROMISED * (1 - PROMISED)) / count));
  const [kind, verdict] =
    count < FEWEST_TO_JUDGE
      ? ["info", "That is too few to judge by."]
      : share < PROMISED - margin
        ? ["warn", "The bands are too narrow: expect more surprises than they show."]
        : share > PROMISED + margin
          ? ["info", "The bands are wider than they need to be."]
          : ["good", "That agrees with the 80% that a band promises."];
  const figure = `${format.whole(inside)} of ${format.whole(count)} (${format.percent(share)})`;
  return html`<${Notice} kind=${kind}>${subject}, <strong>${figure}</strong> fell inside the band. ${verdict}<//>`;
}

/** @param {Study} study */
export function whyNoModel(study) {
  if (study.counts.completed < 2) return "The model needs at least two completed trials.";
  if (study.model.last_error) return "The model could not be fitted.";
  if (!study.pulse.worker_alive) return "There is no model, as no worker is running.";
  return study.model.lag ? "The model is not fitted yet." : "Too few trials have this result yet.";
}
