// A bandit's arms.

import { armsFigure } from "../charts/arms.js";
import { Chart } from "../charts/plot.js";
import { get } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html } from "../lib/html.js";
import { goalsOf } from "../lib/metrics.js";
import { Card, Note } from "../ui/basics.js";
import { Cell, Table } from "../ui/table.js";
import { useReading, useStudy } from "./context.js";

const DRAWN = 20;
const LISTED = 500;
const HEADS = ["Results", "Running", "Failed", "Mean", "80% interval", "Best", "Bound"];
const BOUNDS = {
  ucb: "The bound is the best that an arm's mean could plausibly be.",
  maxsearch:
    "The bound is the most by which one more trial could plausibly be expected to beat the record.",
  piucb: "The bound is the highest plausible chance that one more trial sets a record.",
};

export function ArmsCard() {
  const { study, path } = useStudy();
  const [goal] = goalsOf(study);
  const hasBound = study.strategy.name === "ucb";
  // The index is over rewards, which are the negated results of a goal to minimise.
  const sign = hasBound && goal.goal === "minimize" ? -1 : 1;
  const [shown] = useReading(async () => {
    const all = (await get(`${path}/arms`)).arms.map((arm) => ({
      ...arm,
      label: Object.values(arm.params)
        .map((value) => format.value(value))
        .join(", "),
      bound: arm.index === null ? null : sign * arm.index,
    }));
    // The most tried, in the plan's order, so that rows stay where they are as results come in.
    const mostTried = (limit) => {
      const chosen = new Set(all.toSorted((a, b) => b.pulls - a.pulls).slice(0, limit));
      return all.filter((arm) => chosen.has(arm));
    };
    return { total: all.length, drawn: mostTried(DRAWN), listed: mostTried(LISTED) };
  });
  if (!shown) return null;
  const { total, drawn, listed } = shown;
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
      <${Chart} label="Each arm's mean, best result and bound" height=${160} figure=${armsFigure} of=${{ arms: drawn, metric: goal, hasBound }} />
      <${Table} label="Arms" kind="short" heads=${[Object.keys(study.parameters).join(", "), ...HEADS]}>${listed.map(row)}<//>
      <${Note}>${total > DRAWN && `Of ${format.whole(total)} arms, the chart shows the ${DRAWN} most tried, and the table ${listed.length}.`}<//>
    <//>`;
}
