// The best results so far: one trial, a Pareto front, or a bandit's arms.

import { get } from "../lib/api.js";
import { isSame } from "../lib/edits.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLoaded, useStudy, useStudyData } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { describeGoal, goalsOf, studyLink } from "../lib/study.js";
import { MetricCell, Remarks, SettingCell, TrialLink } from "../trials/cells.js";
import { Card, Cell, Facts, Note, Table } from "../ui/basics.js";
import { Field } from "../ui/fields.js";
import { Figure, useAxes } from "./figure.js";
import { bestFigure, seeksExtreme } from "./summary.js";

const FRONT_LISTED = 1000;

export const Tile = ({ label, figure, facts, summary, children }) => html`
  <section class="card tile" aria-label=${label}>
    <div><h2>${label}</h2><p class="figure">${figure}</p><div class="muted">${children}</div></div>
    ${facts && html`<${Facts} pairs=${facts} kind="chips" />`}
    ${summary && html`<p>${format.sentence(summary)}</p>`}
  </section>`;

const settingsOf = (study, trial) =>
  Object.keys(trial.params).map((name) => [name, format.settingOf(study, trial, name)]);

/** What "best" means here: a lower fidelity, where the highest has no result yet, and noise. */
function qualifiers({ parameters, best_fidelity: level }, isEstimated) {
  const fidelity = Object.keys(parameters).find((name) => parameters[name].fidelity);
  const atLevel = level === null ? "" : ` at ${fidelity} = ${format.value(level)}`;
  return atLevel + (isEstimated ? ", allowing for noise" : "");
}

export function BestTile() {
  const { study } = useStudy();
  const [best] = study.best;
  const [goal, ...others] = goalsOf(study);
  if (!best) {
    const why = study.counts.completed
      ? "No result counts yet: each breaks a limit, lacks a value, ran at a low fidelity, is on an unusual scale or is excluded."
      : "No trial is complete yet.";
    return html`<${Tile} label="Best so far" figure="–">${why}<//>`;
  }
  if (others.length) return html`<${FrontTile} study=${study} />`;
  const source = html`<${TrialLink} number=${best.number}>trial ${best.number}<//>`;
  const isEstimated = (best.estimate ?? null) !== null && !seeksExtreme(study);
  const label = seeksExtreme(study)
    ? "Best result of the most promising arm"
    : `Best so far${qualifiers(study, isEstimated)}`;
  return html`
    <${Tile} label=${label} figure=${bestFigure(study)} facts=${settingsOf(study, best)}
      summary=${(isEstimated || study.baseline) && study.best_summary}>
      ${goal.name}, ${describeGoal(goal)} · ${source}${isEstimated && ` gave ${format.resultOf(best, goal.name, goal)}`}
      <div class="row"><${Remarks} trial=${best} /></div>
    <//>`;
}

/** @param {{study: Study}} props */
function FrontTile({ study }) {
  const isEstimated = study.best.some((trial) => Object.keys(trial.estimates ?? {}).length);
  const spans = goalsOf(study).map((goal) => {
    const { name } = goal;
    const values = study.best.map((trial) =>
      Number(trial.estimates?.[name] ?? trial.metrics[name]),
    );
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const exact = [...new Set([low, high])].map((end) => format.result(end, goal)).join(" to ");
    return [name, isEstimated ? `≈ ${format.rangeOf(goal, [low, high])}` : exact];
  });
  const qualified = qualifiers(study, isEstimated);
  if (study.best_count === 1) {
    const [best] = study.best;
    return html`
      <${Tile} label="Best in every goal${qualified}" figure=${html`<${TrialLink} number=${best.number}>Trial ${best.number}<//>`}
        facts=${settingsOf(study, best)}>
        ${spans.map((pair) => pair.join(" ")).join(" · ")}
      <//>`;
  }
  return html`
    <${Tile} label="Pareto front${qualified}" figure=${format.count(study.best_count, "trial")}
      facts=${study.best.length === study.best_count && spans}>
      ${
        isEstimated
          ? "By the model's estimates of the averages, no other trial beats any of these in every goal. A single lucky result may."
          : "No other trial that counts beats any of these in every goal."
      }
    <//>`;
}

