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

const settingsOf = (study, trial) =>
  Object.keys(trial.params).map((name) => [name, format.settingOf(study, trial, name)]);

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
  const source = html`<${TrialLink} number=${best.number}>trial ${best.number}<//>`;
  const isEstimated = (best.estimate ?? null) !== null && !seeksRecord(study);
  const [low, high] = best.interval ?? [0, 0];
  const label = seeksRecord(study)
    ? "Best result of the most promising arm"
    : `Best so far${isEstimated ? ", allowing for noise" : ""}`;
  return html`
    <${Tile} label=${label} figure=${bestFigure(study)} facts=${settingsOf(study, best)}>
      ${goal.name}, ${goalWords(goal)}
      ${
        isEstimated
          ? html`<br />${low < high && `The average here is likely ${format.range(low, high)}; `}${source} gave ${format.result(best.value, goal)}.`
          : html` · ${source}`
      }
      <div class="row"><${Remarks} trial=${best} /></div>
    <//>`;
}

/** @param {{study: Study}} props */
function FrontTile({ study }) {
  const isEstimated = study.best.some((trial) => Object.keys(trial.estimates ?? {}).length);
  const spans = goalsOf(study).map((goal) => {
    const { name } = goal;
    const values = study.best.map((trial) => trial.estimates?.[name] ?? trial.metrics[name]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const exact = [...new Set([low, high])].map((end) => format.result(end, goal)).join(" to ");
    return [name, isEstimated ? `≈ ${format.range(low, high)}` : exact];
  });
  const noise = isEstimated ? ", allowing for noise" : "";
  if (study.best_count === 1) {
    const [best] = study.best;
    return html`
      <${Tile} label="Best in every goal${noise}" figure=${html`<${TrialLink} number=${best.number}>Trial ${best.number}<//>`}
        facts=${settingsOf(study, best)}>
        ${spans.map((pair) => pair.join(" ")).join(" · ")}
      <//>`;
  }
  return html`
    <${Tile} label="Pareto front${noise}" figure=${format.count(study.best_count, "trial")}
      facts=${study.best.length === study.best_count && spans}>
      ${
        isEstimated
          ? "By the model's estimates of the averages, no other trial beats any of these in every goal. A single lucky result may."
          : "No other trial that counts beats any of these in every goal."
      }
    <//>`;
}
