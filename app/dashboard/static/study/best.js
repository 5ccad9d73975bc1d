// The tile with the best so far, as the server has it.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { goalsOf, goalWords } from "../lib/metrics.js";
import { Remarks, TrialLink } from "../trials/marks.js";
import { Facts } from "../ui/basics.js";
import { useStudy } from "./context.js";
import { bestFigure, seeksRecord } from "./standing.js";

export const Tile = ({ label, figure, facts, children }) => html`
  <section class="card tile" aria-label=${label}>
    <div><h2>${label}</h2><p class="figure">${figure}</p><div class="muted">${children}</div></div>
    ${facts && html`<${Facts} pairs=${facts} kind="chips" />`}
  </section>`;

export function BestTile() {
  const { study } = useStudy();
  const [best] = study.best;
  const [goal, ...others] = goalsOf(study);
  if (!best) {
    const why = study.counts.completed
      ? "No result counts yet: each breaks a limit, lacks a value, is a preview or is excluded."
      : "No trial is complete yet.";
    return html`<${Tile} label="Best so far" figure="–">${why}<//>`;
  }
  if (others.length) return html`<${FrontTile} study=${study} />`;
  const settings = Object.keys(best.params).map((name) => [
    name,
    format.settingOf(study, best, name),
  ]);
  const source = html`<${TrialLink} number=${best.number}>trial ${best.number}<//>`;
  const isEstimated = (best.estimate ?? null) !== null && !seeksRecord(study);
  const [low, high] = best.interval ?? [0, 0];
  const label = seeksRecord(study)
    ? "Best result of the most promising arm"
    : `Best so far${isEstimated ? ", allowing for noise" : ""}`;
  return html`
    <${Tile} label=${label} figure=${bestFigure(study)} facts=${settings}>
      ${goal.name}, ${goalWords(goal)}
      ${
        isEstimated
          ? html`<br />${low < high && `The average here is likely ${format.range(low, high)}; `}${source} gave ${format.value(best.value)}.`
          : html` · ${source}`
      }
      <div class="row"><${Remarks} trial=${best} /></div>
    <//>`;
}

/** @param {{study: Study}} props */
function FrontTile({ study }) {
  const isEstimated = study.best.some((trial) => Object.keys(trial.estimates ?? {}).length);
  const spans = goalsOf(study).map(({ name }) => {
    const values = study.best.map((trial) => trial.estimates?.[name] ?? trial.metrics[name]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const exact = [...new Set([low, high])].map((end) => format.value(end)).join(" to ");
    return [name, isEstimated ? `≈ ${format.range(low, high)}` : exact];
  });
  return html`
    <${Tile} label="Pareto front${isEstimated ? ", allowing for noise" : ""}" figure=${format.count(study.best_count, "trial")}
      facts=${study.best.length === study.best_count && spans}>
      ${
        isEstimated
          ? "By the model's estimates of the averages, no other trial beats any of these in every goal. A single lucky result may."
          : "No other trial that counts beats any of these in every goal."
      }
    <//>`;
}
