// The columns of the table of trials. One with a `sort` is sorted by the server.

import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { goalsOf } from "../lib/metrics.js";
import { optionsOf } from "../lib/parameters.js";
import { MetricCell, Remarks, SettingCell, TrialLink } from "../trials/marks.js";
import { Badge } from "../ui/basics.js";

/**
 * @param {Study} study
 * @returns {{key: string, label: string, sort?: string | false, highestFirst?: boolean,
 *   rank?: (trial: Trial) => any, cell: (trial: Trial & {best: boolean}) => unknown}[]}
 */
export function columnsOf(study) {
  const hasOneGoal = goalsOf(study).length === 1;
  const state = (trial) => html`
    <td>
      <${Badge} kind=${trial.state} />
      ${trial.excluded && html`<${Badge} kind="excluded" />`}
      ${trial.best && html`<${Badge} kind="best" />`}
      <${Remarks} trial=${trial} />
    </td>`;
  const metrics = study.outcomes.map((metric) => ({
    key: `metric ${metric.name}`,
    label: metric.name,
    sort: Boolean(metric.goal) && hasOneGoal && "value",
    highestFirst: metric.goal === "maximize",
    rank: (trial) => trial.metrics[metric.name],
    cell: (trial) => html`<${MetricCell} trial=${trial} metric=${metric} />`,
  }));
  const settings = Object.entries(study.parameters).map(([name, parameter]) => ({
    key: `parameter ${name}`,
    label: name,
    rank: ({ params }) =>
      name in params ? (optionsOf(parameter)?.indexOf(params[name]) ?? params[name]) : undefined,
    cell: (trial) => html`<${SettingCell} trial=${trial} name=${name} />`,
  }));
  return [
    {
      key: "number",
      label: "Trial",
      sort: "number",
      highestFirst: true,
      cell: ({ number }) => html`<td><${TrialLink} number=${number} /></td>`,
    },
    { key: "state", label: "State", rank: (trial) => trial.state, cell: state },
    ...metrics,
    ...settings,
    {
      key: "source",
      label: "Source",
      rank: (trial) => trial.source,
      cell: ({ source }) => html`<td>${source}</td>`,
    },
    {
      key: "updated",
      label: "Last change",
      sort: "updated_at",
      highestFirst: true,
      cell: (trial) => html`<td>${format.moment(trial.updated_at)}</td>`,
    },
  ];
}
