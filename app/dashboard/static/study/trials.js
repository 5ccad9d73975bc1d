// The table of trials. Its cells are live, but its rows stay in place until the user asks.

import { get } from "../lib/api.js";
import * as format from "../lib/format.js";
import { html, useRef } from "../lib/html.js";
import { useStudy, useStudyData } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { goalsOf, optionsOf, positionIn } from "../lib/study.js";
import { MetricCell, Remarks, SettingCell, TrialLink, useRules } from "../trials/cells.js";
import { Badge, Button, Cell, Empty, Note, Pager, Table } from "../ui/basics.js";
import { Field } from "../ui/fields.js";

const PAGE = 50;
// The server sorts by what it has an index for. Up to here, the page can sort by any column.
const SORTED_HERE_UP_TO = 1000;
const NEWEST_FIRST = { key: "number", descending: true };

export function TrialsTab() {
  const { study, path } = useStudy();
  const [view, setView] = useView(`${study.id} trials`, {
    state: "",
    order: NEWEST_FIRST,
    cursors: [],
  });
  const columns = columnsOf(study, useRules());
  const canSort = (column) =>
    column.sort || (study.counts[view.state] ?? study.total) <= SORTED_HERE_UP_TO;
  const wanted = columns.find((column) => column.key === view.order.key && canSort(column));
  const { state, order, cursors } = wanted ? view : { ...view, order: NEWEST_FIRST, cursors: [] };
  const asked = JSON.stringify([state, order, cursors]);
  const listed = useRef({ asked: "", numbers: [], next: null });

  const [shown, reload] = useStudyData(
    async (read) => {
      const page = await pageOf(path, wanted ?? columns[0], state, order, cursors.at(-1));
      if (listed.current.asked !== asked || !listed.current.numbers.length)
        listed.current = { asked, ...page };
      const { numbers, next } = listed.current;
      const { trials } = await read("trials", { number: numbers });
      return { trials, next, order, asked, isOutdated: numbers.join() !== page.numbers.join() };
    },
    [asked],
  );
  function catchUp() {
    listed.current.asked = "";
    reload();
  }

  function head(column) {
    const isSorted = column.key === shown?.order.key;
    const descending = column.key === order.key ? !order.descending : Boolean(column.highestFirst);
    const sort = () => setView({ order: { key: column.key, descending }, cursors: [] });
    return html`
      <th aria-sort=${isSorted ? (shown?.order.descending ? "descending" : "ascending") : undefined}>
        ${canSort(column) ? html`<${Button} class="sort" data-repeatable onClick=${sort}>${column.label}<//>` : html`<span>${column.label}</span>`}
      </th>`;
  }
  const states = [["", "all"], ...Object.keys(study.counts)];
  const row = (trial) =>
    html`<tr key=${trial.number}>${columns.map((column) => column.cell(trial))}</tr>`;
  return html`
    <div class="toolbar">
      <${Field} label="State" options=${states} value=${state} onChange=${(to) => setView({ state: to, cursors: [] })} />
      ${shown?.isOutdated && html`<${Button} onClick=${catchUp}>Show what is new<//>`}
    </div>
    ${
      shown &&
      html`
      <div class="card flush">
        ${
          shown.trials.length
            ? html`<${Table} label="Trials" view=${shown.asked} heads=${columns.map(head)}>${shown.trials.map(row)}<//>`
            : html`<${Empty}>${state ? `No trial is ${state}.` : "No trials yet."}<//>`
        }
      </div>
      <${Pager} cursors=${cursors} next=${shown.next} onChange=${(to) => setView({ order, cursors: to })} />`
    }
    <${Note}>${!columns.every(canSort) && `To sort more than ${format.whole(SORTED_HERE_UP_TO)} trials by other columns, export them.`}<//>`;
}

/** The numbers of one page's trials, and the cursor of the next. */
async function pageOf(path, column, state, order, cursor) {
  const numbered = (trials, next) => ({ numbers: trials.map(({ number }) => number), next });
  if (column.sort) {
    const sort = (order.descending ? "-" : "") + column.sort;
    const { trials, next } = await get(`${path}/trials`, { state, sort, limit: PAGE, cursor });
    return numbered(trials, next);
  }
  const { trials } = await get(`${path}/trials`, { state, limit: SORTED_HERE_UP_TO });
  const compare = (a, b) =>
    Number(a === undefined) - Number(b === undefined) ||
    (order.descending ? -1 : 1) * (a < b ? -1 : Number(a > b));
  const end = (cursor ?? 0) + PAGE;
  trials.sort((a, b) => compare(column.rank(a), column.rank(b)));
  return numbered(trials.slice(end - PAGE, end), end < trials.length ? end : null);
}

/**
 * Gives the table's columns. One with a `sort` is sorted by the server.
 * @param {Study} study
 * @returns {{key: string, label: string, sort?: string | false, highestFirst?: boolean,
 *   rank?: (trial: Trial) => any, cell: (trial: Trial & {best: boolean}) => unknown}[]}
 */
function columnsOf(study, rules) {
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
      name in params && optionsOf(parameter)
        ? positionIn(optionsOf(parameter), params[name])
        : params[name],
    cell: (trial) => html`<${SettingCell} trial=${trial} name=${name} />`,
  }));
  /** A column for one of a trial's own fields. */
  const own = (key, label, cell) => ({
    key,
    label,
    rank: (trial) => trial[key] ?? undefined,
    cell,
  });
  const cost = ({ cost, cost_estimated: isEstimated }) =>
    html`<${Cell} value=${cost ?? undefined} shown=${isEstimated ? `≈ ${format.estimate(cost)} (estimated)` : undefined} />`;
  const block = ({ block }) => html`<${Cell} value=${block ?? undefined} />`;
  const rule = ({ rule }) =>
    html`<td title=${rules?.[rule ?? ""]}>${rule?.replaceAll("_", " ") ?? "–"}</td>`;
  const link = ({ number }) => html`<td><${TrialLink} number=${number} /></td>`;
  const time = (trial) => html`<td>${format.moment(trial.updated_at)}</td>`;
  return [
    { ...own("number", "Trial", link), sort: "number", highestFirst: true },
    own("state", "State", state),
    ...metrics,
    ...settings,
    ...(study.is_costed ? [own("cost", "Cost", cost)] : []),
    ...(study.latest_block === null ? [] : [own("block", "Block", block)]),
    own("source", "Source", ({ source }) => html`<td>${source}</td>`),
    own("rule", "Rule", rule),
    { ...own("updated_at", "Last change", time), sort: "updated_at", highestFirst: true },
  ];
}
