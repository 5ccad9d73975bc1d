// The Pareto front of a study with several goals.

import { paretoFigure } from "../charts/pareto.js";
import { Chart } from "../charts/plot.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { goalsOf } from "../lib/metrics.js";
import { useView } from "../lib/store.js";
import { MetricCell, SettingCell, TrialLink } from "../trials/marks.js";
import { Card, Note } from "../ui/basics.js";
import { Table } from "../ui/table.js";
import { MetricMenu } from "./choosers.js";
import { useStudy } from "./context.js";
import { studyLink } from "./standing.js";

/** @param {{study: Study, sample: Sample}} props */
export function FrontCard({ study, sample }) {
  const { openTrial } = useStudy();
  const [first, second] = goalsOf(study);
  const [view, setView] = useView(`${study.id} front`, { across: first.name, up: second.name });
  const [across, up] = [view.across, view.up].map(
    (name) => study.outcomes.find((each) => each.name === name) ?? first,
  );
  const names = Object.keys(study.parameters);
  const place = (trial) => trial.estimates?.[across.name] ?? trial.metrics[across.name];
  const result = (trial, metric) => {
    const estimate = trial.estimates?.[metric.name];
    if (estimate === undefined) return html`<${MetricCell} trial=${trial} metric=${metric} />`;
    const measured = format.result(trial.metrics[metric.name], metric);
    return html`<td>≈ ${format.estimate(estimate, trial.intervals?.[metric.name])} <span class="muted">(gave ${measured})</span></td>`;
  };
  const row = (trial) => html`
    <tr key=${trial.number}>
      <td><${TrialLink} number=${trial.number} /></td>
      ${study.outcomes.map((metric) => result(trial, metric))}
      ${names.map((name) => html`<${SettingCell} trial=${trial} name=${name} />`)}
    </tr>`;
  const drawn = sample.trials.filter((trial) => trial.best).length;
  return html`
    <${Card} title="Trade-offs" about="Along the front, one goal improves only at another's cost. Which trial is best is your choice.">
      ${
        study.outcomes.length > 2 &&
        html`
        <div class="toolbar">
          <${MetricMenu} label="Across" value=${across.name} onChange=${(to) => setView({ across: to })} />
          <${MetricMenu} label="Up" value=${up.name} onChange=${(to) => setView({ up: to })} />
        </div>`
      }
      <${Chart} label="The Pareto front" height=${380} figure=${paretoFigure} of=${{ study, sample, across, up }} onTrial=${openTrial} />
      ${
        study.best.length > 0 &&
        html`
        <${Table} label="Trials on the front" kind="short" heads=${["Trial", ...study.outcomes.map(({ name }) => name), ...names]}>
          ${study.best.toSorted((a, b) => place(a) - place(b)).map(row)}
        <//>`
      }
      ${
        study.best.length < study.best_count &&
        html`<${Note}>Of the ${format.whole(study.best_count)} trials on the front, the chart shows ${format.whole(drawn)} and the table ${study.best.length}. All are marked under <a href=${studyLink(study, "trials")}>Trials</a>.<//>`
      }
    <//>`;
}