export function FrontCard() {
  const { study, path } = useStudy();
  const goalsFirst = new Set([...goalsOf(study), ...study.outcomes].map(({ name }) => name));
  const { pair, menus } = useAxes("front", [...goalsFirst]);
  const [logs, setLogs] = useView(`${study.id} front scales`, { log_x: false, log_y: false });
  const scale = (key, spoken) => html`
    <${Field} label="Log scale" aria-label=${spoken} type="checkbox" value=${logs[key]} onChange=${(to) => setLogs({ [key]: to })} />`;
  const [front] = useLoaded(async () => {
    if (study.best.length === study.best_count) return study.best;
    return (await get(`${path}/best`, { limit: FRONT_LISTED, wait: 0 })).trials;
  }, [study]);
  const names = Object.keys(study.parameters);
  const place = (trial) => trial.estimates?.[pair[0]] ?? trial.metrics[pair[0]];
  const result = (trial, metric) => {
    const estimate = trial.estimates?.[metric.name];
    if (estimate === undefined) return html`<${MetricCell} trial=${trial} metric=${metric} />`;
    const measured = format.resultOf(trial, metric.name, metric);
    return html`<td>≈ ${format.estimateOf(metric, estimate, trial.intervals?.[metric.name])} <span class="muted">(gave ${measured})</span></td>`;
  };
  const row = (trial) => html`
    <tr key=${trial.number}>
      <td><${TrialLink} number=${trial.number} /></td>
      ${study.outcomes.map((metric) => result(trial, metric))}
      ${names.map((name) => html`<${SettingCell} trial=${trial} name=${name} />`)}
    </tr>`;
  return html`
    <${Card} title="Trade-offs" about="Along the front, one goal improves only at another's cost. Which trial is best is your choice.">
      <div class="toolbar">${menus[0]}${scale("log_x", "Log scale across")}${menus[1]}${scale("log_y", "Log scale up")}</div>
      <${Figure} kind="pareto" options=${{ metric: pair, ...logs }} />
      ${
        front?.length > 0 &&
        html`
        <${Table} label="Trials on the front" kind="short" heads=${["Trial", ...study.outcomes.map(({ name }) => name), ...names]}>
          ${front.toSorted((a, b) => place(a) - place(b)).map(row)}
        <//>`
      }
      ${
        front &&
        front.length < study.best_count &&
        html`<${Note}>Of the ${format.whole(study.best_count)} trials on the front, the table shows ${format.whole(front.length)}. All are marked under <a href=${studyLink(study, "trials")}>Trials</a>.<//>`
      }
    <//>`;
}

const LISTED = 500;
const HEADS = ["Results", "Running", "Failed", "Mean", "80% interval", "Best", "Bound"];
const BOUNDS = {
  ucb: "The bound is the best that an arm's mean could plausibly be.",
  maxsearch:
    "The bound is the most by which one more trial could plausibly be expected to beat the best result.",
  piucb: "The bound is the highest plausible chance that one more trial beats the best result.",
};

export function ArmsCard() {
  const { study, path } = useStudy();
  const [goal] = goalsOf(study);
  const hasBound = study.strategy.name === "ucb";
  // The index is over rewards, which are the negated results of a goal to minimise.
  const sign = hasBound && goal.goal === "minimize" ? -1 : 1;
  const [shown] = useStudyData(async () => {
    const all = (await get(`${path}/arms`)).arms.map((arm) => ({
      ...arm,
      label: Object.values(arm.params)
        .map((value) => format.value(value))
        .join(", "),
      bound: arm.index === null ? null : sign * arm.index,
    }));
    // The most tried, in the definition's order, so that rows stay where they are as results come in.
    const isBest = (arm) => isSame(arm.params, study.best[0]?.params);
    const ranked = all.toSorted(
      (a, b) => Number(isBest(b)) - Number(isBest(a)) || b.pulls - a.pulls,
    );
    const chosen = new Set(ranked.slice(0, LISTED));
    return { total: all.length, listed: all.filter((arm) => chosen.has(arm)) };
  });
  if (!shown) return null;
  const { total, listed } = shown;
  const row = ({ label, pulls, pending, failures, mean, interval, best, bound }) => html`
    <tr>
      <${Cell} value=${label} />
      ${[pulls, pending, failures].map((count) => html`<td>${format.whole(count)}</td>`)}
      <td>${mean === null ? "–" : format.estimate(mean, interval)}</td>
      <td>${interval && interval[0] < interval[1] ? format.range(interval[0], interval[1]) : "–"}</td>
      <${Cell} value=${best ?? undefined} />
      <td>${bound === null ? "none yet" : format.estimate(bound, hasBound && interval)}</td>
    </tr>`;
  const about = `${BOUNDS[study.strategy.name] ?? ""} The next trial goes to an arm that has no bound yet, or else to the one with the best.`;
  return html`
    <${Card} title="Arms" about=${about}>
      <${Figure} kind="arms" />
      <${Table} label="Arms" kind="short" heads=${[Object.keys(study.parameters).join(", "), ...HEADS]}>${listed.map(row)}<//>
      <${Note}>${total > LISTED && `Of ${format.whole(total)} arms, the table lists the best and the most tried, ${LISTED} in all.`}<//>
    <//>`;
}
