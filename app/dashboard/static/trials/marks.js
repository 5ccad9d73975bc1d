// What is remarkable about a trial, wherever it is shown.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { breaksLimit, limitWords } from "../lib/metrics.js";
import { useStudy } from "../study/context.js";
import { Badge, Button } from "../ui/basics.js";
import { Cell } from "../ui/table.js";

const limitBroken = (trial, metric) =>
  breaksLimit(metric, trial.metrics[metric.name]) &&
  `${metric.name} should be ${limitWords(metric)}`;

/**
 * Each has a short `label` and a `text`.
 * @param {Study} study
 * @param {Trial} trial
 */
export function remarks(study, trial) {
  const suspects = study.model.suspects.filter(({ number }) => number === trial.number);
  const found = {
    "outside the plan": trial.violations,
    "breaks a limit": study.outcomes.map((metric) => limitBroken(trial, metric)).filter(Boolean),
    "lacks a result": trial.missing.length ? [`Waiting for ${format.list(trial.missing)}`] : [],
    "please check": suspects.map(
      ({ metric, expected }) =>
        `Similar trials suggest that ${metric} is about ${format.estimate(expected)}`,
    ),
  };
  return Object.entries(found)
    .filter(([, texts]) => texts.length)
    .map(([label, texts]) => ({ label, text: `${texts.join("; ")}.` }));
}

export const Remarks = ({ trial }) =>
  remarks(useStudy().study, trial).map(
    ({ label, text }) => html`<${Badge} kind="remark" title=${text}>${label}<//>`,
  );

/** Opens the trial's details. */
export function TrialLink({ number, children }) {
  const { openTrial } = useStudy();
  return html`<${Button} class="link" aria-label="Trial ${number}" onClick=${() => openTrial(number)}>${children ?? number}<//>`;
}

export function SettingCell({ trial, name }) {
  const shown = format.settingOf(useStudy().study, trial, name);
  const mark = trial.violations.find((text) => text.startsWith(`${name}: `));
  return html`<${Cell} value=${trial.params[name]} shown=${shown} mark=${mark} data-caption=${name} />`;
}

export function MetricCell({ trial, metric }) {
  const value = trial.metrics[metric.name];
  return html`<${Cell} value=${value} shown=${format.result(value, metric)} mark=${limitBroken(trial, metric)} />`;
}
